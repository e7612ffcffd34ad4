//! Binary packages for Fedora and its relatives, through `rpmbuild`.

mod names;
pub(crate) mod spec;

use std::collections::BTreeSet;
use std::path::Path;

use rocsmith_diagnostic::{Error, Result};
use rocsmith_store::tree;
use rocsmith_toolchain::Process;
use tempfile::TempDir;

use crate::bench::Bench;
use crate::gpu_code;
use crate::job::{Job, Output};
use crate::model::{Files, Package};

/// Older releases of rpm read dependencies only from executable files.
const LIBRARY_MODE: u32 = 0o755;

/// Macros that make the result the same on every distro and machine.
const SETTINGS: &[&str] = &[
    // rpm 6 would write a format that rpm 4 cannot check. rpm 4 ignores the setting.
    "_rpmformat 4",
    "_binary_payload w6.zstdio",
    "_rpmfilename %%{NAME}.rpm",
    "_libdir /usr/lib64",
    "_buildhost rocsmith",
    "source_date_epoch_from_changelog 0",
    "use_source_date_epoch_as_buildtime 1",
    "_smp_build_ncpus 1",
    // The files are final: rpm's scripts would strip code objects.
    "__spec_install_post %{nil}",
    "debug_package %{nil}",
    "_build_id_links none",
];

pub(crate) fn write(job: &Job, bench: &Bench, out: &Path) -> Result<Vec<Output>> {
    let packages = job.model.packages.iter();
    let contents: Vec<_> =
        packages.map(|package| (package, spec::contents(job, package))).collect();
    for (_, files) in &contents {
        bench.lay_out("root", files, LIBRARY_MODE)?;
    }
    bench.settle("root")?;
    fs_err::write(bench.outside("package.spec"), spec::render(job))?;

    let (top, _alias) = plain_path(&bench.inside(""))?;
    let folders = ["_topdir", "_rpmdir", "_tmppath"].map(|name| format!("{name} {top}"));
    let settings = SETTINGS.iter().copied().chain(folders.iter().map(String::as_str));
    bench.run(
        Process::new("rpmbuild")
            .args(["-bb", "--nodeps"])
            .args(settings.flat_map(|setting| ["--define", setting]))
            .arg("package.spec")
            .env(spec::FILES_VARIABLE, bench.inside("root")),
    )?;
    contents.iter().map(|(package, files)| collect(job, package, files, bench, out)).collect()
}

/// rpm pastes its folders into shell scripts unquoted. A sandbox has plain paths, but a folder on
/// the host may need a link, which lasts as long as the returned guard.
fn plain_path(folder: &Path) -> Result<(String, Option<TempDir>)> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-".contains(c);
    if let Some(path) = folder.to_str().filter(|path| path.chars().all(is_plain)) {
        return Ok((path.into(), None));
    }
    let alias = tempfile::tempdir_in("/tmp")?;
    let link = alias.path().join("top");
    tree::symlink(folder, &link)?;
    Ok((link.display().to_string(), Some(alias)))
}

/// Reads a finished package back, and gives it its full name in `out`.
fn collect(
    job: &Job,
    package: &Package,
    files: &Files,
    bench: &Bench,
    out: &Path,
) -> Result<Output> {
    let name = names::package(job.model, package);
    let written = format!("{name}.rpm");
    let query = ["--query", "--package", "--queryformat", "%{NVRA}.rpm\\n[%{FILENAMES}\\n]"];
    let answer = bench.read(Process::new("rpm").args(query).arg(&written))?;
    let (file, listing) = answer.split_once('\n').unwrap_or_default();

    let found: BTreeSet<&str> = listing.lines().map(|path| path.trim_start_matches('/')).collect();
    let wanted = files.keys().map(String::as_str).chain(spec::owned_folders(files)).collect();
    if let Some(path) = found.symmetric_difference(&wanted).next() {
        return Err(Error::failed(format!("rpmbuild put /{path} into the wrong package"))
            .help("rename the file that differs from it only in punctuation"));
    }
    let gpus = package.gpus();
    gpu_code::check_package(&bench.outside(&written), &gpus)?;
    fs_err::rename(bench.outside(&written), out.join(file))?;
    Ok(Output { path: file.into(), package: Some(name), gpus })
}
