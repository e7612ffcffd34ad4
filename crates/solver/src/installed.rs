//! Finds the installed code for a GPU. Loading it is the job of `gpu`.

use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gemmgen::Index;
use rocsmith_target::Target;

use crate::error::{Error, Result, Status};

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

/// The file that this code was loaded from, with links followed.
fn own_file() -> Option<PathBuf> {
    // SAFETY: `Dl_info` is all pointers, and `dladdr` sets the name to null or to a string that
    // lives as long as this library.
    let name = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(own_file as *const libc::c_void, &mut info) == 0 || info.dli_fname.is_null()
        {
            return None;
        }
        CStr::from_ptr(info.dli_fname)
    };
    Path::new(OsStr::from_bytes(name.to_bytes())).canonicalize().ok()
}
