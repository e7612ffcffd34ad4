//! One version in the spelling of each distro, such that all of them keep its order.

use rocsmith_recipe::{Distro, Version};

/// Without the revision.
pub fn upstream(version: &Version, distro: Distro) -> String {
    let (before, after) = match distro {
        Distro::Debian => ("~", "+git"),
        Distro::Fedora => ("~", "^git"),
        Distro::Gentoo => ("_", "_p"),
    };
    let mut text = match distro {
        // Portage reads a number with a leading zero as a fraction.
        Distro::Gentoo => Vec::from_iter(version.numbers().iter().map(u64::to_string)).join("."),
        _ => version.release().into(),
    };
    if let Some((stage, count)) = version.pre_release() {
        // dpkg would put `rc+git1` after `rc1`.
        let count = count.or(version.snapshot().map(|_| 0));
        text += &format!("{before}{}", stage.name());
        text.extend(count.map(|count| count.to_string()));
    }
    text.extend(version.snapshot().map(|snapshot| format!("{after}{snapshot}")));
    text
}

/// `revision` counts packagings from 1.
pub fn full(version: &Version, revision: u32, distro: Distro) -> String {
    let upstream = upstream(version, distro);
    match (distro, revision) {
        // Gentoo counts from 0, and does not write the first.
        (Distro::Gentoo, 0 | 1) => upstream,
        (Distro::Gentoo, _) => format!("{upstream}-r{}", revision - 1),
        _ => format!("{upstream}-{revision}"),
    }
}
