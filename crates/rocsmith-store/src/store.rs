//! The cache's folders, its locks, and publishing by rename.

use std::fmt::Display;
use std::fs::{File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Context, Error, Result};

use crate::tree;

/// A kind of entry. Its folder carries a format version, so that releases can share a cache.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Area {
    /// Files by their SHA-256.
    Downloads,
    /// Git checkouts and vendored crates.
    Sources,
    /// apt's package indexes.
    Indexes,
    /// Debian roots.
    Roots,
    /// Installed trees of built components.
    Components,
    Packages,
    /// Build folders, which are changed in place under a lock.
    Work,
}

impl Area {
    pub const BUILT: &[Area] = &[Area::Components, Area::Packages, Area::Work];
    pub const FETCHED: &[Area] = &[Area::Downloads, Area::Sources, Area::Indexes, Area::Roots];

    fn folder(self) -> &'static str {
        match self {
            Area::Downloads => "downloads-v1",
            Area::Sources => "sources-v1",
            Area::Indexes => "indexes-v1",
            Area::Roots => "roots-v1",
            Area::Components => "components-v1",
            Area::Packages => "packages-v1",
            Area::Work => "work-v1",
        }
    }
}

const LOCKS: &str = "locks-v1";
const SCRATCH: &str = "scratch-v1";

pub struct Store {
    dir: PathBuf,
    /// Held shared by every run, and alone by [`Store::clear`].
    in_use: File,
}

/// A lock that other runs wait for. The system releases it if this one dies.
pub struct Guard {
    _file: File,
}

impl Store {
    pub fn open(dir: &Path) -> Result<Store> {
        let open = || -> Result<Store> {
            fs_err::create_dir_all(dir.join(LOCKS))?;
            fs_err::create_dir_all(dir.join(SCRATCH))?;
            let dir = fs_err::canonicalize(dir)?;
            let in_use = lock_file(&dir.join(LOCKS).join("in-use"))?;
            // With no other run alive, whatever is in the scratch folder was left by a killed one.
            if in_use.try_lock().is_ok() {
                tree::empty(&dir.join(SCRATCH))?;
            }
            in_use.lock_shared()?;
            Ok(Store { dir, in_use })
        };
        open().context("cannot open the cache").map_err(|error| {
            error.help("name a writable folder with `--cache-dir` or ROCSMITH_CACHE_DIR")
        })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Where an entry is, or would be.
    pub fn path(&self, area: Area, name: impl Display) -> PathBuf {
        self.dir.join(area.folder()).join(name.to_string())
    }

    pub fn find(&self, area: Area, name: impl Display) -> Option<PathBuf> {
        Some(self.path(area, name)).filter(|path| path.exists())
    }

    /// The entry's folder. If it is missing, `fill` is given an empty one to make it in.
    /// Of several runs that want one entry, one makes it and the others wait.
    pub fn find_or_make(
        &self,
        area: Area,
        name: impl Display,
        fill: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let path = self.path(area, &name);
        if path.exists() {
            return Ok(path);
        }
        let _guard = self.lock(area, &name)?;
        if !path.exists() {
            let scratch = self.scratch()?;
            let staged = scratch.path().join("entry");
            fs_err::create_dir(&staged)?;
            fill(&staged)?;
            self.publish(&staged, &path)?;
        }
        Ok(path)
    }

    pub(crate) fn publish(&self, staged: &Path, path: &Path) -> Result<()> {
        fs_err::create_dir_all(path.parent().unwrap_or(&self.dir))?;
        Ok(fs_err::rename(staged, path)?)
    }

    pub fn lock(&self, area: Area, name: impl Display) -> Result<Guard> {
        let file = lock_file(&self.dir.join(LOCKS).join(format!("{}-{name}", area.folder())))?;
        file.lock()?;
        Ok(Guard { _file: file })
    }

    /// A temporary folder on the cache's file system, so that entries can be linked into it.
    pub fn scratch(&self) -> Result<tempfile::TempDir> {
        Ok(tempfile::tempdir_in(self.dir.join(SCRATCH))?)
    }

    /// Removes every entry of `areas`, and nothing that the cache did not make.
    pub fn clear(self, areas: &[Area]) -> Result<()> {
        self.in_use.try_lock().map_err(|cause| match cause {
            TryLockError::WouldBlock => {
                Error::failed(format!("another run is using the cache in {}", self.dir.display()))
                    .help("clear it when that run has finished")
            }
            TryLockError::Error(cause) => cause.into(),
        })?;
        for folder in
            areas.iter().map(|area| self.dir.join(area.folder())).filter(|dir| dir.exists())
        {
            // Moved away first: half of an entry must never be found.
            let scratch = self.scratch()?;
            fs_err::rename(&folder, scratch.path().join("cleared"))?;
            tree::empty(scratch.path())?;
        }
        Ok(())
    }
}

fn lock_file(path: &Path) -> Result<File> {
    Ok(fs_err::OpenOptions::new().create(true).truncate(false).write(true).open(path)?.into())
}

/// Replaces a file so that readers see the old contents or the new, never a part.
pub fn write_atomically(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let write = || -> Result<()> {
        let folder =
            path.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs_err::create_dir_all(folder)?;
        let mut staged = tempfile::NamedTempFile::new_in(folder)?;
        staged.write_all(contents.as_ref())?;
        tree::set_mode(staged.path(), 0o644)?;
        staged.persist(path).map_err(|failure| failure.error)?;
        Ok(())
    };
    write().context(format!("cannot write {}", path.display()))
}
