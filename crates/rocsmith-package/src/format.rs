//! The formats that can be asked for, and the tools that each needs.

use std::fmt;
use std::str::FromStr;

use rocsmith_diagnostic::{Error, Result, did_you_mean};
use rocsmith_recipe::{Layout, Platform};
use serde::{Deserialize, Serialize};

/// Debian packages that the formats need beyond the base root.
pub const TOOLS: &[&str] = &["pkgconf", "rpm"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Deb,
    Rpm,
    Ebuild,
    Tar,
    /// For Windows.
    Zip,
    /// Debian's source package.
    Dsc,
    /// Fedora's source package.
    Srpm,
}

impl Format {
    pub const ALL: [Format; 7] = [
        Format::Deb,
        Format::Rpm,
        Format::Ebuild,
        Format::Tar,
        Format::Zip,
        Format::Dsc,
        Format::Srpm,
    ];
    pub const DEFAULT: [Format; 3] = [Format::Deb, Format::Rpm, Format::Ebuild];

    /// Also the name of its folder among the results.
    pub fn name(self) -> &'static str {
        match self {
            Format::Deb => "deb",
            Format::Rpm => "rpm",
            Format::Ebuild => "ebuild",
            Format::Tar => "tar",
            Format::Zip => "zip",
            Format::Dsc => "dsc",
            Format::Srpm => "srpm",
        }
    }

    pub fn platform(self) -> Platform {
        if self == Format::Zip { Platform::Windows } else { Platform::Linux }
    }

    /// Whether it is a recipe that the distro builds.
    pub fn is_source(self) -> bool {
        matches!(self, Format::Dsc | Format::Srpm | Format::Ebuild)
    }

    /// The source package of the same distro.
    pub fn to_source(self) -> Result<Format> {
        match self {
            Format::Deb | Format::Dsc => Ok(Format::Dsc),
            Format::Rpm | Format::Srpm => Ok(Format::Srpm),
            Format::Ebuild => Ok(Format::Ebuild),
            Format::Tar | Format::Zip => {
                Err(Error::bad_input(format!("`{self}` has no source package"))
                    .help("leave it out of `--format`, or leave out `--source`"))
            }
        }
    }

    /// The installed tree that it is made from, unless the user chooses another.
    pub fn layout(self) -> Layout {
        match self {
            Format::Deb | Format::Dsc | Format::Tar => Layout::Multiarch,
            Format::Rpm | Format::Srpm | Format::Ebuild => Layout::Lib64,
            Format::Zip => Layout::Windows,
        }
    }

    /// The part of [`TOOLS`] that it needs.
    pub fn tools(self) -> &'static [&'static str] {
        match self {
            // rpm reads what pkg-config files provide through `pkg-config`.
            Format::Rpm | Format::Srpm => &["pkgconf", "rpm"],
            Format::Deb | Format::Dsc | Format::Ebuild | Format::Tar | Format::Zip => &[],
        }
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(text: &str) -> Result<Format> {
        let name = text.trim().to_ascii_lowercase();
        Format::ALL.into_iter().find(|format| format.name() == name).ok_or_else(|| {
            Error::bad_input(format!("unknown package format `{text}`"))
                .help(did_you_mean(&name, Format::ALL.map(Format::name)))
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bad_names_get_a_next_step() {
        assert_eq!(" RPM".parse::<Format>().unwrap(), Format::Rpm);
        let slip = "ebiuld".parse::<Format>().unwrap_err();
        assert_eq!(
            (slip.kind().exit_code(), slip.next_step()),
            (2, Some("did you mean `ebuild`?"))
        );
    }
}
