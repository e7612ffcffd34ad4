//! Finds a path that a CMake project installs with two contents. CMake keeps the first if the two
//! have about the same time, and else the last, so the same source could give different packages.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};

use super::cmake_trace::{self, Call};

/// `trace` is that of the install script. `hash` gives the contents of a file that it names.
/// A path for which `is_settled` holds is replaced or removed afterwards.
pub(crate) fn refuse(
    trace: &str,
    hash: impl Fn(&Path) -> Option<String>,
    is_settled: impl Fn(&Path) -> bool,
) -> Result<()> {
    let calls = cmake_trace::calls(trace);
    for (path, times) in times_installed(&calls) {
        if times == 1 || is_settled(path) {
            continue;
        }
        let origins = calls.iter().flat_map(|call| origins_of(path, call));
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

/// By the manifests, which list a path once for each rule that installs it.
fn times_installed(calls: &[Call]) -> BTreeMap<&Path, usize> {
    let mut times = BTreeMap::new();
    for call in calls.iter().filter(|call| call.is("file")) {
        if let [verb, file, paths] = &call.args[..]
            && verb == "WRITE"
            && file.rsplit('/').next().is_some_and(|name| name.starts_with("install_manifest"))
        {
            paths.lines().for_each(|path| *times.entry(Path::new(path)).or_default() += 1);
        }
    }
    times
}

/// The files that `call` would install as `path`, if they exist and pass its filters.
fn origins_of(path: &Path, call: &Call) -> Vec<PathBuf> {
    let is_install = call.is("file") && call.args.first().is_some_and(|it| it == "INSTALL");
    let folder = call.after(&["DESTINATION"]).next().filter(|_| is_install);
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
