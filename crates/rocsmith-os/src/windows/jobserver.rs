//! Tokens as the count of a named semaphore.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::{Path, PathBuf};

use windows_sys::Win32::Foundation::{WAIT_OBJECT_0, WAIT_TIMEOUT};
use windows_sys::Win32::System::Threading::{
    CreateSemaphoreW, INFINITE, ReleaseSemaphore, WaitForSingleObject,
};

use super::security::OnlyThisUser;
use super::{owned, wide};
use crate::jobserver::MOST_TOKENS;

pub struct Tokens {
    name: String,
    semaphore: OwnedHandle,
}

impl Tokens {
    pub fn create(folder: &Path, count: usize) -> io::Result<Tokens> {
        let name = format!("rocsmith_jobs_{:x}", RandomState::new().hash_one(folder));
        let (security, most) = (OnlyThisUser::new()?, MOST_TOKENS as i32);
        // SAFETY: the name ends in a zero, the attributes outlive the call, and the handle is new.
        let semaphore = unsafe {
            owned(CreateSemaphoreW(security.attributes(), count as i32, most, wide(&name).as_ptr()))
        }?;
        Ok(Tokens { name, semaphore })
    }

    /// The value of `--jobserver-auth`.
    pub fn address(&self, _as_seen: impl FnOnce(&Path) -> PathBuf) -> String {
        self.name.clone()
    }

    pub fn take_one(&self) -> io::Result<()> {
        self.take_within(INFINITE).map(drop)
    }

    /// Takes all that are free now, and returns their number.
    pub fn take_free(&self) -> io::Result<usize> {
        let mut count = 0;
        while self.take_within(0)? {
            count += 1;
        }
        Ok(count)
    }

    pub fn give_back(&self) {
        // SAFETY: the semaphore is open. It has room for all that came out of it.
        unsafe { ReleaseSemaphore(self.semaphore.as_raw_handle(), 1, std::ptr::null_mut()) };
    }

    fn take_within(&self, milliseconds: u32) -> io::Result<bool> {
        // SAFETY: the semaphore is open.
        match unsafe { WaitForSingleObject(self.semaphore.as_raw_handle(), milliseconds) } {
            WAIT_OBJECT_0 => Ok(true),
            WAIT_TIMEOUT => Ok(false),
            _ => Err(io::Error::last_os_error()),
        }
    }
}
