//! How each linter is called, and how its output reads.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_store::write_atomically;
use rocsmith_toolchain::Process;

use super::{Finding, Severity};
use crate::workbench::Workbench;

/// They unpack whole packages, for which a sandbox's own `/tmp` may be too small.
fn command(bench: &Workbench, program: &Path) -> Process {
    Process::new(program).env("TMPDIR", bench.inside(""))
}

fn finding(severity: Severity, package: &str, text: &str) -> Finding {
    let (tag, detail) = text.split_once(' ').unwrap_or((text, ""));
    let reason = (severity == Severity::Overridden).then(|| "The package overrides it.".into());
    Finding { severity, package: package.into(), tag: tag.into(), detail: detail.into(), reason }
}

pub(super) fn lintian(
    bench: &Workbench,
    program: &Path,
    files: &[PathBuf],
) -> Result<Vec<Finding>> {
    let options =
        ["--no-cfg", "--allow-root", "--fail-on=none", "--show-overrides", "--tag-display-limit=0"];
    let output = bench.read(command(bench, program).args(options).args(files))?;
    Ok(output.lines().filter_map(lintian_line).collect())
}

/// `W: demo source: some-tag what it is about`
pub(super) fn lintian_line(line: &str) -> Option<Finding> {
    let (code, rest) = line.split_once(": ")?;
    let (package, text) = rest.split_once(": ")?;
    let severity = match code {
        "E" => Severity::Error,
        "W" => Severity::Warning,
        "O" => Severity::Overridden,
        _ => return None,
    };
    Some(finding(severity, package.split(' ').next()?, text))
}

pub(super) fn rpmlint(
    bench: &Workbench,
    program: &Path,
    files: &[PathBuf],
) -> Result<Vec<Finding>> {
    const FOUND_SOMETHING: [i32; 3] = [64, 65, 66];
    write_atomically(&bench.outside("fedora.toml"), include_str!("../../data/rpmlint.toml"))?;
    let rpmlint = command(bench, program).args(["--config", "fedora.toml"]).args(files);
    let output = bench.read_accepting(rpmlint, &FOUND_SOMETHING)?;
    if !output.contains(" checked; ") {
        return Err(Error::failed("it did not finish").detail(output));
    }
    Ok(output.lines().filter_map(rpmlint_line).collect())
}

/// `demo.x86_64: W: some-tag what it is about`, or `demo.spec:12: E: …`
pub(super) fn rpmlint_line(line: &str) -> Option<Finding> {
    let marks = [(": E: ", Severity::Error), (": W: ", Severity::Warning)];
    let splits = marks.into_iter().filter_map(|(mark, it)| Some((line.split_once(mark)?, it)));
    // A later mark is the package's own text, which the finding quotes.
    let ((place, text), severity) = splits.min_by_key(|((place, _), _)| place.len())?;
    Some(finding(severity, place.rsplit_once('.').map_or(place, |(name, _)| name), text))
}

pub(super) fn pkgcheck(
    bench: &Workbench,
    program: &Path,
    overlay: &Path,
    gentoo: &Path,
) -> Result<Vec<Finding>> {
    let repositories = format!(
        "[DEFAULT]\nmain-repo = gentoo\n[gentoo]\nlocation = {}\n",
        gentoo.display().to_string().replace('%', "%%")
    );
    write_atomically(&bench.outside("portage/repos.conf"), repositories)?;
    write_atomically(&bench.outside("portage/make.conf"), "")?;
    rocsmith_store::tree::symlink(
        &gentoo.join("profiles/base"),
        &bench.outside("portage/make.profile"),
    )?;
    let scan = command(bench, program)
        .joined_arg("--config=", bench.inside("portage"))
        // Without its other caches, it would silently leave out the checks of dependencies.
        .args(["scan", "--cache=-git", "--reporter=FormatReporter"])
        .arg("--format={level}|{category}/{package}|{name} {desc}")
        .joined_arg("--cache-dir=", bench.inside("cache"))
        .arg(overlay);
    Ok(bench.read(scan)?.lines().filter_map(pkgcheck_line).collect())
}

/// `warning|sci-libs/demo|SomeTag what it is about`
pub(super) fn pkgcheck_line(line: &str) -> Option<Finding> {
    let (level, rest) = line.split_once('|')?;
    let (package, text) = rest.split_once('|')?;
    let severity = match level {
        "error" => Severity::Error,
        "warning" | "style" => Severity::Warning,
        _ => return None,
    };
    Some(finding(severity, if package == "/" { "overlay" } else { package }, text))
}
