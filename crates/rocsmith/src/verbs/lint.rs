//! `lint`: gives each distro's linter an environment, and reports what it finds.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_environment::PythonTool;
use rocsmith_package::Manifest;
use rocsmith_package::lint::{self, Lint};
use rocsmith_recipe::Linter;

use crate::Invocation;
use crate::cli::LintArgs;
use crate::tools::PKGCHECK;

const USUAL_GENTOO_TREE: &str = "/var/db/repos/gentoo";

pub(super) fn run(invocation: &Invocation<'_>, args: &LintArgs) -> Result<()> {
    let (stack, store, out) = (invocation.stack()?, invocation.store()?, invocation.out_dir()?);
    let manifest = Manifest::require(&out)?;
    let gentoo_tree = gentoo_tree(args)?;
    let mut linters = Vec::from(Linter::ALL);
    linters.retain(|linter| {
        (args.linters.is_empty() || args.linters.iter().any(|name| name == linter.name()))
            && !lint::packages_for(&manifest, *linter).is_empty()
    });
    if linters.is_empty() {
        return Err(Error::bad_input(format!(
            "{} holds no package for these linters",
            out.display()
        ))
        .help("run `dist` with deb, rpm or ebuild among its formats"));
    }
    let can_run = |linter: &&Linter| **linter != Linter::Pkgcheck || gentoo_tree.is_some();
    let roots =
        Vec::from_iter(linters.iter().filter(can_run).map(|it| debian_packages(*it).to_vec()));
    let (tools, logs) = (roots.concat(), out.join("logs"));
    let mut environment = invocation.environment_with(&stack, &store, &logs, &tools)?;
    environment.secure(&roots)?;

    let provide = |linter| {
        let mut sandbox = environment.sandbox(debian_packages(linter))?;
        let folder = match linter {
            Linter::Pkgcheck => environment.add_python_tool(&mut sandbox, &PKGCHECK)?,
            _ => None,
        };
        Ok((sandbox, folder.unwrap_or_default().join(linter.name())))
    };
    let report = Lint {
        stack: &stack,
        out: &out,
        manifest: &manifest,
        gentoo_tree: gentoo_tree.as_deref(),
        provide: &provide,
        jobs: invocation.jobs(),
        store: &store,
        reporter: invocation.console,
    }
    .run(&linters)?;
    invocation.console.answer(&report, &report)?;
    report.verdict(args.strict)
}

fn debian_packages(linter: Linter) -> &'static [&'static str] {
    match linter {
        Linter::Lintian => &["lintian"],
        Linter::Rpmlint => &["rpm", "rpmlint"],
        // It compresses its cache of profiles, and checks no dependency without one.
        Linter::Pkgcheck => &[PythonTool::PACKAGE, "zstd"],
    }
}

fn gentoo_tree(args: &LintArgs) -> Result<Option<PathBuf>> {
    let is_tree = |folder: &Path| folder.join("eclass").is_dir();
    match &args.gentoo_tree {
        None => Ok(Some(PathBuf::from(USUAL_GENTOO_TREE)).filter(|folder| is_tree(folder))),
        Some(folder) if is_tree(folder) => Ok(Some(folder.clone())),
        Some(folder) => {
            Err(Error::bad_input(format!("{} has no folder `eclass`", folder.display()))
                .help("`--gentoo-tree` takes a copy of Gentoo's main repository"))
        }
    }
}
