//! The folder that results go to.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Context, Error, Result};
use rocsmith_recipe::{Source, Stack};

/// Marks a folder of results, so that it is never taken for part of a source around it.
pub(crate) const MARKER: &str = ".rocsmith-out";

pub struct Output {
    dir: PathBuf,
}

impl Output {
    pub fn create(dir: &Path, stack: &Stack) -> Result<Output> {
        let create = || -> Result<PathBuf> {
            fs_err::create_dir_all(dir)?;
            if fs_err::read_dir(dir)?.next().is_none() {
                fs_err::write(dir.join(MARKER), "")?;
            }
            Ok(rocsmith_os::path::canonicalize(dir)?)
        };
        let dir = create()
            .context("cannot write results")
            .map_err(|error| error.help("name a writable folder with `--out`"))?;
        let is_around =
            |source: &Source| matches!(source, Source::Path(root) if dir.starts_with(root));
        let is_left_out = dir.ancestors().any(crate::source::holds_results);
        match stack.components().find(|it| it.origins().any(|it| is_around(it)) && !is_left_out) {
            Some(component) => Err(Error::bad_input(format!(
                "results cannot go to {}, which holds part of the source of `{}`",
                dir.display(),
                component.name
            ))
            .help("name a new or empty folder with `--out`, or one outside the source")),
            None => Ok(Output { dir }),
        }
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
