//! Keeps a named object from other users. By default, all of them may read from a pipe.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::LocalFree;
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{
    GetTokenInformation, SECURITY_ATTRIBUTES, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

use super::{owned, succeeded, wide};

pub(super) struct OnlyThisUser(SECURITY_ATTRIBUTES);

impl OnlyThisUser {
    pub(super) fn new() -> io::Result<OnlyThisUser> {
        // A list of one entry, which inherits none: allow, everything, to this user.
        let rule = wide(format!("D:P(A;;GA;;;{})", user_id()?));
        let mut descriptor = null_mut();
        // SAFETY: the rule ends in a zero, and the pointer is to a local.
        succeeded(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                rule.as_ptr(),
                SDDL_REVISION_1,
                &mut descriptor,
                null_mut(),
            )
        })?;
        Ok(OnlyThisUser(SECURITY_ATTRIBUTES {
            nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
            lpSecurityDescriptor: descriptor,
            bInheritHandle: 0,
        }))
    }

    pub(super) fn attributes(&self) -> &SECURITY_ATTRIBUTES {
        &self.0
    }
}

impl Drop for OnlyThisUser {
    fn drop(&mut self) {
        // SAFETY: Windows allocated it for this value alone.
        unsafe { LocalFree(self.0.lpSecurityDescriptor) };
    }
}

/// Such as `S-1-5-21-…-1000`.
fn user_id() -> io::Result<String> {
    // Aligned for a `TOKEN_USER`, with room for the longest ID behind it.
    let mut buffer = [0u64; 32];
    let (mut token, mut text, mut size) = (null_mut(), null_mut(), size_of_val(&buffer) as u32);
    // SAFETY: each pointer is to a local or was filled in by the call before, and `text` ends in a
    // zero and is freed once.
    unsafe {
        succeeded(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &mut token))?;
        let (token, user) = (owned(token)?, buffer.as_mut_ptr().cast());
        succeeded(GetTokenInformation(token.as_raw_handle(), TokenUser, user, size, &mut size))?;
        succeeded(ConvertSidToStringSidW((*user.cast::<TOKEN_USER>()).User.Sid, &mut text))?;
        let units = Vec::from_iter((0..).map(|at| *text.add(at)).take_while(|unit| *unit != 0));
        LocalFree(text.cast());
        Ok(String::from_utf16_lossy(&units))
    }
}
