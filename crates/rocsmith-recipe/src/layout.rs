//! Where a family of distros keeps its files.

use std::fmt;
use std::str::FromStr;

use rocsmith_diagnostic::{Error, Result};

use crate::{Placeholder, Platform, Version};

/// A component is installed once per layout, so that paths inside its files are right for each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layout {
    /// Fedora, openSUSE and Gentoo: `/usr/lib64`.
    Lib64,
    /// Debian and Ubuntu: `/usr/lib/x86_64-linux-gnu`.
    Multiarch,
    /// AMD's own, on any distro: `/opt/rocm-6.4.3/lib`.
    Opt(RocmRelease),
    /// `/usr` stands for the folder that a zip is unpacked in.
    Windows,
}

impl Layout {
    /// The distros' layouts, in which every Linux build is installed.
    pub const ALL: [Layout; 2] = [Layout::Lib64, Layout::Multiarch];
    /// The distros' prefix.
    pub const PREFIX: &str = "/usr";

    /// Those that every component is installed in.
    pub fn all_of(platform: Platform) -> Vec<Layout> {
        match platform {
            Platform::Linux => Layout::ALL.into(),
            Platform::Windows => vec![Layout::Windows],
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Layout::Lib64 => "lib64",
            Layout::Multiarch => "multiarch",
            Layout::Opt(_) => "opt",
            Layout::Windows => "windows",
        }
    }

    pub fn prefix(self) -> String {
        match self {
            Layout::Lib64 | Layout::Multiarch | Layout::Windows => Self::PREFIX.into(),
            Layout::Opt(release) => format!("/opt/rocm-{release}"),
        }
    }

    /// The library folder, relative to the prefix.
    pub fn libdir(self) -> String {
        match self {
            Layout::Lib64 => "lib64".into(),
            Layout::Multiarch => format!("lib/{}-linux-gnu", std::env::consts::ARCH),
            Layout::Opt(_) | Layout::Windows => "lib".into(),
        }
    }

    /// What one of [`Placeholder::INSTALLED`] stands for.
    pub fn value(self, placeholder: Placeholder, version: &Version) -> String {
        let below_prefix = |folder: &str| format!("{}/{folder}", self.prefix());
        match placeholder {
            Placeholder::Prefix => self.prefix(),
            Placeholder::Bindir => below_prefix("bin"),
            Placeholder::Libdir => below_prefix(&self.libdir()),
            Placeholder::Includedir => below_prefix("include"),
            Placeholder::Datadir => below_prefix("share"),
            _ => version.to_string(),
        }
    }

    /// The layout that has this prefix. `None` for `/usr`, where each distro has its own.
    pub fn with_prefix(prefix: &str) -> Result<Option<Layout>> {
        match prefix.trim().trim_end_matches('/') {
            Self::PREFIX => Ok(None),
            other => match other.strip_prefix("/opt/rocm-").map(str::parse) {
                Some(Ok(release)) => Ok(Some(Layout::Opt(release))),
                _ => Err(Error::bad_input(format!("packages cannot install to `{prefix}`"))
                    .help("write `/usr`, or `/opt/rocm-` and a release: `/opt/rocm-6.4.3`")),
            },
        }
    }
}

/// Such as `6.4` or `6.4.3`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RocmRelease(u32, u32, Option<u32>);

impl FromStr for RocmRelease {
    type Err = ();

    fn from_str(text: &str) -> Result<RocmRelease, ()> {
        let numbers: Vec<u32> = text.split('.').map_while(|part| part.parse().ok()).collect();
        let release = match numbers[..] {
            [major, minor] => RocmRelease(major, minor, None),
            [major, minor, patch] => RocmRelease(major, minor, Some(patch)),
            _ => return Err(()),
        };
        if release.to_string() == text { Ok(release) } else { Err(()) }
    }
}

impl fmt::Display for RocmRelease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)?;
        self.2.map_or(Ok(()), |patch| write!(f, ".{patch}"))
    }
}
