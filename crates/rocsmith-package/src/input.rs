//! What the caller hands over: built components, and a way to reach tools and sources.

use std::collections::{BTreeMap, BTreeSet};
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
    /// Identifies the source before its patches.
    pub source_key: Key,
    /// What it was built for. With `gpu-code = "none"` it must hold none, and declares none.
    pub gpus: TargetList,
    /// Installed trees (`usr/…`), one per layout. They are in the cache and are never changed.
    pub trees: BTreeMap<Layout, PathBuf>,
    /// A folder with the source's licence files. It may be empty.
    pub licenses: PathBuf,
    /// Otherwise it is only there for those that depend on it, and gets no packages.
    pub is_chosen: bool,
}

/// How the user wants the packages, beyond their formats.
#[derive(Debug, Clone, Copy, Default)]
pub struct Choices {
    /// For binary packages, in place of each distro's own.
    pub layout: Option<Layout>,
    pub split: Option<GpuSplit>,
    /// Ebuilds leave the choice of GPUs to Gentoo, as the other source packages always do.
    pub is_for_distro: bool,
}

/// What gets a package of its own for its data.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum GpuSplit {
    Gpu,
    Family,
}

/// A component's source before its patches.
#[derive(Debug, Clone)]
pub struct Pristine {
    /// For cargo, a workspace that needs nothing outside itself.
    pub folder: PathBuf,
    /// The archive that the folder came from, and the name of its top folder. The archive is
    /// named by its hash, so only its content tells its type.
    pub archive: Option<(PathBuf, Option<String>)>,
    /// The same for each of the recipe's extra sources, which the folder holds too.
    pub extra_archives: Vec<Option<(PathBuf, Option<String>)>>,
}

#[derive(Debug, Clone)]
pub struct VendoredCrates {
    /// Holds them unpacked in `vendor`, the settings for using them in `.cargo/config.toml`, and
    /// the `.crate` files in `archives`.
    pub folder: PathBuf,
    /// `NAME-VERSION` of those that are compiled for its platform.
    pub used: BTreeSet<String>,
}

pub trait Workshop: Sync {
    /// A read-only root with the component's build packages and `tools`, a subset of
    /// [`TOOLS`](crate::TOOLS), or the host. May be slow: it is called only on a cache miss.
    fn sandbox(&self, component: &Component, tools: &[&str]) -> Result<Sandbox>;

    /// Identifies those tools and this rocsmith executable, for cache keys. Must be cheap.
    fn tools_key(&self, component: &Component, tools: &[&str]) -> Result<Key>;

    /// Called only on a cache miss.
    fn pristine(&self, component: &Component) -> Result<Pristine>;

    /// `None` unless it is a cargo component. Called only on a cache miss.
    fn crates(&self, component: &Component) -> Result<Option<VendoredCrates>>;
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
