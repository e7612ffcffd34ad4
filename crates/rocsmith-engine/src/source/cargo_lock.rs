//! `Cargo.lock`, and the part of it that some crates need.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rocsmith_diagnostic::Result;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct CargoLock {
    version: Option<u32>,
    #[serde(default)]
    pub(crate) package: Vec<LockedCrate>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct LockedCrate {
    pub(crate) name: String,
    pub(crate) version: String,
    /// `None` for a crate of the workspace.
    pub(crate) source: Option<String>,
    pub(crate) checksum: Option<String>,
    /// `NAME`, or `NAME VERSION` and perhaps a source where the name alone would be ambiguous.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    dependencies: Vec<String>,
}

impl LockedCrate {
    fn is_named_by(&self, dependency: &str) -> bool {
        let mut words = dependency.split(' ');
        words.next() == Some(&self.name)
            && words.next().is_none_or(|version| version == self.version)
    }
}

impl CargoLock {
    /// A missing lock pins nothing, which is enough for a crate without dependencies.
    pub(crate) fn read(path: &Path) -> Result<CargoLock> {
        if path.exists() { super::read_toml(path) } else { Ok(CargoLock::default()) }
    }

    pub(crate) fn holds(&self, other: &LockedCrate) -> bool {
        let identity = |package: &LockedCrate| {
            (package.name.clone(), package.version.clone(), package.source.clone())
        };
        self.package.iter().any(|package| identity(package) == identity(other))
    }

    /// Only what the workspace's `members` reach through the dependencies listed for them.
    pub(super) fn restricted_to(mut self, members: &BTreeMap<&str, BTreeSet<String>>) -> CargoLock {
        let mut pending = Vec::new();
        for (index, package) in self.package.iter_mut().enumerate() {
            if let Some(used) =
                members.get(package.name.as_str()).filter(|_| package.source.is_none())
            {
                package
                    .dependencies
                    .retain(|entry| used.contains(entry.split(' ').next().unwrap_or(entry)));
                pending.push(index);
            }
        }
        let mut reached = BTreeSet::new();
        while let Some(index) = pending.pop() {
            if reached.insert(index) {
                let needed = &self.package[index].dependencies;
                let is_needed = |other: &usize| {
                    needed.iter().any(|entry| self.package[*other].is_named_by(entry))
                };
                pending.extend((0..self.package.len()).filter(is_needed));
            }
        }
        let mut package: Vec<_> =
            reached.into_iter().map(|index| self.package[index].clone()).collect();
        // Spelled in full, or a second version of a crate elsewhere in the workspace would show.
        let all = package.clone();
        for entry in package.iter_mut().flat_map(|package| &mut package.dependencies) {
            if let Some(named) =
                all.iter().find(|other| !entry.contains(' ') && other.is_named_by(entry))
            {
                *entry = format!("{} {}", named.name, named.version);
            }
        }
        CargoLock { version: self.version, package }
    }
}
