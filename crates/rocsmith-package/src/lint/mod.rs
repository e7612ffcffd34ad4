//! Runs each distro's own linter on the results of `dist`, and sets written reasons against
//! what it finds.

#[cfg(feature = "fuzzing")]
pub(crate) mod fuzzing;
mod linters;
mod report;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rocsmith_diagnostic::{Reporter, Result};
use rocsmith_recipe::{LintReasons, Linter, Stack};
use rocsmith_store::Store;
use rocsmith_toolchain::{Access, Sandbox, Step};

pub use self::report::{Finding, Outcome, Report, Severity};
use crate::workbench::Workbench;
use crate::{Artifact, Format, Manifest};

static BUILT_IN: LazyLock<LintReasons> = LazyLock::new(|| {
    toml::from_str(include_str!("../../data/lint-reasons.toml")).unwrap_or_default()
});

pub(crate) fn built_in_reason(linter: Linter, tag: &str) -> Option<&'static str> {
    BUILT_IN.of(linter, tag)
}

pub struct Lint<'a> {
    pub stack: &'a Stack,
    pub out: &'a Path,
    pub manifest: &'a Manifest,
    /// Gentoo's own repository, without whose eclasses no ebuild can be read.
    pub gentoo_tree: Option<&'a Path>,
    /// A sandbox that has the linter, and the linter's path there.
    pub provide: &'a (dyn Fn(Linter) -> Result<(Sandbox, PathBuf)> + Sync),
    pub jobs: usize,
    pub store: &'a Store,
    pub reporter: &'a dyn Reporter,
}

/// The packages among the results that `linter` reads.
pub fn packages_for(manifest: &Manifest, linter: Linter) -> Vec<&Artifact> {
    let formats: &[Format] = match linter {
        Linter::Lintian => &[Format::Deb, Format::Dsc],
        Linter::Rpmlint => &[Format::Rpm, Format::Srpm],
        Linter::Pkgcheck => &[Format::Ebuild],
    };
    let artifacts = manifest.artifacts.iter();
    artifacts.filter(|it| it.package.is_some() && formats.contains(&it.format)).collect()
}

impl Lint<'_> {
    /// Leaves out the linters for which there are no packages.
    pub fn run(&self, linters: &[Linter]) -> Result<Report> {
        let mut linters = linters.to_vec();
        linters.retain(|linter| !packages_for(self.manifest, *linter).is_empty());
        let outcomes =
            crate::parallel::try_map(self.jobs, &linters, |linter| self.run_one(*linter));
        Ok(Report { linters: outcomes? })
    }

    fn run_one(&self, linter: Linter) -> Result<Outcome> {
        let packages = packages_for(self.manifest, linter);
        let mut outcome =
            Outcome { linter, packages: packages.len(), skipped: None, findings: Vec::new() };
        if linter == Linter::Pkgcheck && self.gentoo_tree.is_none() {
            let reason = "it needs Gentoo's eclasses; name a copy of Gentoo's repository with `--gentoo-tree`";
            outcome.skipped = Some(reason.into());
            return Ok(outcome);
        }
        let (mut sandbox, program) = (self.provide)(linter)?;
        sandbox.run_as_nobody();
        let out =
            sandbox.mount("out", &rocsmith_os::path::canonicalize(self.out)?, Access::ReadOnly);
        let gentoo = self.gentoo_tree.map(rocsmith_os::path::canonicalize).transpose()?;
        let gentoo = gentoo.map(|tree| sandbox.mount("gentoo", &tree, Access::ReadOnly));
        let files: Vec<PathBuf> = packages.iter().map(|package| out.join(&package.path)).collect();
        let (scratch, log) = (self.store.scratch()?, format!("logs/_lint/{}.log", linter.name()));
        outcome.findings =
            Step::perform(self.reporter, linter.name(), self.out.join(log), |step| {
                let bench = Workbench::new(scratch.path(), sandbox, step, 0);
                match linter {
                    Linter::Lintian => linters::lintian(&bench, &program, &files),
                    Linter::Rpmlint => linters::rpmlint(&bench, &program, &files),
                    Linter::Pkgcheck => linters::pkgcheck(
                        &bench,
                        &program,
                        &out.join("ebuild"),
                        &gentoo.unwrap_or_default(),
                    ),
                }
            })?;
        for finding in &mut outcome.findings {
            finding.reason =
                self.reason(linter, finding, &packages).map(String::from).or(finding.reason.take());
        }
        Ok(outcome)
    }

    /// The component's, else the stack's, else rocsmith's own.
    fn reason(&self, linter: Linter, finding: &Finding, packages: &[&Artifact]) -> Option<&str> {
        let owner = packages.iter().find(|it| it.package.as_ref() == Some(&finding.package));
        let component = owner.and_then(|owner| self.stack.component(&owner.component).ok());
        let tables = component.map(|it| &it.lint).into_iter().chain([&self.stack.lint, &*BUILT_IN]);
        let whole = format!("{} {}", finding.tag, finding.detail);
        tables.into_iter().find_map(|it| it.of(linter, &whole).or(it.of(linter, &finding.tag)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_reasons_can_be_read() {
        assert!(built_in_reason(Linter::Lintian, "binary-from-other-architecture").is_some());
    }
}
