//! From a recipe's `[source]` to a patched copy that a build may write to.

mod cargo_lock;
mod cargo_workspace;
mod fetch;
mod ignored;
mod licenses;
mod patch;
mod snapshot;
mod sync;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result, SourceFile};
use rocsmith_environment::host::{self, Need};
use rocsmith_recipe::{BuildSystem, Component, Source};
use rocsmith_store::{Area, Inputs, tree};

pub(crate) use cargo_lock::CargoLock;
pub(crate) use licenses::copy_licenses;
use snapshot::Snapshot;
pub(crate) use snapshot::holds_results;
pub(crate) use sync::sync;

use crate::plan::Scope;
use crate::system::vendor;
use crate::{Builder, Task};

/// A source before patching, known well enough to identify it.
pub(crate) enum Original {
    Local(Snapshot),
    Archive { sha256: String },
    Git { url: String, rev: String },
}

impl Original {
    /// Reads a local source, without the paths in `excluded`. Any other is known by its pin.
    pub(crate) fn read(component: &Component, excluded: &[&Path]) -> Result<Original> {
        let root = &match component.source.value.clone() {
            Source::Path(root) => root,
            Source::Archive { sha256, .. } => return Ok(Original::Archive { sha256 }),
            Source::Git { url, rev } => return Ok(Original::Git { url, rev }),
        };
        let project_file = match component.build.system {
            BuildSystem::Cmake(_) => "CMakeLists.txt",
            BuildSystem::Cargo(_) => "Cargo.toml",
        };
        // A patch may be what adds the project's file.
        if !root.is_dir() || (component.patches.is_empty() && !root.join(project_file).is_file()) {
            let missing = if root.is_dir() { root.join(project_file) } else { root.clone() };
            return Err(Error::bad_input(format!("there is no {}", missing.display()))
                .at(component.source.place.clone())
                .help("`path` names the project's folder, relative to the component file"));
        }
        let ignored = if component.includes_ignored { Vec::new() } else { ignored::by_git(root) };
        let excluded: &Vec<&Path> =
            &ignored.iter().map(PathBuf::as_path).chain(excluded.iter().copied()).collect();
        let snapshot = match &component.build.system {
            // Patches were written for the whole workspace.
            BuildSystem::Cargo(cargo) if component.patches.is_empty() => {
                cargo_workspace::snapshot(component, root, &cargo.crate_name, excluded)?
            }
            _ => Snapshot::of_folder(root, excluded)?,
        };
        Ok(Original::Local(snapshot))
    }

    pub(crate) fn add_to(&self, inputs: &mut Inputs, scope: Scope) {
        match self {
            Original::Local(snapshot) => snapshot.add_to(inputs, scope),
            Original::Archive { sha256: pin } | Original::Git { rev: pin, .. } => {
                inputs.add("the source", pin);
            }
        }
    }
}

/// The host programs that getting this component's source takes.
pub fn host_needs(component: &Component) -> Vec<Need> {
    let mut needs = Vec::new();
    match &component.source.value {
        Source::Path(_) => {}
        Source::Git { .. } => needs.push(host::GIT),
        Source::Archive { url, debian, .. } => {
            needs.extend(url.iter().map(|_| host::CURL));
            needs.extend(debian.iter().flat_map(|_| host::ARCHIVE_NEEDS));
        }
    }
    if matches!(component.build.system, BuildSystem::Cargo(_)) {
        needs.push(host::CARGO);
    }
    needs
}

/// Writes the unpatched source to the new folder `to`. Returns the name of an archive's top folder.
fn write_original(builder: &Builder<'_>, task: &Task<'_>, to: &Path) -> Result<Option<String>> {
    match &task.source {
        Original::Local(snapshot) => snapshot.write(to).map(|()| None),
        Original::Git { url, rev } => {
            tree::copy(&fetch::checkout(builder, task.component, url, rev)?, to).map(|()| None)
        }
        Original::Archive { sha256 } => fetch::unpack(builder, task.component, sha256, to),
    }
}

pub(crate) fn prepare(builder: &Builder<'_>, task: &Task<'_>, to: &Path) -> Result<()> {
    write_original(builder, task, to)?;
    patch::apply_series(builder, task.component, to)
}

/// A source as a source package ships it.
pub struct Unpatched {
    pub folder: PathBuf,
    /// The archive that the folder came from, and the name of its top folder.
    pub archive: Option<(PathBuf, Option<String>)>,
}

/// The crates of a cargo component.
pub struct Vendored {
    /// Holds them unpacked in `vendor`, the settings for using them in `.cargo/config.toml`, and
    /// the `.crate` files in `archives`.
    pub folder: PathBuf,
    /// `NAME-VERSION` of those that are compiled on Linux.
    pub used: BTreeSet<String>,
}

impl Builder<'_> {
    pub fn unpatched_source(&self, task: &Task<'_>) -> Result<Unpatched> {
        const TOP_FOLDER: &str = "top-folder";
        let name = format!("tree-{}", task.source_key());
        let entry = self.store.find_or_make(Area::Sources, name, |entry| {
            let top_folder = write_original(self, task, &entry.join("source"))?;
            top_folder.iter().try_for_each(|name| Ok(fs_err::write(entry.join(TOP_FOLDER), name)?))
        })?;
        let mut unpatched = Unpatched { folder: entry.join("source"), archive: None };
        if let Original::Archive { sha256 } = &task.source {
            let top_folder = std::fs::read_to_string(entry.join(TOP_FOLDER)).ok();
            unpatched.archive = Some((fetch::download(self, task.component, sha256)?, top_folder));
        }
        Ok(unpatched)
    }

    /// `None` unless it is a cargo component.
    pub fn vendored_crates(&self, task: &Task<'_>) -> Result<Option<Vendored>> {
        let BuildSystem::Cargo(recipe) = &task.component.build.system else { return Ok(None) };
        let scratch = self.store.scratch()?;
        let prepared = scratch.path().join("source");
        prepare(self, task, &prepared)?;
        let folder = vendor::fetch(self, task.component, &prepared)?;
        Ok(Some(Vendored { used: vendor::used_on_linux(recipe, &prepared, &folder)?, folder }))
    }
}

/// Reads one of cargo's files.
pub(crate) fn read_toml<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let file = SourceFile::read(path)?;
    toml::from_str(file.text()).map_err(|error| {
        Error::bad_input(error.message())
            .at(file.place(error.span().unwrap_or_default()))
            .help("check that `cargo build` works in the source")
    })
}
