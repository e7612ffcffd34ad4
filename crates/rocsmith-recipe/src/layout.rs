//! Where a family of distros keeps its files.

/// A component is installed once per layout, so that paths inside its files are right for each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layout {
    /// Fedora, openSUSE and Gentoo: `/usr/lib64`.
    Lib64,
    /// Debian and Ubuntu: `/usr/lib/x86_64-linux-gnu`.
    Multiarch,
}

impl Layout {
    pub const ALL: [Layout; 2] = [Layout::Lib64, Layout::Multiarch];
    pub const PREFIX: &str = "/usr";

    pub fn name(self) -> &'static str {
        match self {
            Layout::Lib64 => "lib64",
            Layout::Multiarch => "multiarch",
        }
    }

    /// The library folder, relative to the prefix.
    pub fn libdir(self) -> String {
        match self {
            Layout::Lib64 => "lib64".into(),
            Layout::Multiarch => format!("lib/{}-linux-gnu", std::env::consts::ARCH),
        }
    }
}
