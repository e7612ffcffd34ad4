//! The programs of the checks that Debian does not have. They are installed below `target/`.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Reporter, Result};
use rocsmith_toolchain::{Process, find_program};

/// A program, which has its package's name, and a version.
#[derive(Clone, Copy)]
pub enum Tool {
    CondaForge(&'static str, &'static str),
    Npm(&'static str, &'static str),
}

impl Tool {
    /// The machine's own, or else one that is installed into a folder of `within`.
    pub fn provide(self, within: &Path, reporter: &dyn Reporter) -> Result<PathBuf> {
        let (Tool::CondaForge(name, version) | Tool::Npm(name, version)) = self;
        let prefix = within.join(format!("{name}-{version}"));
        let own = prefix.join("bin").join(name);
        if let Some(found) = find_program(name).or(own.is_file().then(|| own.clone())) {
            return Ok(found);
        }
        let (installer, args, package) = match self {
            Tool::CondaForge(..) => (
                "micromamba",
                "create --yes --quiet --channel conda-forge",
                format!("{name}={version}"),
            ),
            Tool::Npm(..) => {
                ("npm", "install --global --ignore-scripts", format!("{name}@{version}"))
            }
        };
        reporter.note(&format!("installing {name} {version} in {}", prefix.display()));
        let install = Process::new(installer).args(args.split(' ')).arg(package);
        install.arg("--prefix").arg(&prefix).read().map(|_| own).map_err(|error: Error| {
            error
                .prefixed(format!("installing {name}"))
                .help(format!("put {name} or a working {installer} on PATH"))
        })
    }
}
