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
    let gpu = device.processor().name;
    let package = match rocsmith_os::IS_WINDOWS {
        true => String::new(),
        false => {
            format!("the package libsolver{SONAME_NUMBER}-{gpu} (deb) or solver-{gpu} (rpm), or ")
        }
    };
    let next_step = format!("install {package}a build of solver that includes {gpu}");
    Error::new(
        Status::NoKernels,
        format!("no `{library}` kernels for {device}: {reason}; {next_step}"),
    )
}
