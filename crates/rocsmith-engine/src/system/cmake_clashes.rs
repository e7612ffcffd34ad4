//! Finds a path that a CMake project installs with two contents. CMake keeps the first if the two
//! have about the same time, and else the last, so the same source could give different packages.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};

use super::cmake_trace::{self, Call};

/// `traces` are those of the install script's runs. `hash` gives the contents of a file they name.
/// A path for which `is_settled` holds is replaced or removed afterwards.
pub(super) fn refuse(
    traces: &[String],
    hash: impl Fn(&Path) -> Option<String>,
    is_settled: impl Fn(&Path) -> bool,
) -> Result<()> {
    let runs = Vec::from_iter(traces.iter().map(|trace| cmake_trace::calls(trace)));
    let mut times_installed = BTreeMap::<&Path, usize>::new();
    // A nested script writes a manifest too, but the last one of a run has every path.
    let manifests = runs.iter().filter_map(|calls| calls.iter().rev().find_map(manifest));
    for path in manifests.flat_map(str::lines) {
        *times_installed.entry(Path::new(path)).or_default() += 1;
    }
    let installs = Vec::from_iter(runs.iter().flatten().filter(|call| is_install(call)));
    for (path, times) in times_installed {
        if times == 1 || is_settled(path) {
            continue;
        }
        let origins = installs.iter().flat_map(|call| origins_of(path, call));
        let origins = Vec::from_iter(origins.filter_map(|file| Some((hash(&file)?, file))));
        // A folder's filters may have left some out, so it is enough that `times` of them agree.
        let agreeing = |own: &String| origins.iter().filter(|(other, _)| other == own).count();
        if origins.len() >= times && origins.iter().all(|(hash, _)| agreeing(hash) < times) {
            let message = format!("the project installs different contents as {}", path.display());
            let origins = origins.iter().map(|(_, file)| format!("from {}", file.display()));
            return Err(origins.fold(Error::failed(message), Error::detail).help(
                "patch it to give each its own place, or say in `[install]` what this path holds",
            ));
        }
    }
    Ok(())
}

/// The manifest that `call` writes, which has a path once for each rule that installed it.
fn manifest(call: &Call) -> Option<&str> {
    let [verb, file, paths] = &call.args[..] else { return None };
    let is_manifest = file.rsplit('/').next()?.starts_with("install_manifest");
    (call.is("file") && verb == "WRITE" && is_manifest).then_some(paths)
}

fn is_install(call: &Call) -> bool {
    call.is("file") && call.args.first().is_some_and(|it| it == "INSTALL")
}

/// The files that `call` would install as `path`, if they exist and pass its filters.
fn origins_of(path: &Path, call: &Call) -> Vec<PathBuf> {
    let folder = call.after(&["DESTINATION"]).next();
    let Some(below) = folder.and_then(|folder| path.strip_prefix(folder).ok()) else {
        return Vec::new();
    };
    let origin = |given: &str| {
        // With a slash at its end, a folder stands for what it holds, and this name is empty.
        let name = call.after(&["RENAME"]).next().or(given.rsplit('/').next())?;
        Some(Path::new(given).iter().chain(below.strip_prefix(name).ok()?).collect())
    };
    call.after(&["FILES"]).take_while(|it| Path::new(it).has_root()).filter_map(origin).collect()
}
