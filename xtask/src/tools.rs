//! The programs of the checks that Debian does not have. They are installed below `target/`.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Reporter, Result};
use rocsmith_toolchain::{Process, find_program};

/// A package, and a version. Its program has the same name.
#[derive(Clone, Copy)]
pub enum Tool<'a> {
    CondaForge(&'a str, &'a str),
    Npm(&'a str, &'a str),
}

impl Tool<'_> {
    /// The machine's own if it `suits`, or else one that is installed into a folder of `within`.
    pub fn provide(
        self,
        within: &Path,
        reporter: &dyn Reporter,
        suits: impl Fn(&PathBuf) -> bool,
    ) -> Result<PathBuf> {
        let (Tool::CondaForge(name, _) | Tool::Npm(name, _)) = self;
        let own = Path::new("bin").join(name);
        find_program(name)
            .filter(suits)
            .map_or_else(|| Ok(self.install(within, &own, reporter)?.join(&own)), Ok)
    }

    /// Returns its folder in `within`. One that already holds the path `proof` is left as it is.
    pub fn install(self, within: &Path, proof: &Path, reporter: &dyn Reporter) -> Result<PathBuf> {
        let (Tool::CondaForge(name, version) | Tool::Npm(name, version)) = self;
        let prefix = within.join(format!("{name}-{version}"));
        if prefix.join(proof).exists() {
            return Ok(prefix);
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
        install.arg("--prefix").arg(&prefix).read().map(|_| prefix).map_err(|error: Error| {
            error
                .prefixed(format!("installing {name}"))
                .help(format!("install {name} yourself, or put a working {installer} on PATH"))
        })
    }
}
