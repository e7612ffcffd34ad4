//! A kit holds the programs and sources that tests need and packages lack. It is built apart from
//! its component, so that testing never changes what is shipped.

use std::collections::{BTreeMap, BTreeSet};
use std::env::consts::{DLL_EXTENSION, DLL_SUFFIX};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rocsmith_diagnostic::{Context, Error, Result};
use rocsmith_os::IS_WINDOWS;
use rocsmith_recipe::{BuildSystem, CargoBuild, CmakeBuild, Component, Runner, Stack, Suite};
use rocsmith_store::{Area, Key, Store, tree};
use serde::{Deserialize, Serialize};

use super::{Bed, Job, Obstacle, Wanted};
use crate::builder::Shared;
use crate::install::check_no_link_to;
use crate::schedule::{Node, Outcome};
use crate::site::Site;
use crate::system::{cargo, cmake, python};
use crate::{Builder, Plan, Planned, Product, Sources, Task};

pub(crate) const SOURCE: &str = "source";
pub(super) const OBJECTS: &str = "objects";
const INDEX: &str = "kit.json";

/// It travels with the packages: add, and never change.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Kit {
    /// Where its two folders were while it was built.
    pub(super) built_in: PathBuf,
    /// What `{artifacts}` stands for. Like the paths below, it is relative to the kit.
    pub(super) artifacts: PathBuf,
    pub(super) programs: Vec<Program>,
}

/// One of cargo's test executables.
#[derive(Serialize, Deserialize)]
pub(super) struct Program {
    pub(super) name: String,
    pub(super) path: PathBuf,
    pub(super) dir: PathBuf,
}

impl Kit {
    /// It may come from anybody. A link at its top would be mounted into the sandbox, writable.
    pub(super) fn read(folder: &Path) -> Result<Kit> {
        for entry in fs_err::read_dir(folder)? {
            let entry = entry?;
            let (name, kind) = (entry.file_name(), entry.file_type()?);
            let is_known = match name.to_str() {
                Some(SOURCE | OBJECTS) => kind.is_dir(),
                Some(INDEX) => kind.is_file(),
                _ => false,
            };
            if !is_known {
                return Err(Error::failed(format!(
                    "{name:?} does not belong among the tests' files"
                ))
                .help("use them as `dist --with-tests` wrote them"));
            }
        }
        serde_json::from_slice(&fs_err::read(folder.join(INDEX))?)
            .context("reading the tests' index")
    }
}

/// Tests of one built component.
pub(crate) struct Order<'a> {
    pub(crate) builder: Builder<'a>,
    pub(crate) planned: &'a Planned<'a>,
    /// The component's task, for the GPUs that the tests are built for.
    pub(crate) task: &'a Task<'a>,
    /// Those of its dependencies, and then its own.
    pub(crate) products: Vec<Product>,
    pub(crate) wanted: Vec<Wanted>,
}

/// The Debian packages of the root that these tests are built and run in.
pub fn test_packages<'a>(task: &Task<'a>, wanted: &[Wanted]) -> Vec<&'a str> {
    let own = suites_among(task, wanted).flat_map(|suite| &suite.packages).map(|it| it.as_str());
    BTreeSet::from_iter(task.packages.iter().copied().chain(own)).into_iter().collect()
}

/// Identifies the sources of a crate's tests, which hold more than its build sees.
pub fn own_sources(component: &Component, stack: &Stack, store: &Store) -> Result<Option<Key>> {
    let has_more = component.build.is_cargo() && component.suites.iter().any(Suite::needs_source);
    has_more.then(|| Ok(Sources::read_with_tests(component, stack, store)?.key())).transpose()
}

fn suites_among<'a>(task: &Task<'a>, wanted: &[Wanted]) -> impl Iterator<Item = &'a Suite> {
    let component = task.component;
    let is_wanted = move |suite: &&Suite| {
        wanted
            .iter()
            .any(|it| it.subject.component == component.name && it.suite.name == suite.name)
    };
    component.suites.iter().filter(is_wanted)
}

impl Builder<'_> {
    /// Builds the programs that the `wanted` tests of a finished plan need.
    pub fn prepare_tests(
        &self,
        stack: &Stack,
        plan: &Plan<'_>,
        products: &BTreeMap<&str, Product>,
        wanted: &[Wanted],
    ) -> Result<Vec<Job>> {
        let mut orders = Vec::new();
        for planned in &plan.steps {
            let task = &planned.task;
            let members = task.dependencies.iter().chain([&task.component]);
            let own = wanted.iter().filter(|it| it.subject.component == task.component.name);
            orders.push(Order {
                products: members.map(|it| products[it.name.as_str()].clone()).collect(),
                wanted: own.cloned().collect(),
                builder: *self,
                planned,
                task,
            });
        }
        orders.retain(|order| !order.wanted.is_empty());
        self.require_sound(orders.iter().flat_map(|order| &order.products))?;
        prepare(stack, &self.share(plan.timestamp())?, &orders)
    }
}

pub(crate) fn prepare<'a>(
    stack: &Stack,
    shared: &Shared,
    orders: &[Order<'a>],
) -> Result<Vec<Job>> {
    let kits = Vec::from_iter(orders.iter().map(|order| order.plan_kit(stack)));
    let node = |(order, kit): (&Order<'_>, &Result<Option<Planned<'_>>>)| {
        let planned = kit.as_ref().ok().and_then(Option::as_ref).unwrap_or(order.planned);
        Ok(Node { needs: Vec::new(), folder: order.builder.work_name(planned)? })
    };
    let nodes = orders.iter().zip(&kits).map(node).collect::<Result<_>>()?;
    let outcomes = shared.schedule(nodes, true).run(|at, _| {
        let kit = kits[at].as_ref().map_err(Error::clone)?;
        kit.as_ref().map(|kit| orders[at].provide_kit(kit, shared)).transpose()
    });
    let mut jobs = Vec::new();
    for (order, outcome) in orders.iter().zip(outcomes) {
        let (kit, failure) = match outcome {
            Outcome::Done(kit) => (kit, None),
            Outcome::Failed(error) => (None, Some(error)),
            Outcome::Blocked(_) => (None, None),
        };
        let bed = Arc::new(order.bed(kit));
        for wanted in &order.wanted {
            let failure = failure.clone().filter(|_| wanted.suite.needs_source());
            let bed = failure.map_or(Ok(bed.clone()), |error| Err(Obstacle::Broken(error)));
            jobs.push(Job { wanted: wanted.clone(), bed });
        }
    }
    Ok(jobs)
}

impl<'a> Order<'a> {
    fn bed(&self, kit: Option<PathBuf>) -> Bed {
        let layout = self.task.own_layout(self.builder.environment);
        Bed {
            version: self.task.component.version.clone(),
            gpus: self.task.gpus.clone(),
            trees: self.products.iter().map(|product| product.tree(layout)).collect(),
            root_packages: test_packages(self.task, &self.wanted)
                .into_iter()
                .map(String::from)
                .collect(),
            origins: Vec::new(),
            layout,
            kit,
        }
    }

    fn compiled_suites(&self) -> impl Iterator<Item = &'a Suite> {
        suites_among(self.task, &self.wanted).filter(|suite| suite.needs_build())
    }

    /// CMake's. Empty: the default ones.
    fn targets(&self) -> Vec<String> {
        let defaults = |suite: &Suite| suite.targets.is_empty().then(|| "all".to_string());
        let targets =
            self.compiled_suites().flat_map(|it| it.targets.iter().cloned().chain(defaults(it)));
        BTreeSet::from_iter(targets).into_iter().collect()
    }

    fn plan_kit(&self, stack: &Stack) -> Result<Option<Planned<'a>>> {
        if !self.wanted.iter().any(|it| it.suite.needs_source()) {
            return Ok(None);
        }
        let (environment, component) = (self.builder.environment, self.task.component);
        let mut task = Task {
            packages: test_packages(self.task, &self.wanted),
            layouts: vec![self.task.own_layout(environment)],
            sources: Sources::read_with_tests(component, stack, self.builder.store)?,
            ..self.task.clone()
        };
        let mut options = BTreeMap::new();
        for (name, value) in self.compiled_suites().flat_map(|suite| &suite.options) {
            if options.insert(name.clone(), value.clone()).is_some_and(|other| other != *value) {
                let message = format!("two tests of `{}` set `{name}` differently", component.name);
                return Err(
                    Error::bad_input(message).help("they are built together: give both one value")
                );
            }
        }
        // With its type, an option has another name. CMake would take the later one.
        let bare = |name: &str| name.split(':').next().unwrap_or_default().to_string();
        task.options.retain(|name, _| !options.keys().any(|own| bare(own) == bare(name)));
        task.options.extend(options);
        let kinds =
            BTreeSet::from_iter(self.compiled_suites().map(|it| it.runner == Runner::Cargo));
        let root = environment.key(&task.packages)?;
        Ok(Some(self.planned.for_tests(task, &root, &format!("{kinds:?} {:?}", self.targets()))))
    }

    fn provide_kit(&self, planned: &Planned<'_>, shared: &Shared) -> Result<PathBuf> {
        let dependencies = &self.products[..self.products.len() - 1];
        self.builder.store.find_or_make(Area::Components, &planned.key, |entry| {
            let make = |site: &mut Site<'_>, prepared: &Path, _: &[_]| {
                self.make_kit(site, prepared, entry)
            };
            self.builder.on_site(planned, shared, dependencies, make).map(drop)
        })
    }

    fn make_kit(&self, site: &mut Site<'_>, prepared: &Path, entry: &Path) -> Result<()> {
        site.turn_to(site.layout);
        let crates = self.builder.lay_out_source(site, prepared)?;
        let built_in = site.source.inside.parent().unwrap_or(site.work).into();
        let mut kit = Kit { built_in, artifacts: SOURCE.into(), programs: Vec::new() };
        let mut objects = Vec::new();
        match &self.task.component.build.system {
            _ if self.compiled_suites().next().is_none() => {}
            BuildSystem::Cmake(recipe) => {
                cmake::build(site, &CmakeBuild { targets: self.targets(), ..recipe.clone() })?;
                kit.artifacts = OBJECTS.into();
                objects = worth_keeping(&site.objects.outside)?;
            }
            BuildSystem::Cargo(recipe) => {
                objects = self.build_crate(site, recipe, &crates, &mut kit)?
            }
            BuildSystem::Python => python::build(site)?,
            BuildSystem::Script => site.run_commands()?,
        }
        // Without the build's own copy of a library, a test can only load the installed one.
        let installed = self.installed_libraries()?;
        let sources = tree::list(&site.source.outside)?.into_keys().collect();
        for (name, paths) in [(SOURCE, sources), (OBJECTS, objects)] {
            fs_err::create_dir_all(entry.join(name))?;
            let is_own =
                |path: &&PathBuf| !path.file_name().is_some_and(|it| installed.contains(it));
            for path in paths.iter().filter(is_own) {
                let (from, to) = (site.work.join(name).join(path), entry.join(name).join(path));
                fs_err::create_dir_all(to.parent().unwrap_or(entry))?;
                let metadata = fs_err::symlink_metadata(&from)?;
                tree::copy_entry(&from, &to, &metadata)?;
                if metadata.is_file() {
                    // Nothing in the cache is setuid.
                    tree::set_mode(&to, tree::mode(&metadata) & 0o755)?;
                }
            }
        }
        Ok(fs_err::write(entry.join(INDEX), serde_json::to_vec(&kit).context("listing tests")?)?)
    }

    /// Returns the files to keep, relative to cargo's folder.
    fn build_crate(
        &self,
        site: &mut Site<'_>,
        recipe: &CargoBuild,
        crates: &Path,
        kit: &mut Kit,
    ) -> Result<Vec<PathBuf>> {
        let release = site.objects.outside.join("release");
        kit.artifacts = Path::new(OBJECTS).join("release");
        cargo::remove_earlier_artifacts(&site.objects.outside, "release")?;
        if self.compiled_suites().any(|suite| suite.runner != Runner::Cargo) {
            cargo::build(site, recipe, crates)?;
        }
        let mut artifacts = Vec::new();
        if self.compiled_suites().any(|suite| suite.runner == Runner::Cargo) {
            artifacts = cargo::build_tests(site, recipe, crates)?;
        }
        let mut files = BTreeSet::new();
        for artifact in
            artifacts.iter().filter(|it| it.manifest_path.starts_with(&site.source.inside))
        {
            let inner =
                |path: &Path| path.strip_prefix(&kit.built_in).unwrap_or(path).to_path_buf();
            let is_library =
                |path: &&PathBuf| path.extension().is_some_and(|it| it == DLL_EXTENSION);
            let kept = artifact.filenames.iter().filter(is_library).chain(&artifact.executable);
            files.extend(
                kept.filter_map(|it| it.strip_prefix(&site.objects.inside).ok()).map(PathBuf::from),
            );
            if let Some(path) = artifact.executable.as_ref().filter(|_| artifact.profile.test) {
                let is_binary = artifact.target.kind.iter().any(|kind| kind == "bin");
                let name =
                    format!("{}{}", if is_binary { "bin/" } else { "" }, artifact.target.name);
                let dir = inner(artifact.manifest_path.parent().unwrap_or(&site.source.inside));
                kit.programs.push(Program { name, path: inner(path), dir });
            }
        }
        kit.programs.sort_by(|a, b| a.name.cmp(&b.name));
        for entry in fs_err::read_dir(&release)? {
            let entry = entry?;
            if rocsmith_os::fs::is_program(&entry.path()) {
                files.insert(Path::new("release").join(entry.file_name()));
            }
        }
        for file in &files {
            check_no_link_to(site, site.objects.outside.join(file).parent().unwrap_or(site.work))?;
        }
        Ok(files.into_iter().collect())
    }

    fn installed_libraries(&self) -> Result<BTreeSet<OsString>> {
        let layout = self.task.own_layout(self.builder.environment);
        let libraries = if IS_WINDOWS { "bin".into() } else { layout.libdir() };
        let folder = format!(".{}/{libraries}", layout.prefix());
        let own = self.products.last().map(|product| product.tree(layout).join(folder));
        let entries = own.iter().flat_map(std::fs::read_dir).flatten();
        let mut names: BTreeSet<_> =
            entries.map(|it| Ok(it?.file_name())).collect::<Result<_>>()?;
        names.retain(|name| name.to_string_lossy().contains(DLL_SUFFIX));
        Ok(names)
    }
}

/// What a CMake build folder holds besides the means of building it again.
fn worth_keeping(objects: &Path) -> Result<Vec<PathBuf>> {
    let is_kept = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        !(name == "CMakeFiles" || name.contains(".ninja") || name.ends_with(".a"))
    };
    Ok(tree::list_where(objects, is_kept)?.into_keys().collect())
}
