//! Where the databases are.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::own_file::own_file;

/// The default has no databases.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Folders {
    /// Only ever read.
    pub system: Option<PathBuf>,
    /// Made when first written to.
    pub user: Option<PathBuf>,
}

impl Folders {
    pub fn from_env() -> Folders {
        let variable = |name: &str| std::env::var_os(name);
        Folders::choose(variable, std::env::home_dir().as_deref(), own_file().as_deref())
    }

    /// MIOpen's variables count because a tuner sets them. Its default folders do not.
    pub(super) fn choose(
        variable: impl Fn(&str) -> Option<OsString>,
        home: Option<&Path>,
        own_file: Option<&Path>,
    ) -> Folders {
        let folder =
            |name: &str| variable(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let chosen = |layer| {
            let mut names = ["SOLVER", "MIOPEN"].iter().map(|it| format!("{it}_{layer}_DB_PATH"));
            // A later change of the current folder must not move the databases.
            std::path::absolute(names.find_map(|name| folder(&name))?).ok()
        };
        let settings = || {
            let named = folder("XDG_CONFIG_HOME").filter(|folder| folder.is_absolute());
            named.or_else(|| Some(home?.join(".config")))
        };
        Folders {
            system: chosen("SYSTEM").or_else(|| installed_with(own_file?)),
            user: chosen("USER").or_else(|| Some(settings()?.join("solver"))),
        }
    }
}

/// The prefix is one folder above `bin` or `lib64`, and two above `lib/x86_64-linux-gnu`.
fn installed_with(own_file: &Path) -> Option<PathBuf> {
    let prefixes = own_file.ancestors().skip(2).take(2);
    prefixes.map(|prefix| prefix.join("share/solver/db")).find(|folder| folder.is_dir())
}
