//! Files on Unix, where an open one is in nobody's way.

use std::fs::{File, Metadata};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::fs::Status;

pub(crate) use std::fs::{remove_file, rename};

pub(crate) use fs_err::os::unix::fs::symlink;

pub(crate) fn may_be_locked(_: &io::Error) -> bool {
    false
}

pub(crate) fn spelled_out(_: &Path) -> Option<PathBuf> {
    None
}

pub(crate) fn status(_: &Path, metadata: &Metadata) -> io::Result<Status> {
    let since_epoch = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
    let changed = SystemTime::UNIX_EPOCH + since_epoch;
    Ok(Status { id: metadata.ino(), links: metadata.nlink(), changed })
}

pub(crate) fn set_modified(path: &Path, time: SystemTime) -> io::Result<()> {
    File::open(path)?.set_modified(time)
}

pub(crate) fn open_for_locking(folder: &Path) -> io::Result<File> {
    File::open(folder)
}

pub(crate) fn mode(metadata: &Metadata) -> u32 {
    metadata.permissions().mode() & 0o7777
}

pub(crate) fn is_program(_: &Path, metadata: &Metadata) -> bool {
    mode(metadata) & 0o100 != 0
}

pub(crate) fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    std::fs::set_permissions(path, PermissionsExt::from_mode(mode))
}
