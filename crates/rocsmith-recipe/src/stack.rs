//! `stack.toml` and the components beside it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_target::Request;
use serde::Deserialize;
use toml::{Spanned, Value};

use crate::component::check_name;
use crate::document::{Document, debian_name};
use crate::graph::{self, Components};
use crate::{Component, DependencyNames, LintReasons, Located};

const FORMAT: u32 = 1;
const STACK_FILE: &str = "stack.toml";

#[derive(Debug, Clone)]
pub struct Stack {
    /// The absolute folder of `stack.toml`.
    pub dir: PathBuf,
    pub name: String,
    /// `Name <address>`.
    pub maintainer: String,
    pub gpus: Option<Located<Request>>,
    pub environment: EnvironmentSettings,
    pub dependency_names: DependencyNames,
    /// For every component.
    pub lint: LintReasons,
    patches: PathBuf,
    default_components: Option<Vec<String>>,
    components: Components,
}

#[derive(Debug, Clone)]
pub struct EnvironmentSettings {
    pub suite: String,
    pub mirror: Option<String>,
    /// Keeps what the mirror has dropped. `{date}` in it stands for the lock's date.
    pub snapshot_mirror: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct RawStack {
    #[serde(rename = "format")]
    _format: Option<u32>,
    name: Spanned<String>,
    maintainer: Spanned<String>,
    gpus: Option<Spanned<Value>>,
    patches: Option<Spanned<String>>,
    default_components: Option<Vec<Spanned<String>>>,
    #[serde(default)]
    environment: RawEnvironment,
    #[serde(default)]
    lint: LintReasons,
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct RawEnvironment {
    suite: Option<Spanned<String>>,
    mirror: Option<String>,
    snapshot_mirror: Option<String>,
}

impl Stack {
    /// The nearest folder from `start` upward that holds a stack, itself or in `packaging/`.
    pub fn find(start: &Path) -> Result<PathBuf> {
        start
            .ancestors()
            .flat_map(|dir| [dir.to_path_buf(), dir.join("packaging")])
            .find(|dir| dir.join(STACK_FILE).is_file())
            .ok_or_else(|| {
                Error::bad_input(format!(
                    "there is no {STACK_FILE} in {} or above it",
                    start.display()
                ))
                .help("run this inside a stack, or name its folder with `--stack DIR`")
            })
    }

    pub fn load(dir: &Path) -> Result<Stack> {
        let file = if dir.ends_with(STACK_FILE) { dir.into() } else { dir.join(STACK_FILE) };
        let file = file.canonicalize().map_err(|cause| {
            Error::bad_input(format!("cannot open {}: {cause}", file.display()))
                .help(format!("`--stack` takes the folder that holds {STACK_FILE}"))
        })?;
        let document = Document::read(&file)?;
        document.check_format(FORMAT)?;
        let raw: RawStack = document.parse()?;
        let dir = document.folder().to_path_buf();
        let patches = dir.join(raw.patches.as_ref().map_or("patches", |folder| folder.get_ref()));
        if let Some(named) = raw.patches.as_ref().filter(|_| !patches.is_dir()) {
            let message = format!("there is no folder {}", patches.display());
            return Err(document.error(named, message).help("create it, or remove `patches`"));
        }
        let components = read_components(&dir.join("components"), &patches)?;
        graph::check(&components)?;
        let existing = |name: &str| match components.contains_key(name) {
            true => Ok(name.to_string()),
            false => Err(graph::unknown_component(&components, name)),
        };
        let default_components = raw.default_components.map(|names| {
            names.iter().map(|name| document.convert(name, existing)).collect::<Result<_>>()
        });
        let suite = raw.environment.suite.map(|suite| document.convert(&suite, debian_name));
        Ok(Stack {
            name: document
                .convert(&raw.name, |name| check_name(name.trim()).map(|()| name.trim().into()))?,
            maintainer: maintainer(&document, &raw.maintainer)?,
            gpus: raw.gpus.map(|gpus| document.gpus(&gpus)).transpose()?,
            environment: EnvironmentSettings {
                suite: suite.transpose()?.unwrap_or_else(|| "sid".into()),
                mirror: raw.environment.mirror,
                snapshot_mirror: raw.environment.snapshot_mirror,
            },
            dependency_names: DependencyNames::load(&dir)?,
            lint: raw.lint,
            default_components: default_components.transpose()?,
            patches,
            components,
            dir,
        })
    }

    pub fn lock_path(&self) -> PathBuf {
        self.dir.join("stack.lock")
    }

    /// Patch queues that no component takes, which may be under a mistyped name.
    pub fn stray_series(&self) -> Vec<PathBuf> {
        let folders = std::fs::read_dir(&self.patches).into_iter().flatten().flatten();
        let strays = folders
            .filter(|folder| !self.components.contains_key(&*folder.file_name().to_string_lossy()));
        strays.map(|folder| folder.path().join("series")).filter(|series| series.exists()).collect()
    }

    pub fn components(&self) -> impl Iterator<Item = &Component> {
        self.components.values()
    }

    pub fn component(&self, name: &str) -> Result<&Component> {
        self.components.get(name).ok_or_else(|| graph::unknown_component(&self.components, name))
    }

    /// The Debian packages that a component is built with, beyond the base root: those of its
    /// build system, its own, and those of its dependencies.
    pub fn packages_for<'a>(&'a self, component: &'a Component) -> Result<Vec<&'a str>> {
        let members = graph::walk(&self.components, [component])?;
        let asked = members.iter().flat_map(|member| &member.build.packages);
        let mut packages: BTreeSet<&str> = asked.map(|name| name.as_str()).collect();
        packages.extend(component.build.system.packages());
        Ok(packages.into_iter().collect())
    }

    /// The named components, or else the default ones, with all that they need, in build order.
    pub fn select(&self, names: &[String]) -> Result<Vec<&Component>> {
        let names = if names.is_empty() {
            self.default_components.as_deref().unwrap_or_default()
        } else {
            names
        };
        if names.is_empty() {
            return graph::walk(&self.components, self.components());
        }
        let roots: Vec<_> = names.iter().map(|name| self.component(name)).collect::<Result<_>>()?;
        graph::walk(&self.components, roots)
    }
}

fn read_components(folder: &Path, patches: &Path) -> Result<Components> {
    let mut files: Vec<PathBuf> = match folder.is_dir() {
        true => fs_err::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?,
        false => Vec::new(),
    };
    // Editors and macOS leave hidden files beside the real ones.
    files.retain(|file| {
        file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
            && !file.file_name().unwrap_or_default().to_string_lossy().starts_with('.')
    });
    files.sort();
    if files.is_empty() {
        return Err(Error::bad_input(format!("{} holds no component", folder.display()))
            .help("describe each one in a file `components/NAME.toml`"));
    }
    let mut components = Components::new();
    let mut by_package_name = BTreeMap::new();
    for file in files {
        let component = Component::read(&file, patches)?;
        let package_name = component.name.to_lowercase().replace(['_', '.'], "-");
        if let Some(other) = by_package_name.insert(package_name, file.clone()) {
            let (first, second) = (other.display(), file.display());
            let message = format!("{first} and {second} would give packages of the same name");
            return Err(Error::bad_input(message).help("rename one of them"));
        }
        components.insert(component.name.clone(), component);
    }
    Ok(components)
}

fn maintainer(document: &Document, text: &Spanned<String>) -> Result<String> {
    let line = document.line(text, "maintainer")?;
    match line.strip_suffix('>').and_then(|start| start.rsplit_once('<')) {
        Some((name, address)) if !name.trim().is_empty() && address.contains('@') => Ok(line),
        _ => Err(document
            .error(text, "a maintainer needs a name and an e-mail address")
            .help("write `Demo Packagers <packagers@example.org>`")),
    }
}
