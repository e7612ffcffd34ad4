//! The folder that results go to.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Context, Result};

/// Marks a folder of results, so that it is never taken for part of a source around it.
pub(crate) const MARKER: &str = ".rocsmith-out";

pub struct Output {
    dir: PathBuf,
}

impl Output {
    pub fn create(dir: &Path) -> Result<Output> {
        let create = || -> Result<Output> {
            fs_err::create_dir_all(dir)?;
            fs_err::write(dir.join(MARKER), "")?;
            Ok(Output { dir: fs_err::canonicalize(dir)? })
        };
        create()
            .context("cannot write results")
            .map_err(|error| error.help("name a writable folder with `--out`"))
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn logs(&self) -> PathBuf {
        self.dir.join("logs")
    }

    pub fn stage(&self, component: &str) -> PathBuf {
        self.dir.join("stage").join(component)
    }
}
