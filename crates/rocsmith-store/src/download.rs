//! Downloaded files, kept under their SHA-256. Fetching them is the caller's job.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};

use crate::{Area, Store, sha256_file};

impl Store {
    /// The cached file, checked again. A damaged one is dropped, so that it is fetched anew.
    pub fn find_download(&self, sha256: &str) -> Result<Option<PathBuf>> {
        let Some(path) = self.find(Area::Downloads, sha256) else { return Ok(None) };
        if sha256_file(&path)? == sha256 {
            return Ok(Some(path));
        }
        rocsmith_os::fs::remove_file(path)?;
        Ok(None)
    }

    /// Moves a file from a [`Store::scratch`] folder into the cache, if it has that hash.
    pub fn add_download(&self, file: &Path, sha256: &str) -> Result<PathBuf> {
        let found = sha256_file(file)?;
        if found != sha256 {
            return Err(Error::failed("the download has the wrong SHA-256")
                .detail(format!("wanted {sha256}\nfound  {found}")));
        }
        let path = self.path(Area::Downloads, sha256);
        self.publish(file, &path)?;
        Ok(path)
    }
}
