//! Finds the runtime's library, on Linux and on Windows.

use std::path::{Path, PathBuf};

use libloading::Library;

use crate::{Error, Result};

/// # Safety
/// A library that has the runtime's name must be one.
pub(crate) unsafe fn search() -> Result<Library> {
    let (variable, below) = system::SDK;
    let sdk = std::env::var_os(variable).filter(|path| !path.is_empty());
    let sdks = sdk.map(PathBuf::from).into_iter().chain(system::USUAL_SDK.map(PathBuf::from));
    let folders = [PathBuf::new()].into_iter().chain(sdks.map(|sdk| sdk.join(below)));
    let mut installed = folders.flat_map(|folder| system::NAMES.map(|name| folder.join(name)));
    // The caller's buffers and streams mean something only to the runtime that made them.
    let loaded = system::NAMES.into_iter().find_map(system::already_loaded);
    // SAFETY: left to the caller.
    loaded.or_else(|| installed.find_map(|file| unsafe { system::open(&file) })).ok_or_else(|| {
        Error::NoRuntime(format!(
            "none of {} loads from {}",
            system::NAMES.join(", "),
            system::PLACES
        ))
    })
}

#[cfg(unix)]
mod system {
    use libloading::os::unix::{self, RTLD_LAZY};

    use super::{Library, Path};

    /// The majors whose interface is the one that `runtime` declares, newest first.
    pub const NAMES: [&str; 3] = ["libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"];
    pub const SDK: (&str, &str) = ("ROCM_PATH", "lib");
    pub const USUAL_SDK: Option<&str> = Some("/opt/rocm");
    pub const PLACES: &str = "the loader's path, ROCM_PATH or /opt/rocm";

    pub fn already_loaded(name: &str) -> Option<Library> {
        // SAFETY: nothing is loaded, so nothing runs.
        unsafe { unix::Library::open(Some(name), RTLD_LAZY | libc::RTLD_NOLOAD) }
            .ok()
            .map(Into::into)
    }

    pub unsafe fn open(file: &Path) -> Option<Library> {
        // SAFETY: left to the caller.
        unsafe { Library::new(file) }.ok()
    }
}

#[cfg(windows)]
mod system {
    use libloading::os::windows::{
        self, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR,
    };

    use super::{Library, Path};

    pub const NAMES: [&str; 3] = ["amdhip64_7.dll", "amdhip64_6.dll", "amdhip64.dll"];
    pub const SDK: (&str, &str) = ("HIP_PATH", "bin");
    pub const USUAL_SDK: Option<&str> = None;
    pub const PLACES: &str = "the program's folder, System32, where the driver has it, or HIP_PATH";

    pub fn already_loaded(name: &str) -> Option<Library> {
        windows::Library::open_already_loaded(name).ok().map(Into::into)
    }

    /// Never from the current folder, where anybody may have left a DLL.
    pub unsafe fn open(file: &Path) -> Option<Library> {
        let beside = if file.is_absolute() { LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR } else { 0 };
        let flags = LOAD_LIBRARY_SEARCH_DEFAULT_DIRS | beside;
        // SAFETY: left to the caller.
        unsafe { windows::Library::load_with_flags(file, flags) }.ok().map(Into::into)
    }
}
