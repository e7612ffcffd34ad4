//! What a source tree says of itself, whatever its build system.

use std::collections::BTreeMap;
use std::path::Path;

use rocsmith_diagnostic::Result;
use rocsmith_store::tree;

use crate::{cmake, license, manifests, text_of};

#[derive(Default)]
pub(crate) struct Survey {
    pub system: System,
    pub name: Option<String>,
    pub version: Option<String>,
    pub summary: Option<String>,
    pub homepage: Option<String>,
    pub license: Option<String>,
    pub options: Vec<ProjectOption>,
    /// What it looks for, by the name that it uses.
    pub wants: BTreeMap<String, Reach>,
    /// Folders of the project that could not be found, and so were not looked into.
    pub unread: Vec<String>,
    pub has_gpu_code: bool,
    /// Whether it sets its version through rocm-cmake, as the libraries of a ROCm release do.
    pub uses_rocm_cmake: bool,
    /// What cargo builds, and does not install.
    pub programs: Vec<String>,
}

#[derive(Default, Clone, Copy, PartialEq)]
pub(crate) enum System {
    Cmake,
    Cargo,
    Python,
    Configure,
    Make,
    #[default]
    Unknown,
}

/// Whether a build with the default options comes to some place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    Never,
    Perhaps,
    Always,
}

pub(crate) struct ProjectOption {
    pub name: String,
    pub help: String,
    pub default: String,
    /// It is on by default, and adds what packages do without.
    pub is_turned_off: bool,
}

impl Survey {
    pub(crate) fn of(root: &Path) -> Result<Survey> {
        let files = tree::list_where(root, |path| !path.ends_with(".git"))?.into_keys();
        let files = Vec::from_iter(files);
        let has = |name: &str| root.join(name).is_file();
        // These backends run CMake themselves.
        let wraps_cmake = text_of(&root.join("pyproject.toml")).contains("scikit");
        let mut survey = if has("CMakeLists.txt") && !wraps_cmake {
            cmake::survey(root, &files)
        } else if has("pyproject.toml") || has("setup.py") {
            manifests::python(root)
        } else if has("Cargo.toml") {
            manifests::cargo(root)
        } else {
            let known = [("configure", System::Configure), ("Makefile", System::Make)];
            let system = known.into_iter().find(|(file, _)| has(file)).unwrap_or_default().1;
            Survey { system, ..Survey::default() }
        };
        if survey.system != System::Cmake {
            let is_hip = |path: &std::path::PathBuf| path.extension().is_some_and(|it| it == "hip");
            survey.has_gpu_code = survey.system != System::Python && files.iter().any(is_hip);
        }
        let stated = survey.license.and_then(|text| rocsmith_recipe::parse_license(&text).ok());
        survey.license = stated.or_else(|| license::of(root, &files));
        survey.summary = survey.summary.or_else(|| first_sentence(root));
        Ok(survey)
    }
}

fn first_sentence(root: &Path) -> Option<String> {
    const LONGEST: usize = 80;
    let text = ["README.md", "README.rst", "README"].map(|name| text_of(&root.join(name))).concat();
    let is_prose = |paragraph: &&str| {
        paragraph.starts_with(char::is_alphabetic) && !paragraph.contains(['=', '[', '<'])
    };
    let text = text.replace('\r', "");
    let words =
        Vec::from_iter(text.split("\n\n").map(str::trim).find(is_prose)?.split_whitespace());
    let sentence = words.join(" ").split(". ").next()?.trim_end_matches('.').to_string();
    (sentence.len() <= LONGEST).then_some(sentence)
}
