//! What the caller hands over: built components, and a way to reach tools and sources.

use std::collections::BTreeMap;
use std::path::PathBuf;

use rocsmith_diagnostic::Result;
use rocsmith_recipe::{Component, Layout};
use rocsmith_store::Key;
use rocsmith_target::TargetList;
use rocsmith_toolchain::Sandbox;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone)]
pub struct Built<'a> {
    pub component: &'a Component,
    /// Identifies the build, source included.
    pub key: Key,
    /// What it was built for. With `gpu-code = "none"` it must hold none, and declares none.
    pub gpus: TargetList,
    /// Installed trees (`usr/…`), one per layout. They are in the cache and are never changed.
    pub trees: BTreeMap<Layout, PathBuf>,
    /// A folder with the source's licence files. It may be empty.
    pub licenses: PathBuf,
}

/// A component's source before its patches.
#[derive(Debug, Clone)]
pub struct Pristine {
    pub source: PristineSource,
    /// `NAME-VERSION.crate` for each crate that a cargo component takes from its registry.
    pub crate_files: Vec<PathBuf>,
}

#[derive(Debug, Clone)]
pub enum PristineSource {
    /// `file` is named by its hash, so only its content tells its type.
    Archive { file: PathBuf, top_folder: Option<String> },
    /// For cargo, a workspace that needs nothing outside itself.
    Folder(PathBuf),
}

pub trait Workshop: Sync {
    /// A read-only root with the component's build packages and `tools`, a subset of
    /// [`TOOLS`](crate::TOOLS), or the host. May be slow: it is called only on a cache miss.
    fn sandbox(&self, component: &Component, tools: &[&str]) -> Result<Sandbox>;

    /// Identifies those tools and this rocsmith executable, for cache keys. Must be cheap.
    fn tools_key(&self, component: &Component, tools: &[&str]) -> Result<Key>;

    /// Called only on a cache miss.
    fn pristine(&self, component: &Component) -> Result<Pristine>;
}

/// The environment that binaries were built in, and so the distro that they belong to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BuiltOn {
    /// `locked` or `host`.
    pub kind: String,
    /// Such as `Debian sid`.
    pub distro: String,
    /// As Debian spells it: `amd64`.
    pub architecture: String,
    pub compiler: String,
    pub hip_version: String,
    pub key: String,
}
