//! Carries out a plan, one component after another.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Context, Reporter, Result};
use rocsmith_environment::Environment;
use rocsmith_recipe::{BuildSystem, Layout};
use rocsmith_store::{Area, Inputs, Key, Store, tree, write_atomically};
use rocsmith_toolchain::Step;

use crate::plan::last_inputs_path;
use crate::site::Site;
use crate::system::{cargo, cmake, vendor};
use crate::{Output, Plan, Planned, State, dependencies, install, source};

pub struct Builder<'a> {
    pub environment: &'a Environment<'a>,
    pub store: &'a Store,
    pub output: &'a Output,
    pub jobs: usize,
    pub reporter: &'a dyn Reporter,
}

/// A built component in the cache.
pub struct Product {
    entry: PathBuf,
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

pub(crate) type Products<'a> = BTreeMap<&'a str, Product>;

impl Builder<'_> {
    /// Builds what the cache lacks, and copies each tree to the output's `stage`.
    pub fn build<'p>(&self, plan: &Plan<'p>) -> Result<BTreeMap<&'p str, Product>> {
        for planned in plan.steps.iter().filter(|planned| planned.state != State::Cached) {
            self.environment.compiler()?.check_supports(&planned.task.gpus)?;
        }
        let mut products = Products::new();
        for planned in &plan.steps {
            let component = planned.task.component;
            let title =
                format!("{} {} for {}", component.name, component.version, planned.task.gpus);
            self.reporter.note(&match &planned.state {
                State::Cached => format!("{title}: cached"),
                State::Build { reason } => format!("{title}: building, because {reason}"),
            });
            let entry = self.store.find_or_make(Area::Components, &planned.key, |entry| {
                self.make(planned, plan.timestamp(), &products, &Product { entry: entry.into() })
            })?;
            let inputs = serde_json::to_vec(&planned.inputs).context("recording the inputs")?;
            write_atomically(&last_inputs_path(self.store, &planned.identity), inputs)?;
            let product = Product { entry };
            tree::mirror(
                &product.tree(self.environment.layout()),
                &self.output.stage(&component.name),
            )?;
            products.insert(&component.name, product);
        }
        Ok(products)
    }

    fn make(
        &self,
        planned: &Planned<'_>,
        epoch: u64,
        built: &Products<'_>,
        product: &Product,
    ) -> Result<()> {
        let task = &planned.task;
        let component = task.component;
        let name = self.work_name(planned)?;
        let _guard = self.store.lock(Area::Work, &name)?;
        let work = self.store.path(Area::Work, &name);

        let scratch = self.store.scratch()?;
        let prepared = scratch.path().join("source");
        source::prepare(self, task, &prepared)?;
        source::copy_licenses(component, &prepared, &product.licenses())?;
        let crates = match component.build.system {
            BuildSystem::Cargo(_) => Some(vendor::fetch(self, component, &prepared)?),
            BuildSystem::Cmake(_) => None,
        };
        source::sync(&prepared, &work.join("source"))?;

        let mut site = Site::new(self, task, &work, epoch)?;
        let layout = self.environment.layout();
        let trees = task.dependencies.iter().map(|needed| built[needed.name.as_str()].tree(layout));
        dependencies::stage(&mut site, trees, layout, &work.join("dependencies"))?;
        match (&component.build.system, crates) {
            (BuildSystem::Cmake(recipe), _) => cmake::build(&site, recipe)?,
            (BuildSystem::Cargo(recipe), crates) => {
                cargo::build(&mut site, recipe, &crates.unwrap_or_default())?
            }
        }
        site.run_commands()?;
        install::finish(&site, product)
    }

    /// The crates of one workspace share a build folder, and so their compiled dependencies.
    fn work_name(&self, planned: &Planned<'_>) -> Result<Key> {
        let task = &planned.task;
        Ok(match task.component.build.system {
            BuildSystem::Cmake(_) => planned.identity.clone(),
            BuildSystem::Cargo(_) => Inputs::default()
                .add("workspace", &task.component.source.value)
                .add("environment", self.environment.key(&task.packages)?)
                .key(),
        })
    }

    /// Does `work` as the step `COMPONENT: NAME`, logged in `logs/COMPONENT/NAME.log`.
    pub(crate) fn step<T>(
        &self,
        component: &str,
        name: &str,
        work: impl FnOnce(&Step<'_>) -> Result<T>,
    ) -> Result<T> {
        let log = Path::new(component).join(format!("{}.log", name.replace(' ', "-")));
        Step::perform(
            self.reporter,
            &format!("{component}: {name}"),
            self.output.logs().join(log),
            work,
        )
    }
}
