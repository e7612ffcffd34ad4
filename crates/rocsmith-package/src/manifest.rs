//! `manifest.json`: every file that rocsmith has put among the results.
//! Keeping the folders in step with it is the job of `publish`.

use std::path::{Component, Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_target::TargetList;
use serde::{Deserialize, Serialize};

use crate::{BuiltOn, Format};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub stack: String,
    /// The environment of the latest run.
    pub built_on: BuiltOn,
    /// Sorted by path.
    pub artifacts: Vec<Artifact>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Artifact {
    /// Relative to the folder of results.
    pub path: PathBuf,
    pub format: Format,
    /// Empty, like `version` and `build`, for the files that make up the overlay itself.
    pub component: String,
    pub version: String,
    /// What its package manager calls it. `None` for a supporting file, such as a patch.
    pub package: Option<String>,
    pub sha256: String,
    pub size: u64,
    /// What it holds code for. For an ebuild, what it builds for by default.
    pub gpus: TargetList,
    /// Identifies the build that it came from.
    pub build: String,
    /// The distro that it was built on.
    pub distro: String,
}

impl Manifest {
    pub const FILE: &str = "manifest.json";
    pub const FORMAT: u32 = 1;

    /// The manifest in `out`, if there is one.
    pub fn read(out: &Path) -> Result<Option<Manifest>> {
        let path = out.join(Self::FILE);
        if !path.exists() {
            return Ok(None);
        }
        let unusable = |cause: String| {
            let path = path.display();
            Error::bad_input(format!("{path} is not a manifest that this rocsmith can update"))
                .detail(cause)
                .help("move it away, or name another folder with `--out`")
        };
        let manifest: Manifest = serde_json::from_slice(&fs_err::read(&path)?)
            .map_err(|cause| unusable(cause.to_string()))?;
        if manifest.format != Self::FORMAT {
            return Err(unusable(format!("it has format {}", manifest.format)));
        }
        // Listed files may be deleted later.
        if let Some(stray) = manifest.artifacts.iter().find(|artifact| !artifact.is_in_its_folder())
        {
            return Err(unusable(format!(
                "{} is outside its format's folder",
                stray.path.display()
            )));
        }
        Ok(Some(manifest))
    }
}

impl Artifact {
    fn is_in_its_folder(&self) -> bool {
        self.path.starts_with(self.format.name())
            && self.path.components().all(|part| matches!(part, Component::Normal(_)))
    }
}
