//! The machine, as Windows describes it.

use std::path::PathBuf;

use windows_sys::Win32::System::SystemInformation::{
    ComputerNameDnsHostname, GetComputerNameExW, GlobalMemoryStatusEx, MEMORYSTATUSEX,
};

use super::succeeded;

/// Where programs look for the folder of their temporary files.
pub const TEMPORARY_VARIABLES: &[&str] = &["TMP", "TEMP"];

pub fn host_name() -> String {
    let mut name = [0; 256];
    let mut length = name.len() as u32;
    // SAFETY: the buffer has the length that is given.
    let result =
        unsafe { GetComputerNameExW(ComputerNameDnsHostname, name.as_mut_ptr(), &mut length) };
    succeeded(result)
        .map(|()| String::from_utf16_lossy(&name[..length as usize]))
        .unwrap_or_default()
}

/// The folder in which this user's programs keep their caches.
pub fn users_cache() -> Option<PathBuf> {
    let named = std::env::var_os("LOCALAPPDATA").filter(|value| !value.is_empty());
    named.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(r"AppData\Local")))
}

pub fn short_temporary_folder() -> PathBuf {
    std::env::temp_dir()
}

/// What the machine has free. Windows promises no more than it can back, so that counts too.
pub fn usable_memory() -> Option<u64> {
    let mut memory =
        MEMORYSTATUSEX { dwLength: size_of::<MEMORYSTATUSEX>() as u32, ..Default::default() };
    // SAFETY: the pointer is to a local that states its own size.
    succeeded(unsafe { GlobalMemoryStatusEx(&mut memory) }).ok()?;
    Some(memory.ullAvailPhys.min(memory.ullAvailPageFile))
}
