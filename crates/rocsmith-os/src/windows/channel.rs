//! A named pipe, which only this user can open, and nobody from another machine.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{ERROR_NO_DATA, ERROR_PIPE_BUSY, ERROR_PIPE_CONNECTED};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_FIRST_PIPE_INSTANCE, PIPE_ACCESS_DUPLEX, SECURITY_IDENTIFICATION,
};
use windows_sys::Win32::System::Pipes::{
    ConnectNamedPipe, CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS, PIPE_TYPE_BYTE,
    PIPE_UNLIMITED_INSTANCES, WaitNamedPipeW,
};

use super::security::OnlyThisUser;
use super::{is_code, owned, succeeded, wide};
use crate::path::Style;

pub use std::fs::File as Stream;

const BUFFER_BYTES: u32 = 1 << 16;
/// A pipe's whole name holds 256 characters.
const LONGEST_NAME: usize = 100;
const RETRY_MILLISECONDS: u32 = 50;

pub struct Listener {
    name: Vec<u16>,
    /// One instance is always open, so that the name cannot pass to another program.
    waiting: File,
}

impl Listener {
    pub fn bind(address: &Path) -> io::Result<Listener> {
        let name = wide(pipe_name(address));
        Ok(Listener { waiting: instance(&name, FILE_FLAG_FIRST_PIPE_INSTANCE)?, name })
    }

    pub fn accept(&mut self) -> io::Result<Stream> {
        // SAFETY: the pipe is open, and was not made for overlapped calls.
        let result =
            succeeded(unsafe { ConnectNamedPipe(self.waiting.as_raw_handle(), null_mut()) });
        let stream = std::mem::replace(&mut self.waiting, instance(&self.name, 0)?);
        match result {
            // These say that the client came, or came and went, before the call.
            Err(error) if !is_code(&error, &[ERROR_PIPE_CONNECTED, ERROR_NO_DATA]) => Err(error),
            _ => Ok(stream),
        }
    }
}

fn instance(name: &[u16], flags: u32) -> io::Result<File> {
    let security = OnlyThisUser::new()?;
    // SAFETY: the name ends in a zero, the attributes outlive the call, and the handle is new.
    let pipe = unsafe {
        owned(CreateNamedPipeW(
            name.as_ptr(),
            PIPE_ACCESS_DUPLEX | flags,
            PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS,
            PIPE_UNLIMITED_INSTANCES,
            BUFFER_BYTES,
            BUFFER_BYTES,
            0,
            security.attributes(),
        ))
    };
    pipe.map(File::from)
}

/// Pipes have no folders, so the end of the address becomes the name.
fn pipe_name(address: &Path) -> String {
    let text = Style::Windows.comparable(&address.to_string_lossy()).replace(['/', ':'], "-");
    let excess = text.chars().count().saturating_sub(LONGEST_NAME);
    format!(r"\\.\pipe\{}", String::from_iter(text.chars().skip(excess)))
}

pub fn connect(address: &Path) -> io::Result<Stream> {
    let (name, mut options) = (pipe_name(address), File::options());
    // The other end may learn who this is, and may not act in that name.
    options.read(true).write(true).security_qos_flags(SECURITY_IDENTIFICATION);
    loop {
        match options.open(&name) {
            Err(error) if is_code(&error, &[ERROR_PIPE_BUSY]) => {
                // SAFETY: the name ends in a zero. Whatever comes of it, the next attempt tells.
                unsafe { WaitNamedPipeW(wide(&name).as_ptr(), RETRY_MILLISECONDS) };
            }
            result => return result,
        }
    }
}

pub fn pair() -> io::Result<(Stream, Stream)> {
    let address = format!("rocsmith-{:x}", RandomState::new().hash_one(std::process::id()));
    let listener = Listener::bind(address.as_ref())?;
    Ok((connect(address.as_ref())?, listener.waiting))
}
