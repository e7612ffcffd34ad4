//! What a format's module is given, and what it hands back.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::Result;
use rocsmith_recipe::{Component, Version};
use rocsmith_store::write_atomically;
use rocsmith_target::TargetList;
use serde::{Deserialize, Serialize};

use crate::model::{Model, Package, Requirement};
use crate::{Built, BuiltOn};

/// One component to be written in one format. It is plain data: tools come separately.
pub(crate) struct Job<'a> {
    pub built: &'a Built<'a>,
    pub model: &'a Model<'a>,
    /// The components that its recipe names.
    pub requirements: Vec<Requirement<'a>>,
    /// Those, and all that they depend on in turn.
    pub foundations: Vec<&'a Model<'a>>,
    /// `Name <address>`.
    pub maintainer: &'a str,
    pub built_on: &'a BuiltOn,
    pub epoch: u64,
}

/// A file that a job has written.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Output {
    /// Relative to the format's folder.
    pub path: PathBuf,
    /// What its package manager calls it. `None` for a supporting file, such as a patch.
    pub package: Option<String>,
    pub gpus: TargetList,
}

impl Output {
    /// Writes a supporting file at `path` below `out`.
    pub fn write(out: &Path, path: &str, contents: impl AsRef<[u8]>) -> Result<Output> {
        write_atomically(&out.join(path), contents)?;
        Ok(Output::supporting(path))
    }

    pub fn supporting(path: impl Into<PathBuf>) -> Output {
        Output { path: path.into(), package: None, gpus: TargetList::default() }
    }
}

impl<'a> Job<'a> {
    pub fn component(&self) -> &'a Component {
        self.model.component
    }

    /// The packages of other components that `package` needs.
    pub fn needs_of(
        &self,
        package: &Package,
    ) -> impl Iterator<Item = (&Requirement<'a>, &'a Package)> {
        let role = package.role;
        let requirements = self.requirements.iter();
        requirements.filter_map(move |needed| Some((needed, needed.on.package_serving(role)?)))
    }

    /// The leading numbers of HIP's version. The first is in its runtime's SONAME.
    pub fn hip_release(&self, numbers: usize) -> String {
        self.built_on.hip_version.split('.').take(numbers).collect::<Vec<_>>().join(".")
    }
}

/// `separator` is what makes a distro sort a pre-release before its release.
pub(crate) fn spell_version(version: &Version, separator: char) -> String {
    let release = version.release();
    match version.pre_release() {
        None => release.into(),
        Some((stage, None)) => format!("{release}{separator}{}", stage.name()),
        Some((stage, Some(count))) => format!("{release}{separator}{}{count}", stage.name()),
    }
}

/// An address as the single word that every format wants.
pub(crate) fn url_word(url: &str) -> String {
    let encode = |c: char| match c.is_ascii_whitespace() || c.is_ascii_control() {
        true => format!("%{:02X}", u32::from(c)),
        false => c.into(),
    };
    url.chars().map(encode).collect()
}
