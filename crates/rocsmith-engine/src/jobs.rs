//! The run's one budget of jobs: a GNU jobserver in a FIFO, which ninja, make, cargo and the
//! launcher all draw on. Each component holds one token while it builds.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::Result;
use rocsmith_toolchain::Process;

/// A pipe holds at least this many bytes, and so tokens.
const MOST_JOBS: usize = 4096;

pub(crate) struct Jobs {
    path: PathBuf,
    fifo: File,
    pub(crate) total: usize,
}

/// Goes back when dropped.
pub(crate) struct Token<'a>(&'a Jobs);

impl Jobs {
    pub(crate) fn create(folder: &Path, total: usize) -> Result<Jobs> {
        let (path, total) = (folder.join("jobs"), total.min(MOST_JOBS));
        Process::new("mkfifo").arg(&path).read()?;
        let mut fifo = File::options().read(true).write(true).open(&path)?;
        fifo.write_all(&vec![b'+'; total])?;
        Ok(Jobs { path, fifo, total })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn wait_for_one(&self) -> Result<Token<'_>> {
        (&self.fifo).read_exact(&mut [0])?;
        Ok(Token(self))
    }

    /// Every token that is free now, for a tool that can only be told a number.
    pub(crate) fn take_free(&self) -> Result<Vec<Token<'_>>> {
        let mut fifo =
            File::options().read(true).custom_flags(libc::O_NONBLOCK).open(&self.path)?;
        let count = fifo.read(&mut [0; MOST_JOBS]).unwrap_or(0);
        Ok((0..count).map(|_| Token(self)).collect())
    }
}

impl Drop for Token<'_> {
    fn drop(&mut self) {
        // The FIFO is open for reading too, and has room for all that came out of it.
        let _ = (&self.0.fifo).write_all(b"+");
    }
}

/// Whether the first number in a tool's `--version` is at least `major.minor`.
pub(crate) fn is_at_least(version_text: &str, major: u32, minor: u32) -> bool {
    let word =
        version_text.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    let mut numbers = word.unwrap_or_default().split('.').map(|number| number.parse().unwrap_or(0));
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)) >= (major, minor)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_counted_and_come_back() {
        let dir = tempfile::tempdir().unwrap();
        let jobs = Jobs::create(dir.path(), 3).unwrap();
        let own = jobs.wait_for_one().unwrap();
        let rest = jobs.take_free().unwrap();
        assert_eq!((rest.len(), jobs.take_free().unwrap().len()), (2, 0));
        drop((own, rest));
        assert_eq!(jobs.take_free().unwrap().len(), 3);
    }

    #[test]
    fn versions_compare_by_number() {
        assert!(is_at_least("1.13.2\n", 1, 13) && is_at_least("GNU Make 4.4.1\n", 4, 4));
        assert!(!is_at_least("1.9.0", 1, 13) && !is_at_least("GNU Make 4.3", 4, 4));
    }
}
