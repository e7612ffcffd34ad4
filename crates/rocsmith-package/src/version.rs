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

/// What sorts as a version does that any of the distros has spelled, with its revision. Debian's
/// epoch and its marks for a repacked source say nothing of the release.
pub(crate) fn order(spelled: &str) -> Option<impl Ord + use<>> {
    let (text, revision) = spelled.rsplit(':').next()?.split_once('-').or(Some((spelled, "")))?;
    let revision = revision.trim_start_matches('r').split(|c: char| !c.is_ascii_digit()).next()?;
    let text = text.split("+ds").next()?.split("+dfsg").next()?.split("~dfsg").next()?;
    let text = text.replace("_pre", "-pre").replace("_p", "+git").replace('^', "+");
    let version: Version = text.replace(['~', '_'], "-").parse().ok()?;
    Some((version.order(), revision.parse::<u32>().unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_is_read_back_in_order() {
        let rising = [("1.9-pre1", 1), ("1.9-rc1+git3", 1), ("1.9", 1), ("1.9", 2), ("1.10", 1)];
        for distro in [Distro::Debian, Distro::Fedora, Distro::Gentoo] {
            let read = |(text, revision): (&str, u32)| {
                order(&full(&text.parse().unwrap(), revision, distro)).unwrap()
            };
            assert!(rising.map(read).is_sorted_by(|a, b| a < b), "{distro:?}");
        }
    }
}
