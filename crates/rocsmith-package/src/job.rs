//! What a format's module is given, and what it hands back.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::Result;
use rocsmith_recipe::{Component, Role, Stack};
use rocsmith_store::write_atomically;
use rocsmith_target::TargetList;
use serde::{Deserialize, Serialize};

use crate::crates::Crates;
use crate::model::{Model, Package, Part, Requirement};
use crate::{Built, BuiltOn, Choices};

/// One component to be written in one format. It is plain data: tools come separately.
pub(crate) struct Job<'a> {
    pub stack: &'a Stack,
    pub built: &'a Built<'a>,
    pub model: &'a Model<'a>,
    /// The components that its recipe names.
    pub requirements: Vec<Requirement<'a>>,
    /// Those, and all that they depend on in turn, the latest first.
    pub foundations: Vec<&'a Model<'a>>,
    pub crates: Crates,
    pub choices: Choices,
    pub built_on: &'a BuiltOn,
    pub epoch: u64,
    /// The model's, and those that the format adds.
    pub warnings: RefCell<Vec<String>>,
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

    /// `Name <address>`.
    pub fn maintainer(&self) -> &'a str {
        &self.stack.maintainer
    }

    pub fn warn(&self, text: String) {
        self.warnings.borrow_mut().push(text);
    }

    /// The foundations that it needs once it is built, directly or not.
    pub fn run_time_foundations(&self) -> Vec<&'a Model<'a>> {
        let mut needed: Vec<&Model> = Vec::new();
        // Each comes before all that it depends on.
        for &model in &self.foundations {
            let needs_it = |user: &&Model| {
                user.component
                    .depends
                    .iter()
                    .any(|on| !on.is_tool && on.name == model.component.name)
            };
            if needed.iter().chain([&self.model]).any(needs_it) {
                needed.push(model);
            }
        }
        needed
    }

    /// The packages of other components that `package` needs.
    pub fn needs_of(
        &self,
        package: &Package,
    ) -> impl Iterator<Item = (&Requirement<'a>, &'a Package)> {
        let role = package.role();
        let requirements = self.requirements.iter().filter(|needed| !needed.is_tool);
        requirements.filter_map(move |needed| Some((needed, needed.on.package_serving(role?)?)))
    }

    /// The packages of other components that building this one takes.
    pub fn build_needs(&self) -> impl Iterator<Item = (&Requirement<'a>, &'a Package)> {
        self.requirements.iter().filter_map(|needed| {
            // Each of these brings those after it.
            let roles = [Role::Development, Role::Tools, Role::Runtime].map(Part::Files);
            Some((needed, roles.into_iter().find_map(|part| needed.on.part(part))?))
        })
    }

    /// The component's licence and those of the crates in it, as one SPDX expression.
    pub fn combined_license(&self) -> String {
        let own = &self.component().license;
        let terms = [vec![own.clone()], self.crates.licenses_beside(own)].concat();
        let group = |term: &String| match terms.len() > 1 && term.contains(" OR ") {
            true => format!("({term})"),
            false => term.clone(),
        };
        Vec::from_iter(terms.iter().map(group)).join(" AND ")
    }

    /// The leading numbers of HIP's version. The first is in its runtime's SONAME.
    pub fn hip_release(&self, numbers: usize) -> String {
        self.built_on.hip_version.split('.').take(numbers).collect::<Vec<_>>().join(".")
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
