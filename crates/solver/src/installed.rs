//! Finds the installed code for a GPU. Loading it is the job of `gpu`.

use std::path::PathBuf;

use gemmgen::Index;
use rocsmith_target::Target;

use crate::error::{Error, Result, Status};
use crate::own_file::own_file;

/// Below the folder of the shared library, which differs between distros.
const KERNEL_FOLDER: &str = concat!("solver-", env!("SOLVER_SONAME_NUMBER"), "/kernels");

/// The code object of `library` that suits `device` best. Other GPUs' files are not opened.
pub(crate) fn code_object(library: &str, device: Target) -> Result<PathBuf> {
    let missing = |reason: String| {
        Error::new(Status::NoKernels, format!("no `{library}` kernels for {device}: {reason}"))
    };
    let own_file = own_file().ok_or_else(|| missing("libsolver cannot find itself".into()))?;
    let folder = own_file.with_file_name(KERNEL_FOLDER);
    let built = Index::targets_in(&folder, library).map_err(|cause| missing(cause.to_string()))?;
    let target = built.best_for(device).ok_or_else(|| {
        let found = if built.is_empty() { "none".into() } else { format!("those for {built}") };
        let (folder, wanted) = (folder.display(), device.processor().name);
        missing(format!("{folder} has {found}; install a build of solver that includes {wanted}"))
    })?;
    let index =
        Index::read(&folder, library, target).map_err(|cause| missing(cause.to_string()))?;
    Ok(folder.join(index.code_object))
}
