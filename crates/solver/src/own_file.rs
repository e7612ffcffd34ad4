//! The file that this code was loaded from: the shared library, or a program that holds it.

use std::path::PathBuf;

/// With links followed.
#[cfg(unix)]
pub(crate) fn own_file() -> Option<PathBuf> {
    static FILE: std::sync::OnceLock<Option<PathBuf>> = std::sync::OnceLock::new();
    let mapped =
        || mapped_at(&std::fs::read("/proc/self/maps").ok()?, own_file as *const () as usize);
    FILE.get_or_init(|| mapped().or_else(as_the_loader_names_it)).clone()
}

/// The kernel's name for a file depends neither on `argv[0]` nor on the current folder.
#[cfg(unix)]
fn mapped_at(maps: &[u8], address: usize) -> Option<PathBuf> {
    use std::os::unix::ffi::OsStrExt;

    maps.split(|&byte| byte == b'\n').find_map(|line| {
        let (range, path) = line.split_at(line.iter().position(|&byte| byte == b'/')?);
        let mut bounds = str::from_utf8(range).ok()?.split(['-', ' ']);
        let mut bound = || usize::from_str_radix(bounds.next()?, 16).ok();
        // An upgrade may have replaced the file. Its folder still counts.
        let path = path.strip_suffix(b" (deleted)").unwrap_or(path);
        (bound()?..bound()?).contains(&address).then(|| std::ffi::OsStr::from_bytes(path).into())
    })
}

/// For a system without `/proc`. A relative name holds only until the current folder changes.
#[cfg(unix)]
fn as_the_loader_names_it() -> Option<PathBuf> {
    use std::ffi::{CStr, OsStr};
    use std::os::unix::ffi::OsStrExt;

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
    PathBuf::from(OsStr::from_bytes(name.to_bytes())).canonicalize().ok()
}

#[cfg(windows)]
pub(crate) fn own_file() -> Option<PathBuf> {
    use std::ffi::OsString;
    use std::os::windows::ffi::OsStringExt;

    use windows_sys::Win32::System::LibraryLoader::*;

    const LONGEST_PATH: u32 = 32_768;
    let flags =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    let (mut module, mut name) = (std::ptr::null_mut(), vec![0; LONGEST_PATH as usize]);
    // SAFETY: with these flags the second argument is only an address, and `name` has that length.
    let length = unsafe {
        if GetModuleHandleExW(flags, own_file as *const u16, &mut module) == 0 {
            return None;
        }
        GetModuleFileNameW(module, name.as_mut_ptr(), LONGEST_PATH)
    };
    (length > 0).then(|| OsString::from_wide(&name[..length as usize]).into())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_mapped_file_may_have_spaces_and_be_replaced() {
        let maps = b"1000-2000 r-xp 0 08:01 7   /a b/lib.so (deleted)\n2000-3000 rw-p 0 00:00 0\n";
        assert_eq!(mapped_at(maps, 0x1fff), Some("/a b/lib.so".into()));
        assert_eq!(mapped_at(maps, 0x2000), None);
    }
}
