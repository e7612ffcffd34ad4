//! Turns the packages that a stack asks for into a lock.

use std::collections::{BTreeMap, BTreeSet};

use rocsmith_diagnostic::{Error, Kind, Place, Result};
use rocsmith_recipe::{EnvironmentSettings, Lock, LockedPackage};
use rocsmith_toolchain::Step;

use crate::apt::Apt;
use crate::{host, repository};

/// fakeroot lets dpkg work in a sandbox that has only one user.
const BOOTSTRAP: [&str; 3] = ["?essential", "apt", "fakeroot"];

/// The stack's toolchain comes on top.
const BASE: [&str; 4] = ["build-essential", "cmake", "ninja-build", "pkgconf"];

/// Packages beyond the base root, each with the recipe line that asks for it, if one does.
pub(crate) type Wanted = BTreeMap<String, Option<Place>>;

type Versions = BTreeMap<String, String>;

pub(crate) struct Resolver<'a> {
    pub(crate) apt: &'a Apt,
    pub(crate) step: &'a Step<'a>,
}

impl Resolver<'_> {
    /// A lock of what the archive holds now.
    pub(crate) fn resolve(&self, settings: &EnvironmentSettings, wanted: &Wanted) -> Result<Lock> {
        self.apt.assume_installed("")?;
        let bootstrap = self.apt.would_install(self.step, &BOOTSTRAP)?;
        let mut versions =
            self.added_to(&bootstrap, &[&BASE[..], &settings.toolchain_packages()].concat())?;
        let mut lock = Lock {
            format: Lock::FORMAT,
            suite: settings.suite.clone(),
            toolchain: settings.toolchain.clone(),
            repositories: repository::digests(&settings.repositories)?,
            architecture: host::architecture().into(),
            date: self.apt.date()?,
            bootstrap: bootstrap.keys().cloned().collect(),
            base: versions.keys().cloned().collect(),
            ..Lock::default()
        };
        versions.extend(bootstrap);
        let base = versions.clone();
        for (name, place) in wanted {
            let layer = self.added_to(&base, &[name]).map_err(|error| blame(error, name, place))?;
            lock.layers.insert(name.clone(), layer.keys().cloned().collect());
            versions.extend(layer);
        }
        self.pin(&mut lock, versions)?;
        Ok(lock)
    }

    /// `lock` with layers for the packages that it lacks. `base_status` describes its base root.
    /// `None` if the archive's versions of them do not fit what is already pinned.
    pub(crate) fn extend(
        &self,
        lock: &Lock,
        base_status: &str,
        wanted: &Wanted,
    ) -> Result<Option<Lock>> {
        self.apt.assume_installed(base_status)?;
        let mut extended = lock.clone();
        for name in wanted.keys().filter(|name| !lock.layers.contains_key(*name)) {
            let in_base = lock.base.contains(name) || lock.bootstrap.contains(name);
            let layer = if in_base {
                Ok(Versions::new())
            } else {
                self.apt.would_install(self.step, &[name])
            };
            let Ok(mut layer) = layer else { return Ok(None) };
            let moves_a_pin = |(name, version): (&String, &String)| {
                extended.packages.get(name).is_some_and(|pinned| pinned.version != *version)
            };
            if layer.iter().any(moves_a_pin) {
                return Ok(None);
            }
            extended.layers.insert(name.clone(), layer.keys().cloned().collect());
            layer.retain(|name, _| !extended.packages.contains_key(name));
            self.pin(&mut extended, layer)?;
        }
        Ok(Some(extended))
    }

    fn added_to(&self, present: &Versions, requests: &[&str]) -> Result<Versions> {
        let all: Vec<&str> =
            present.keys().map(String::as_str).chain(requests.iter().copied()).collect();
        let mut versions = self.apt.would_install(self.step, &all)?;
        versions.retain(|name, _| !present.contains_key(name));
        Ok(versions)
    }

    fn pin(&self, lock: &mut Lock, versions: Versions) -> Result<()> {
        if versions.is_empty() {
            return Ok(());
        }
        let mut question = vec!["show".to_string()];
        question.extend(versions.iter().map(|(name, version)| format!("{name}={version}")));
        let origins = self.apt.repositories_by_hash()?;
        for stanza in self.apt.stanzas(self.step, &question)? {
            if let [Some(name), Some(version), Some(file), Some(sha256)] =
                ["Package", "Version", "Filename", "SHA256"].map(|field| stanza.get(field).cloned())
            {
                let repository = origins.get(&sha256).cloned();
                lock.packages.insert(name, LockedPackage { version, file, sha256, repository });
            }
        }
        match versions.keys().find(|name| !lock.packages.contains_key(*name)) {
            Some(name) => {
                Err(Error::failed(format!("the archive's index has no SHA-256 for `{name}`"))
                    .help("name another mirror in ROCSMITH_MIRROR"))
            }
            None => Ok(()),
        }
    }
}

fn blame(error: Error, name: &str, place: &Option<Place>) -> Error {
    let error = error.prefixed(format!("the Debian package `{name}` cannot be installed"));
    match place {
        Some(place) => error
            .with_kind(Kind::BadInput)
            .at(place.clone())
            .help("check its name, and that the suite has it"),
        None => error,
    }
}

/// Drops the layers that nothing asks for any more, and the pins that only they used.
pub(crate) fn prune(lock: &mut Lock, wanted: &Wanted) {
    lock.layers.retain(|name, _| wanted.contains_key(name));
    let used: BTreeSet<_> =
        lock.bootstrap.iter().chain(&lock.base).chain(lock.layers.values().flatten()).collect();
    lock.packages.retain(|name, _| used.contains(name));
}
