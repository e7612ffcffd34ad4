//! Files. On Windows a virus scanner, an indexer or another run may hold one open for a moment,
//! and nobody can then replace or remove it, so all of these wait for that to pass.

use std::fs::{File, Metadata};
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::sys::fs as sys;

/// How long a file may stay locked.
const PATIENCE: Duration = Duration::from_secs(10);

/// What the file system knows of a file beyond its [`Metadata`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Status {
    pub id: u64,
    /// How many names it has.
    pub links: u64,
    /// When its contents, name or attributes last changed. Ordinary tools cannot set this back.
    pub changed: SystemTime,
}

pub fn status(path: &Path, metadata: &Metadata) -> io::Result<Status> {
    patiently("examine", path, || sys::status(path, metadata))
}

pub fn open(path: impl AsRef<Path>) -> io::Result<fs_err::File> {
    let path = path.as_ref();
    patiently("open", path, || File::open(path)).map(|file| fs_err::File::from_parts(file, path))
}

pub fn create(path: impl AsRef<Path>) -> io::Result<fs_err::File> {
    let path = path.as_ref();
    let file = patiently("create", path, || File::create(path))?;
    Ok(fs_err::File::from_parts(file, path))
}

pub fn read(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    let mut contents = Vec::new();
    open(path)?.read_to_end(&mut contents).map(|_| contents)
}

pub fn write(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> io::Result<()> {
    create(path)?.write_all(contents.as_ref())
}

/// Replaces a file at `to`, even a read-only one.
pub fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    let (from, to) = (from.as_ref(), to.as_ref());
    patiently(&format!("rename `{}` to", from.display()), to, || sys::rename(from, to))
}

/// Removes a file, even a read-only one, or a link to anything.
pub fn remove_file(path: impl AsRef<Path>) -> io::Result<()> {
    patiently("remove", path.as_ref(), || sys::remove_file(path.as_ref()))
}

/// Removes an empty folder.
pub fn remove_dir(path: impl AsRef<Path>) -> io::Result<()> {
    patiently("remove", path.as_ref(), || std::fs::remove_dir(path.as_ref()))
}

/// Of a file, even a read-only one, or of a folder.
pub fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
    patiently("set the time of", path, || sys::open_attributes(path)?.set_modified(time))
}

/// Unix's permission bits. Windows has none, so there they follow from the kind of entry.
pub fn mode(metadata: &Metadata) -> u32 {
    sys::mode(metadata)
}

/// Whether it is a file that can be started: by its mode on Unix, and by its name on Windows.
pub fn is_program(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.is_file() && sys::is_program(path, &metadata))
}

/// On Windows, only makes the file writable: a read-only one would stand in every tool's way.
pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    patiently("set the permissions of", path, || sys::set_mode(path, mode))
}

/// Fails with [`io::ErrorKind::Unsupported`] on Windows, unless this user may make links.
pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    sys::symlink(target, link)
}

fn patiently<T>(verb: &str, path: &Path, attempt: impl Fn() -> io::Result<T>) -> io::Result<T> {
    retry(attempt, std::thread::sleep).map_err(|cause| {
        let hint = if sys::may_be_locked(&cause) { "; close any program that uses it" } else { "" };
        io::Error::new(
            cause.kind(),
            format!("failed to {verb} `{}`: {cause}{hint}", path.display()),
        )
    })
}

fn retry<T>(attempt: impl Fn() -> io::Result<T>, mut wait: impl FnMut(Duration)) -> io::Result<T> {
    let mut waited = Duration::ZERO;
    loop {
        match attempt() {
            Err(cause) if sys::may_be_locked(&cause) && waited < PATIENCE => {
                let pause = waited.clamp(Duration::from_millis(1), Duration::from_millis(250));
                wait(pause);
                waited += pause;
            }
            result => return result,
        }
    }
}
