//! `stack.lock`: the environment's packages, by version and hash. It holds no address.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rocsmith_diagnostic::{Context, Error, Result};
use serde::{Deserialize, Serialize};

use crate::document::{Document, debian_name, inner_path};
use crate::source::digest;

const HEADER: &str =
    "# Written by rocsmith. Commit it; delete it to take the archive's current packages.\n";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    pub format: u32,
    pub suite: String,
    pub architecture: String,
    /// When the archive held these packages, as snapshot mirrors spell it: `20261224T081500Z`.
    pub date: String,
    /// What mmdebstrap installs: just enough to install the rest.
    pub bootstrap: BTreeSet<String>,
    /// What the base root holds beyond that.
    pub base: BTreeSet<String>,
    /// For each further package that something asks for, what it adds to the base root.
    pub layers: BTreeMap<String, BTreeSet<String>>,
    pub packages: BTreeMap<String, LockedPackage>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LockedPackage {
    pub version: String,
    /// The path below any mirror of the archive.
    pub file: String,
    pub sha256: String,
}

impl Lock {
    pub const FORMAT: u32 = 1;

    /// `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Lock>> {
        if !path.exists() {
            return Ok(None);
        }
        let document = Document::read(path)?;
        let damaged = |error: Error| error.help("restore the lock, or delete it to resolve again");
        document.check_format(Self::FORMAT)?;
        let lock: Lock = document.parse().map_err(damaged)?;
        lock.check().context(path.display()).map_err(damaged)?;
        Ok(Some(lock))
    }

    fn check(&self) -> Result<()> {
        let mut named =
            self.bootstrap.iter().chain(&self.base).chain(self.layers.values().flatten());
        if let Some(name) = named.find(|name| !self.packages.contains_key(*name)) {
            return Err(Error::bad_input(format!("`{name}` is listed, but not pinned")));
        }
        for (name, package) in &self.packages {
            debian_name(name)?;
            digest(&package.sha256, &[64], "").context(name)?;
            inner_path(&package.file).context(name)?;
        }
        Ok(())
    }

    pub fn to_toml(&self) -> Result<String> {
        Ok(format!("{HEADER}{}", toml::to_string_pretty(self).context("writing the lock")?))
    }
}
