//! The order of versions, as dpkg, rpm and Portage themselves see it.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use rocsmith_package::version;
use rocsmith_recipe::{Distro, Version};

use crate::harness::Project;

/// Few values for each part, so that most pairs differ only late.
const VERSION: &str =
    "[16](\\.(0|2|02|10)){0,2}(-(alpha|beta|pre|rc)(0|1|\\.2|10)?)?(\\+(git)?(0|9|20260101))?";

const COMPARE: &str = r#"
while read -r low high; do dpkg --compare-versions "$low" lt "$high" || echo "dpkg: $low $high"; done < debian
rpm --eval '%{lua: for line in io.lines("fedora") do
  local low, high = line:match("(%S+) (%S+)")
  if not (rpm.ver(low) < rpm.ver(high)) then print("rpm: " .. line .. "\n") end
end}'
"$(dirname "$(command -v ebuild)")/python" -c '
from portage.versions import vercmp
for line in open("gentoo"):
    if not vercmp(*line.split()) < 0: print("Portage:", line)'"#;

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn every_package_manager_keeps_the_order() {
    let mut runner = TestRunner::deterministic();
    let release = (VERSION, prop_oneof![1..3u32, Just(10)]);
    let sample = |_| {
        let (text, revision) = release.new_tree(&mut runner).unwrap().current();
        (text.parse::<Version>().unwrap(), revision)
    };
    let mut releases: Vec<(Version, u32)> = (0..1500).map(sample).collect();
    releases.extend(["1.0.0-rc1", "1.0.0"].map(|text| (text.parse().unwrap(), 1)));
    releases.sort_by_key(|(version, revision)| (version.order(), *revision));

    // Each order is transitive, so neighbours stand for all pairs.
    let is_rising = |pair: &&[(Version, u32)]| {
        let [(low, earlier), (high, later)] = pair else { return false };
        low.order() < high.order() || (low == high && earlier < later)
    };
    let pairs: Vec<_> = releases.windows(2).filter(is_rising).collect();
    assert!(pairs.len() > 500, "{}", pairs.len());
    let project = Project::new();
    project.add_notes("notes", "");
    for distro in [Distro::Debian, Distro::Fedora, Distro::Gentoo] {
        let spell =
            |(version, revision): &(Version, u32)| version::full(version, *revision, distro);
        let lines = pairs.iter().map(|pair| format!("{} {}\n", spell(&pair[0]), spell(&pair[1])));
        project.write(distro.name(), String::from_iter(lines));
    }
    assert_eq!(project.in_shell(&["--with=rpm,portage"], COMPARE).trim(), "");
}
