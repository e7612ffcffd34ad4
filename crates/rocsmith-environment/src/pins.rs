//! What a stack's files say of a root. Reading that resolves nothing and writes no lock.

use std::collections::{BTreeMap, BTreeSet};

use rocsmith_diagnostic::Result;
use rocsmith_recipe::{Lock, Stack};
use rocsmith_store::Inputs;

use crate::{Kind, PinChange, repository};

pub struct Pins {
    inputs: Inputs,
    /// `None` where the lock pins no root, or none is used.
    versions: Option<BTreeMap<String, String>>,
}

impl Pins {
    /// Of the root that has `packages` on top of the base, or of the host. `lock` may be empty.
    pub fn new(stack: &Stack, lock: &Lock, kind: Kind, packages: &[&str]) -> Result<Pins> {
        let asked = &stack.environment;
        let (mut inputs, mut versions) = (Inputs::default(), BTreeMap::new());
        inputs.add_each("the stack's compiler", asked.compiler.iter().map(|(path, _)| path));
        if kind == Kind::Host {
            inputs.add_each("the host's toolchain", lock.host.iter().map(|it| &it.fingerprint));
            return Ok(Pins { inputs, versions: None });
        }
        // A change to one of these resolves the lock again, which the user may not have done yet.
        inputs
            .add("the suite", &asked.suite)
            .add_each("the toolchain", asked.toolchain_packages())
            .add_each("the repositories", repository::digests(&asked.repositories)?.values())
            .add_each("the ROCm tarball", asked.rocm.iter().map(|it| &it.sha256));
        let mut names = BTreeSet::from_iter(lock.bootstrap.iter().chain(&lock.base));
        for package in packages {
            match lock.layers.get(*package) {
                Some(layer) => names.extend(layer),
                None => _ = inputs.add(format!("`{package}`, which is not pinned"), ""),
            }
        }
        for name in names {
            inputs.add(name, &lock.packages[name].sha256);
            versions.insert(name.clone(), lock.packages[name].version.clone());
        }
        Ok(Pins { inputs, versions: lock.has_packages().then_some(versions) })
    }

    /// A few words for each difference.
    pub fn changes_since(&self, earlier: &Pins) -> Vec<String> {
        match (&earlier.versions, &self.versions) {
            (None, Some(_)) => return vec!["stack.lock pins it for the first time".into()],
            (Some(_), None) => return vec!["stack.lock no longer pins it".into()],
            _ => {}
        }
        let describe = |name: &str| {
            let [before, now] = [earlier, self].map(|it| it.versions.as_ref()?.get(name).cloned());
            match before == now {
                true => name.into(),
                false => PinChange { package: name.into(), before, now }.to_string(),
            }
        };
        self.inputs.changed_since(&earlier.inputs).into_iter().map(describe).collect()
    }
}
