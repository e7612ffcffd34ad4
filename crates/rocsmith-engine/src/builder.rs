//! Carries out a plan. Components whose dependencies are done build side by side.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use rocsmith_cc::{Budget, Counts};
use rocsmith_diagnostic::{Context, Reporter, Result};
use rocsmith_environment::Environment;
use rocsmith_recipe::{BuildSystem, Layout};
use rocsmith_store::{Area, Inputs, Key, Store, tree, write_atomically};
use rocsmith_toolchain::Step;

use crate::jobs::Jobs;
use crate::launcher::short_lived_folder;
use crate::plan::last_inputs_path;
use crate::site::Site;
use crate::system::{cargo, cmake, python, vendor};
use crate::{Output, Plan, Planned, State, dependencies, install, source};

pub struct Builder<'a> {
    pub environment: &'a Environment<'a>,
    pub store: &'a Store,
    /// Each step writes its log below this.
    pub logs: &'a Path,
    pub jobs: usize,
    /// In bytes, for all compilers together. `None`: what the machine has.
    pub memory: Option<u64>,
    pub reporter: &'a dyn Reporter,
}

/// A built component in the cache.
#[derive(Clone)]
pub struct Product {
    entry: PathBuf,
    /// What its compiles cost in this run.
    pub passes: Counts,
}

impl Product {
    /// The files as they are installed: `usr/…`.
    pub fn tree(&self, layout: Layout) -> PathBuf {
        self.entry.join(layout.name())
    }

    pub fn licenses(&self) -> PathBuf {
        self.entry.join("licenses")
    }
}

/// What all builds of a run have in common.
pub(crate) struct Shared {
    pub(crate) jobs: Jobs,
    pub(crate) budget: Arc<Budget>,
    pub(crate) timestamp: u64,
}

impl Builder<'_> {
    /// Builds what the cache lacks, and copies each tree to the output's `stage`.
    /// After a failure nothing new starts, and what is running is finished and kept.
    pub fn build<'p>(
        &self,
        plan: &Plan<'p>,
        output: &Output,
    ) -> Result<BTreeMap<&'p str, Product>> {
        for planned in plan.steps.iter().filter(|planned| planned.state != State::Cached) {
            self.environment.compiler()?.check_supports(&planned.task.gpus)?;
        }
        let folder = short_lived_folder()?;
        let shared = &Shared {
            jobs: Jobs::create(folder.path(), self.jobs)?,
            budget: Arc::new(Budget::new(self.jobs, self.memory)),
            timestamp: plan.timestamp(),
        };
        let mut products: BTreeMap<&str, Product> = BTreeMap::new();
        let (mut waiting, mut running, mut failure) = (Vec::from_iter(&plan.steps), 0, None);
        let (sender, results) = mpsc::channel();
        std::thread::scope(|scope| {
            loop {
                let dependencies = |planned: &Planned<'_>| -> Option<Vec<Product>> {
                    planned
                        .task
                        .dependencies
                        .iter()
                        .map(|needed| products.get(needed.name.as_str()).cloned())
                        .collect()
                };
                while running < self.jobs
                    && let Some((index, needed)) = waiting
                        .iter()
                        .enumerate()
                        .find_map(|(index, planned)| Some((index, dependencies(planned)?)))
                {
                    let (planned, sender) = (waiting.remove(index), sender.clone());
                    running += 1;
                    scope.spawn(move || {
                        let provide = std::panic::AssertUnwindSafe(|| {
                            self.provide(planned, shared, &needed, output)
                        });
                        sender
                            .send((planned.task.component, std::panic::catch_unwind(provide)))
                            .is_ok()
                    });
                }
                shared.budget.set_builds(running);
                let Some((component, result)) =
                    (running > 0).then(|| results.recv().ok()).flatten()
                else {
                    break;
                };
                running -= 1;
                match result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
                    Ok(product) => products.extend([(component.name.as_str(), product)]),
                    Err(error) if failure.is_some() => {
                        self.reporter.warn(&format!("this failed too: {error}"))
                    }
                    Err(error) => {
                        waiting.clear();
                        failure = Some(error);
                    }
                }
            }
        });
        failure.map_or(Ok(products), Err)
    }

    fn provide(
        &self,
        planned: &Planned<'_>,
        shared: &Shared,
        dependencies: &[Product],
        output: &Output,
    ) -> Result<Product> {
        let component = planned.task.component;
        let title = format!("{} {} for {}", component.name, component.version, planned.task.gpus);
        let title = component.build.variant.iter().fold(title, |it, name| format!("{it} ({name})"));
        let (mut passes, mut is_built) = (Counts::default(), false);
        let entry = self.store.find_or_make(Area::Components, &planned.key, |entry| {
            is_built = true;
            if let State::Build { reason } = &planned.state {
                self.reporter.note(&format!("{title}: building, because {reason}"));
            }
            let product = Product { entry: entry.into(), passes: Counts::default() };
            passes = self.make(planned, shared, dependencies, &product)?;
            Ok(())
        })?;
        if self.store.came_from_remote(Area::Components, &planned.key) {
            self.reporter.note(&format!("{title}: from the remote cache"));
        } else if !is_built {
            self.reporter.note(&format!("{title}: cached"));
        }
        let inputs = serde_json::to_vec(&planned.inputs).context("recording the inputs")?;
        write_atomically(&last_inputs_path(self.store, &planned.identity), inputs)?;
        let product = Product { entry, passes };
        if planned.task.is_chosen {
            let installed = product.tree(self.environment.layout());
            tree::mirror(&installed, &output.stage(&component.name))?;
        }
        Ok(product)
    }

    fn make(
        &self,
        planned: &Planned<'_>,
        shared: &Shared,
        dependencies: &[Product],
        product: &Product,
    ) -> Result<Counts> {
        let name = self.work_name(planned)?;
        let _guard = self.store.lock(Area::Work, &name)?;
        let work = self.store.path(Area::Work, &name);
        fs_err::create_dir_all(&work)?;
        let _token = shared.jobs.wait_for_one()?;

        let scratch = self.store.scratch()?;
        let prepared = scratch.path().join("source");
        planned.task.sources.prepare(self, &prepared)?;
        source::copy_licenses(planned.task.component, &prepared, &product.licenses())?;

        let mut site = Site::new(self, shared, planned, &work)?;
        let staged = dependencies::stage(&mut site, dependencies, self.environment.layout())?;
        let mut answers = String::new();
        let built = planned.task.layouts.iter().try_for_each(|&layout| {
            site.turn_to(layout);
            self.make_layout(&mut site, &prepared, &mut answers)?;
            install::finish(&site, staged.as_ref(), product)
        });
        let passes = site.close_journal()?;
        built.map(|()| passes)
    }

    /// Builds as much as the site's present layout calls for, and installs it.
    /// `answers` carries those of CMake's probes from the first layout to the others.
    fn make_layout(
        &self,
        site: &mut Site<'_>,
        prepared: &Path,
        answers: &mut String,
    ) -> Result<()> {
        let task = site.task;
        let (component, is_first) = (task.component, site.layout == task.layouts[0]);
        if is_first || component.is_built_per_layout() {
            if !is_first {
                tree::remove(prepared)?;
                task.sources.prepare(self, prepared)?;
            }
            source::adapt(site, prepared)?;
            let crates =
                component.build.is_cargo().then(|| vendor::fetch(self, component, prepared));
            let crates = crates.transpose()?.unwrap_or_default();
            if matches!(component.build.system, BuildSystem::Script) {
                tree::empty(&site.source.outside)?;
            }
            source::sync(prepared, &site.source.outside)?;
            match &component.build.system {
                BuildSystem::Cmake(recipe) if is_first => *answers = cmake::build(site, recipe)?,
                BuildSystem::Cargo(recipe) => cargo::build(site, recipe, &crates)?,
                BuildSystem::Python => python::build(site)?,
                BuildSystem::Cmake(_) | BuildSystem::Script => {}
            }
        }
        fs_err::create_dir_all(site.destination().outside)?;
        match &component.build.system {
            BuildSystem::Cmake(recipe) => cmake::install(site, recipe, answers)?,
            BuildSystem::Python => python::install(site)?,
            BuildSystem::Cargo(_) | BuildSystem::Script => {}
        }
        if site.starts_afresh() {
            site.run_commands()?;
        }
        site.run_install_commands()
    }

    /// The crates of one workspace share a build folder, and so their compiled dependencies.
    fn work_name(&self, planned: &Planned<'_>) -> Result<Key> {
        let task = &planned.task;
        let (source, build) = (&task.component.source, &task.component.build);
        if !build.is_cargo() {
            return Ok(planned.identity.clone());
        }
        Ok(Inputs::default()
            .add("workspace", format!("{}{}", source.value, source.subdir.display()))
            .add("environment", self.environment.key(&task.packages)?)
            .add_each("variant", &build.variant)
            .key())
    }

    /// Does `work` as the step `COMPONENT: NAME`, logged in `logs/COMPONENT/NAME.log`.
    pub(crate) fn step<T>(
        &self,
        component: &str,
        name: &str,
        work: impl FnOnce(&Step<'_>) -> Result<T>,
    ) -> Result<T> {
        let log = Path::new(component).join(format!("{}.log", name.replace(' ', "-")));
        Step::perform(self.reporter, &format!("{component}: {name}"), self.logs.join(log), work)
    }
}
