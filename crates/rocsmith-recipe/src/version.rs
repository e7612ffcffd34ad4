//! A component's version. Each package format spells it in its own way.

use std::fmt;
use std::str::FromStr;

use rocsmith_diagnostic::{Error, Result};

/// The kinds of pre-release that deb, rpm and ebuild all put in this same order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Alpha,
    Beta,
    Pre,
    Rc,
}

impl Stage {
    const ALL: [Stage; 4] = [Stage::Alpha, Stage::Beta, Stage::Pre, Stage::Rc];

    pub fn name(self) -> &'static str {
        match self {
            Stage::Alpha => "alpha",
            Stage::Beta => "beta",
            Stage::Pre => "pre",
            Stage::Rc => "rc",
        }
    }
}

/// Numbers separated by dots, then perhaps a pre-release, then perhaps a snapshot that comes after
/// it: `6.4.3`, `1.0.0-rc1`, `6.4.3+git20260101`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Version {
    text: String,
    numbers: Vec<u64>,
    pre_release: Option<(Stage, Option<u64>)>,
    snapshot: Option<u64>,
}

impl Version {
    /// The dotted numbers as they were written, without what follows them.
    pub fn release(&self) -> &str {
        self.text.split(['-', '+']).next().unwrap_or_default()
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn numbers(&self) -> &[u64] {
        &self.numbers
    }

    pub fn pre_release(&self) -> Option<(Stage, Option<u64>)> {
        self.pre_release
    }

    /// A date or a count of commits.
    pub fn snapshot(&self) -> Option<u64> {
        self.snapshot
    }

    /// Sorts as the versions do. Two spellings of one version, such as `1.01` and `1.1`, are equal.
    pub fn order(&self) -> impl Ord + fmt::Debug + use<> {
        let pre_release = self.pre_release.map(|(stage, count)| (stage, count.unwrap_or(0)));
        (self.numbers.clone(), pre_release.is_none(), pre_release, self.snapshot)
    }

    /// A pre-release counts as its release, so that a stack's release candidates fit together.
    pub fn satisfies(&self, requirement: &semver::VersionReq) -> bool {
        let number = |index| self.numbers.get(index).copied().unwrap_or(0);
        requirement.matches(&semver::Version::new(number(0), number(1), number(2)))
    }
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Version> {
        let text = text.trim();
        let invalid = || {
            Error::bad_input(format!(
                "`{text}` is not a version that every package format can hold"
            ))
            .help(
                "write numbers and dots, then perhaps -alphaN, -betaN, -preN or -rcN, then perhaps \
                 +gitN: `1.2.0-rc1`, `1.2.0+git20260101`",
            )
        };
        let number = |digits: &str| {
            let plain = digits.bytes().all(|byte| byte.is_ascii_digit());
            digits.parse::<u64>().ok().filter(|_| plain).ok_or_else(invalid)
        };
        fn split(text: &str, at: char) -> (&str, Option<&str>) {
            text.split_once(at).map_or((text, None), |(start, end)| (start, Some(end)))
        }
        let (start, snapshot) = split(text, '+');
        let (release, suffix) = split(start, '-');
        let pre_release = suffix.map(|suffix| {
            let mut stages = Stage::ALL.into_iter();
            let found = stages.find_map(|stage| Some((stage, suffix.strip_prefix(stage.name())?)));
            match found.ok_or_else(invalid)? {
                (stage, "") => Ok((stage, None)),
                (stage, count) => {
                    number(count.strip_prefix('.').unwrap_or(count)).map(|n| (stage, Some(n)))
                }
            }
        });
        Ok(Version {
            text: text.into(),
            numbers: release.split('.').map(number).collect::<Result<_>>()?,
            pre_release: pre_release.transpose()?,
            snapshot: snapshot
                .map(|it| number(it.strip_prefix("git").unwrap_or(it)))
                .transpose()?,
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}
