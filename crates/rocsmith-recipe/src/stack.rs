//! `stack.toml` and the components beside it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result, StoredFormat, did_you_mean};
use rocsmith_target::Request;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::component::{Surroundings, check_name};
use crate::document::{Document, portable_path};
use crate::environment::RawEnvironment;
use crate::graph::{self, Components};
use crate::setup::{RawVariant, Variants};
use crate::source::RawSource;
use crate::written::{Loose, Spanned, Texts};
use crate::{Component, DependencyNames, EnvironmentSettings, LintReasons, Located, Setup};
use crate::{Platform, shape, source_tree, subproject};

/// Of `stack.toml` and the files that people write beside it.
pub(crate) const FORMAT: StoredFormat = StoredFormat::of_rocsmith(1);
const TOP_KEYS: [&str; 5] = ["name", "maintainer", "gpus", "default-components", "patches"];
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
    groups: BTreeMap<String, Vec<String>>,
    components: Components,
    /// Those that are built inside another's tree, before that was added.
    subprojects: Components,
    /// For a cross build: the same stack, for the machine that builds.
    native: Option<Box<Stack>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct RawStack {
    /// The stack's name, which the Gentoo overlay takes.
    name: Spanned<String>,
    /// `Name <address>`, for every package.
    #[schemars(pattern(r"\S\s*<[^<]*@[^<]*>\s*$"))]
    maintainer: Spanned<String>,
    /// The GPUs to build for, unless `--gpu` or a variable names others. See docs/gpu-targets.md.
    gpus: Option<Loose<shape::Gpus>>,
    /// The components or groups that a verb takes without names. Default: all.
    default_components: Option<Texts>,
    /// Names for sets of components: `math = ["rocblas", "rocfft"]`.
    #[serde(default)]
    groups: BTreeMap<Spanned<String>, Texts>,
    /// The folder of the patch queues. Default: `patches`. See docs/patches.md.
    patches: Option<Spanned<String>>,
    /// The format of this file and of those beside it. Default: 1. See docs/formats.md.
    #[serde(rename = "format")]
    #[schemars(range(min = 1, max = FORMAT.newest))]
    _format: Option<u32>,
    /// The suite, mirrors, further repositories and the ROCm to use.
    /// See docs/environment.md#other-suites-and-other-rocms.
    #[serde(default)]
    environment: RawEnvironment,
    /// Sources that several components share. See docs/sources.md#monorepos.
    #[serde(default)]
    #[schemars(with = "BTreeMap<String, shape::SharedSource>")]
    sources: BTreeMap<String, Spanned<RawSource>>,
    /// Variants of your own, and changes to the built-in ones. See docs/builds.md#variants.
    #[serde(default)]
    variants: BTreeMap<Spanned<String>, RawVariant>,
    /// Reasons for accepting a linter's findings in any component. See docs/publishing.md#linting.
    #[serde(default)]
    lint: LintReasons,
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
        Stack::load_with(dir, &Setup::default())
    }

    pub fn load_with(dir: &Path, setup: &Setup) -> Result<Stack> {
        let file = if dir.ends_with(STACK_FILE) { dir.into() } else { dir.join(STACK_FILE) };
        let real = file.metadata().and_then(|_| rocsmith_os::path::canonicalize(&file));
        let file = real.map_err(|cause| {
            Error::bad_input(format!("cannot open {}: {cause}", file.display()))
                .help(format!("`--stack` takes the folder that holds {STACK_FILE}"))
        })?;
        let document = Document::read(&file)?;
        let raw: RawStack = document.parse_as(FORMAT, &TOP_KEYS)?;
        let dir = document.folder().to_path_buf();
        let patches =
            dir.join(document.optional(&raw.patches, portable_path)?.unwrap_or("patches".into()));
        if let Some(named) = raw.patches.as_ref().filter(|_| !patches.is_dir()) {
            let message = format!("there is no folder {}", patches.display());
            return Err(document.error(named, message).help("create it, or remove `patches`"));
        }
        let shared = |(name, table): (&String, _)| {
            Ok((name.clone(), source_tree::shared(&document, table)?))
        };
        let sources = &raw.sources.iter().map(shared).collect::<Result<_>>()?;
        let variants = &Variants::read(&document, &raw.variants)?;
        variants.get(setup.variant_name())?;
        let around = Surroundings { patches: &patches, sources, variants, setup };
        let mut components = read_components(&dir.join("components"), &around)?;
        if let Some(name) = setup.working_copies.keys().find(|it| !components.contains_key(*it)) {
            return Err(graph::unknown_component(&components, name).prefixed("--source"));
        }
        let subprojects = subproject::nest_all(&mut components)?;
        graph::check(&components)?;
        let mut native = None;
        if setup.platform.is_foreign() {
            components.values_mut().for_each(Component::separate_tools);
            let setup = Setup { platform: Platform::default(), ..setup.clone() };
            native = Some(Box::new(Stack::load_with(&dir, &setup)?));
        }
        let groups = read_groups(&document, &raw.groups, &components)?;
        let existing = |name: &str| match components.contains_key(name) || groups.contains_key(name)
        {
            true => Ok(name.to_string()),
            false => Err(graph::unknown_component(&components, name)),
        };
        let default_components = raw.default_components.map(|names| {
            names.iter().map(|name| document.convert(name, existing)).collect::<Result<_>>()
        });
        Ok(Stack {
            name: document
                .convert(&raw.name, |name| check_name(name.trim()).map(|()| name.trim().into()))?,
            maintainer: maintainer(&document, &raw.maintainer)?,
            gpus: raw.gpus.map(|gpus| document.gpus(&gpus)).transpose()?,
            environment: raw.environment.read(&document)?,
            dependency_names: DependencyNames::load(&dir)?,
            lint: raw.lint,
            default_components: default_components.transpose()?,
            patches,
            groups,
            components,
            subprojects,
            native,
            dir,
        })
    }

    /// The stack as it is built for this machine.
    pub fn native(&self) -> &Stack {
        self.native.as_deref().unwrap_or(self)
    }

    /// The native components that a cross build of `component` runs, in build order.
    pub fn native_tools_of(&self, component: &Component) -> Result<Vec<&Component>> {
        let names = component.native_tools.iter().map(String::as_str).collect();
        graph::with_run_time_needs(&self.native().components, names)
    }

    pub fn file(&self) -> PathBuf {
        self.dir.join(STACK_FILE)
    }

    pub fn patch_folder(&self, component: &str) -> PathBuf {
        self.patches.join(component)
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

    /// With its own source and patches alone, even if it is built inside another's tree.
    pub fn component_as_written(&self, name: &str) -> Result<&Component> {
        self.subprojects.get(name).map_or_else(|| self.component(name), Ok)
    }

    /// The components whose files its build sees, in build order.
    pub fn visible_to<'a>(&'a self, component: &'a Component) -> Result<Vec<&'a Component>> {
        graph::visible(&self.components, component)
    }

    /// The Debian packages that a component is built with, beyond the base root: those of its
    /// build system, its own, and those of its dependencies.
    pub fn packages_for<'a>(&'a self, component: &'a Component) -> Result<Vec<&'a str>> {
        let seen = [self.visible_to(component)?, self.native_tools_of(component)?];
        Ok(component.packages_beside(seen.into_iter().flatten()))
    }

    /// The components that `names` stand for: groups are opened, and no names mean the default.
    pub fn named(&self, names: &[String]) -> Result<Vec<&Component>> {
        if self.components.is_empty() {
            let folder = self.dir.join("components");
            return Err(Error::bad_input(format!("{} holds no component", folder.display()))
                .help("describe each one in a file `components/NAME.toml`, as `new` does"));
        }
        let names = match names {
            [] => self.default_components.as_deref().unwrap_or_default(),
            names => names,
        };
        if names.is_empty() {
            return Ok(self.components().collect());
        }
        let members =
            |name| self.groups.get(name).map_or(std::slice::from_ref(name), Vec::as_slice);
        let known = || self.components.keys().chain(self.groups.keys()).map(String::as_str);
        let find = |name: &String| {
            self.component(name).map_err(|error| error.help(did_you_mean(name, known())))
        };
        names.iter().flat_map(members).map(find).collect()
    }

    /// Like [`Self::named`], and every component that needs one of those.
    pub fn named_with_dependents(&self, names: &[String]) -> Result<Vec<&Component>> {
        let named = self.named(names)?.into_iter().map(|it| it.name.as_str()).collect();
        let names = graph::with_dependents(&self.native().components, named)?;
        Ok(names.into_iter().map(|name| &self.components[name]).collect())
    }

    /// The named components, or else the default ones, with all that they need, in build order.
    pub fn select(&self, names: &[String]) -> Result<Vec<&Component>> {
        graph::walk(&self.components, self.named(names)?)
    }
}

fn read_groups(
    document: &Document,
    raw: &BTreeMap<Spanned<String>, Texts>,
    components: &Components,
) -> Result<BTreeMap<String, Vec<String>>> {
    let member = |name: &str| match components.contains_key(name) {
        true => Ok(name.to_string()),
        false => Err(graph::unknown_component(components, name)),
    };
    let group = |(name, members): (&Spanned<String>, &Texts)| {
        document.convert(name, check_name)?;
        if components.contains_key(name.get_ref()) || members.is_empty() {
            return Err(document
                .error(name, "a group needs members, and a name that no component has")
                .help("write `math = [\"rocblas\", \"rocfft\"]`"));
        }
        let members = members.iter().map(|name| document.convert(name, member));
        Ok((name.get_ref().clone(), members.collect::<Result<_>>()?))
    };
    raw.iter().map(group).collect()
}

fn read_components(folder: &Path, around: &Surroundings<'_>) -> Result<Components> {
    let mut files: Vec<PathBuf> = match folder.is_dir() {
        true => fs_err::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?,
        false => Vec::new(),
    };
    if let Some(file) = files.iter().find(|file| is_misnamed(file)) {
        return Err(Error::bad_input(format!("{} would not be read", file.display()))
            .help("remove the `.txt` that an editor has added to its name"));
    }
    // Editors and macOS leave hidden files beside the real ones.
    files.retain(|file| {
        file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
            && !file.file_name().unwrap_or_default().to_string_lossy().starts_with('.')
    });
    files.sort();
    let mut components = Components::new();
    let mut by_package_name = BTreeMap::new();
    for file in files {
        let component = Component::read(&file, around)?;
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

/// Notepad adds an ending, and Windows hides it.
fn is_misnamed(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.ends_with(".toml.txt") && !name.starts_with('.') && !file.with_extension("").exists()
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
