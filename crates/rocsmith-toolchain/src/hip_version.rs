//! Reads HIP's version from whatever holds it.

use semver::Version;

/// Reads HIP's version file, `hip_version.h`, or what hipconfig or hipcc print.
pub fn parse_hip_version(text: &str) -> Option<Version> {
    let lines = || text.trim_start_matches('\u{feff}').lines().map(str::trim);
    let setting = |part: &str| {
        let key = format!("HIP_VERSION_{part}");
        lines().find_map(|line| {
            let words = line.trim_start_matches("#define").split([' ', '\t', '=']);
            let mut words = words.filter(|word| !word.is_empty());
            words.next().filter(|name| *name == key).and(words.next())
        })
    };
    if let (Some(major), Some(minor), Some(patch)) =
        (setting("MAJOR"), setting("MINOR"), setting("PATCH"))
    {
        return number(&format!("{major}.{minor}.{patch}"));
    }
    let labelled = |line: &str| {
        number(line.strip_prefix("HIP version")?.trim_start().strip_prefix(':')?.trim_start())
    };
    // Without the label only a whole line counts, so the number in a clang banner is never taken.
    lines().find_map(labelled).or_else(|| lines().find_map(number))
}

/// What follows a `-` names a build, and plays no part in the order.
fn number(word: &str) -> Option<Version> {
    let number = word.split('-').next().filter(|_| !word.contains(' '))?;
    match numbers(number)?[..] {
        [major, minor, patch] => Some(Version::new(major, minor, patch)),
        _ => None,
    }
}

/// `6.10` as `[6, 10]`, which sorts after `[6, 9]`.
pub(crate) fn numbers(version: &str) -> Option<Vec<u64>> {
    version.split('.').map(|part| part.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_is_read() {
        for text in [
            "7.2.53211-9999",
            "7.2.53211\r\n",
            "HIP version: 7.2.53211-9999\r\nDebian clang version 21.1.8 (14)\r\n",
            "clang version 21.1.8\nHIP version: 7.2.53211-0abc\n",
            "21.1.8\nHIP version  : 7.2.53211-\n\n== hipconfig\n",
            "# note\nHIP_VERSION_MAJOR=7\nHIP_VERSION_MINOR=2\nHIP_VERSION_PATCH=53211\n",
            "\u{feff}HIP_VERSION_MAJOR=7\r\nHIP_VERSION_MINOR=2\r\nHIP_VERSION_PATCH=53211-1f\r\n",
            "#define HIP_VERSION (HIP_VERSION_MAJOR * 10000000)\r\n#define HIP_VERSION_MAJOR 7\r\n\
             #define HIP_VERSION_MINOR\t2\r\n#define HIP_VERSION_PATCH 53211\r\n",
        ] {
            assert_eq!(parse_hip_version(text), Some(Version::new(7, 2, 53211)), "{text}");
        }
    }

    #[test]
    fn clangs_number_is_never_taken() {
        for text in [
            "Debian clang version 21.1.8 (14)",
            "HIP version: \nAMD clang version 19.0.0git (roc-6.4.0 25133)\n",
            "21.1.8-1 is clang's version",
            "HIP_PACKAGING_VERSION_PATCH=0\nHIP_VERSION_MAJOR=7\n",
        ] {
            assert_eq!(parse_hip_version(text), None, "{text}");
        }
    }
}
