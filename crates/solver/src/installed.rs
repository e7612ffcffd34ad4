//! Finds the installed code for a GPU. Loading it is the job of `gpu`.

use std::path::PathBuf;

use gemmgen::Index;
use rocsmith_target::{Target, TargetList};

use crate::error::{Error, Result, Status};
use crate::own_file::own_file;

const SONAME_NUMBER: &str = env!("SOLVER_SONAME_NUMBER");

/// Below the folder of the shared library, which differs between distros.
fn folder() -> Result<PathBuf> {
    let own_file = own_file()
        .ok_or_else(|| Error::new(Status::NoKernels, "libsolver cannot find its own folder"))?;
    Ok(own_file.with_file_name(format!("solver-{SONAME_NUMBER}")).join("kernels"))
}

/// The installed build of `library` that suits `device` best, judged by file names alone.
pub(crate) fn target_for(library: &str, device: Target) -> Result<Target> {
    let folder = folder()?;
    // With packages per GPU and none of them installed, there is no folder.
    let built = match folder.try_exists() {
        Ok(false) => TargetList::default(),
        _ => {
            Index::targets_in(&folder, library).map_err(|cause| missing(library, device, cause))?
        }
    };
    built.best_for(device).ok_or_else(|| {
        let found = if built.is_empty() { "none".into() } else { format!("those for {built}") };
        missing(library, device, format!("{} has {found}", folder.display()))
    })
}

/// The file, and what it holds. Other GPUs' files are not opened.
pub(crate) fn code_object(library: &str, device: Target) -> Result<(PathBuf, Vec<u8>)> {
    let (folder, target) = (folder()?, target_for(library, device)?);
    let index = Index::read(&folder, library, target);
    let file = folder.join(index.map_err(|cause| missing(library, device, cause))?.code_object);
    match std::fs::read(&file) {
        Ok(code) => Ok((file, code)),
        Err(cause) => Err(missing(library, device, format!("{}: {cause}", file.display()))),
    }
}

fn missing(library: &str, device: Target, reason: impl std::fmt::Display) -> Error {
    let mut next_step =
        format!("install a build of solver that includes {}", device.processor().name);
    if !rocsmith_os::IS_WINDOWS {
        next_step += &packages(device);
    }
    Error::new(
        Status::NoKernels,
        format!("no `{library}` kernels for {device}: {reason}; {next_step}"),
    )
}

/// The library cannot know how it was packaged: whole, by GPU or by family.
fn packages(device: Target) -> String {
    let processor = device.processor();
    let mut groups = vec![processor.name, processor.family()];
    groups.extend(processor.generic().map(|generic| generic.name));
    groups.dedup();
    let [deb, rpm] = [format!("libsolver{SONAME_NUMBER}"), "solver".into()];
    let parts = |package: &str| {
        let names = groups.iter().map(|group| format!("{package}-{}", group.to_lowercase()));
        names.collect::<Vec<_>>().join(" or ")
    };
    format!(
        ": the package {deb} (deb) or {rpm} (rpm), and if its kernels are packaged apart, \
         {} (deb) or {} (rpm)",
        parts(&deb),
        parts(&rpm)
    )
}
