//! Tokens as bytes in a FIFO.

use std::ffi::CString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use crate::jobserver::MOST_TOKENS;

pub struct Tokens {
    path: PathBuf,
    fifo: File,
}

impl Tokens {
    /// `folder` is a temporary one, whose path has no space.
    pub fn create(folder: &Path, count: usize) -> io::Result<Tokens> {
        let path = folder.join("jobs");
        let name = CString::new(path.as_os_str().as_bytes())?;
        // SAFETY: the name ends in a zero.
        if unsafe { libc::mkfifo(name.as_ptr(), 0o600) } != 0 {
            return Err(io::Error::last_os_error());
        }
        let mut fifo = File::options().read(true).write(true).open(&path)?;
        fifo.write_all(&vec![b'+'; count])?;
        Ok(Tokens { path, fifo })
    }

    /// The value of `--jobserver-auth`. `as_seen` gives the path that tools have for a file.
    pub fn address(&self, as_seen: impl FnOnce(&Path) -> PathBuf) -> String {
        format!("fifo:{}", as_seen(&self.path).display())
    }

    pub fn take_one(&self) -> io::Result<()> {
        (&self.fifo).read_exact(&mut [0])
    }

    /// Takes all that are free now, and returns their number.
    pub fn take_free(&self) -> io::Result<usize> {
        let mut fifo =
            File::options().read(true).custom_flags(libc::O_NONBLOCK).open(&self.path)?;
        Ok(fifo.read(&mut [0; MOST_TOKENS]).unwrap_or(0))
    }

    pub fn give_back(&self) {
        // The FIFO is open for reading too, and has room for all that came out of it.
        let _ = (&self.fifo).write_all(b"+");
    }
}
