//! `manifest.json`: every file that rocsmith has put among the results.

use std::path::PathBuf;

use rocsmith_target::TargetList;
use serde::{Deserialize, Serialize};

use crate::Format;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    pub artifacts: Vec<Artifact>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Artifact {
    /// Relative to the folder of results.
    pub path: PathBuf,
    pub format: Format,
    pub component: String,
    pub version: String,
    pub sha256: String,
    pub size: u64,
    pub gpus: TargetList,
}
