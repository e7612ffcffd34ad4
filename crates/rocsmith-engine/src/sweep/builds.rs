//! The builds of a sweep, and the check of each one's GPU code.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use rocsmith_diagnostic::{Error, Result};
use rocsmith_recipe::GpuCode;
use rocsmith_report::{Build, BuildState};
use rocsmith_store::{Area, tree};
use rocsmith_target::{Target, TargetList};

use super::Sweep;
use crate::builder::Shared;
use crate::schedule::Outcome;
use crate::testing::{Order, Wanted};
use crate::{Builder, Plan, Planned, Product, State, Task, failure_of};

/// Its maps go by a component's place among the sweep's tasks.
pub(super) struct Lane<'a> {
    pub(super) gpu: Target,
    builder: Builder<'a>,
    /// For the components that support this GPU.
    tasks: BTreeMap<usize, Task<'a>>,
    plans: BTreeMap<usize, Planned<'a>>,
    /// For those that were built and verified: the dependencies' products, and then their own.
    products: BTreeMap<usize, Vec<Product>>,
}

impl Lane<'_> {
    pub(super) fn order(&self, index: usize, wanted: &[Wanted]) -> Option<Order<'_>> {
        Some(Order {
            products: self.products.get(&index)?.clone(),
            planned: &self.plans[&index],
            task: &self.tasks[&index],
            builder: self.builder,
            wanted: wanted.to_vec(),
        })
    }
}

impl<'a> Sweep<'a> {
    /// `builders` has one for each lane.
    pub(super) fn build<'b>(
        &self,
        for_all: Builder<'b>,
        builders: &[Builder<'b>],
        shared: &Shared,
    ) -> Result<(Vec<Lane<'b>>, Vec<Build>)>
    where
        'a: 'b,
    {
        let common = self.build_common(for_all, shared)?;
        let lanes =
            builders.iter().zip(&self.own_gpus).map(|(it, &gpu)| self.plan_lane(*it, gpu, &common));
        let mut lanes = lanes.collect::<Result<Vec<_>>>()?;

        // One component for every GPU in turn, so that its build folder stays as it was.
        let mut cells = Vec::new();
        for index in 0..self.tasks.len() {
            let planning = (0..lanes.len()).filter(|&lane| lanes[lane].plans.contains_key(&index));
            cells.extend(planning.map(|lane| (index, lane)));
        }
        let name = |index: usize| self.tasks[index].component.name.as_str();
        let positions = BTreeMap::from_iter(
            cells.iter().enumerate().map(|(at, &(index, lane))| ((name(index), lane), at)),
        );
        let node = |&(index, lane): &(usize, usize)| {
            for_all.node(&lanes[lane].plans[&index], |needed| positions[&(needed, lane)])
        };
        let builds = Mutex::new(self.unbuilt());
        let entry = |(index, lane): (usize, usize), change: &mut dyn FnMut(&mut Build)| {
            change(
                &mut builds.lock().unwrap_or_else(PoisonError::into_inner)
                    [index * builders.len() + lane],
            )
        };
        let schedule = shared.schedule(cells.iter().map(node).collect::<Result<_>>()?, true);
        let outcomes = schedule.run(|at, needed: Vec<Product>| {
            let (index, lane) = cells[at];
            let mut build = Build::default();
            entry(cells[at], &mut |unbuilt| build = unbuilt.clone());
            let product = lanes[lane].build(index, shared, &needed, &mut build);
            entry(cells[at], &mut |unbuilt| *unbuilt = build.clone());
            product
        });

        for (at, &(index, lane)) in cells.iter().enumerate() {
            let mut is_sound = false;
            entry((index, lane), &mut |build| {
                is_sound = build.state == BuildState::Built;
                if let Outcome::Blocked(cause) = outcomes[at] {
                    build.state = BuildState::Blocked;
                    build.reason = Some(format!("it needs {}, which failed", name(cells[cause].0)));
                }
            });
            let products =
                schedule.nodes[at].needs.iter().chain([&at]).map(|&it| match &outcomes[it] {
                    Outcome::Done(product) if is_sound => Some(product.clone()),
                    _ => None,
                });
            lanes[lane].products.extend(products.collect::<Option<_>>().map(|it| (index, it)));
        }
        Ok((lanes, builds.into_inner().unwrap_or_else(PoisonError::into_inner)))
    }

    /// Builds, once for all GPUs, the components that have no GPU code and need none that has.
    /// Returns the tasks of those that it could: for any other, each lane finds out by itself.
    fn build_common(
        &self,
        builder: Builder<'_>,
        shared: &Shared,
    ) -> Result<BTreeMap<&'a str, Task<'a>>> {
        let compiler = builder.environment.compiler()?;
        let gpus = self
            .gpus
            .iter()
            .filter(|&gpu| compiler.check_supports(&[gpu].into_iter().collect()).is_ok());
        let gpus = TargetList::from_iter(gpus);
        let (mut names, mut tasks) = (BTreeSet::new(), Vec::new());
        for task in self.tasks.iter().filter(|_| gpus.len() > 1 && gpus.check_combination().is_ok())
        {
            // Options for some GPUs make it another build for each.
            let is_alike = task.component.build.cmake().is_none_or(|it| it.gpu_options.is_empty());
            let has_none = task.component.gpu_code == GpuCode::None
                && task.dependencies.iter().all(|it| names.contains(&it.name));
            if let (true, Ok(task)) = (is_alike && has_none, task.for_gpus(&gpus)) {
                names.insert(&task.component.name);
                tasks.push(task);
            }
        }
        let plan = Plan::new(tasks, builder.environment, builder.store, self.source_date_epoch)?;
        let position =
            |name: &str| plan.steps.iter().take_while(|it| it.task.component.name != name).count();
        let nodes =
            plan.steps.iter().map(|it| builder.node(it, position)).collect::<Result<_>>()?;
        let outcomes = shared
            .schedule(nodes, true)
            .run(|at, needed| builder.provide(&plan.steps[at], shared, &needed));
        let built =
            plan.steps.into_iter().zip(outcomes).filter(|(_, it)| matches!(it, Outcome::Done(_)));
        Ok(built.map(|(planned, _)| (planned.task.component.name.as_str(), planned.task)).collect())
    }

    fn plan_lane<'b>(
        &self,
        builder: Builder<'b>,
        gpu: Target,
        common: &BTreeMap<&str, Task<'a>>,
    ) -> Result<Lane<'b>>
    where
        'a: 'b,
    {
        let mut tasks = BTreeMap::new();
        for (index, task) in self.tasks.iter().enumerate() {
            if Self::lacking_support(task, gpu).is_none() {
                tasks.insert(index, task.for_gpus(&[gpu].into_iter().collect())?);
            }
        }
        let to_build = tasks.values().map(|task| {
            let common = common.get(task.component.name.as_str());
            common.filter(|it| it.gpus.contains(gpu)).unwrap_or(task).clone()
        });
        let plan = Plan::new(
            to_build.collect(),
            builder.environment,
            builder.store,
            self.source_date_epoch,
        )?;
        let plans = tasks.keys().copied().zip(plan.steps).collect();
        Ok(Lane { gpu, builder, tasks, plans, products: BTreeMap::new() })
    }
}

impl Lane<'_> {
    /// Fills in `build`. Wrong GPU code is no error: what needs the component can still be built.
    fn build(
        &self,
        index: usize,
        shared: &Shared,
        needed: &[Product],
        build: &mut Build,
    ) -> Result<Product> {
        let (planned, start) = (&self.plans[&index], Instant::now());
        build.key = planned.key.to_string();
        let is_supported =
            || self.builder.environment.compiler()?.check_supports(&planned.task.gpus);
        let product = is_supported().and_then(|()| self.builder.provide(planned, shared, needed));
        build.seconds = start.elapsed().as_secs_f64();
        let mut fail = |state, error: &Error| {
            self.builder.reporter.warn(&error.to_string());
            (build.state, build.failure) = (state, Some(failure_of(error)));
            let own_name = format!("{}: ", build.subject.component);
            build.reason = Some(error.message().trim_start_matches(&own_name).into());
        };
        let product = product.inspect_err(|error| fail(BuildState::Failed, error))?;
        match self.verify(planned, &product) {
            Err(error) => fail(BuildState::WrongCode, &error),
            Ok((gpu_code, installed)) => {
                build.state = BuildState::Built;
                (build.gpu_code_size, build.installed_size) = (Some(gpu_code), Some(installed));
            }
        }
        build.cached = planned.state == State::Cached
            || self.builder.store.came_from_remote(Area::Components, &planned.key);
        (build.passes_compiled, build.passes_reused) =
            (product.passes.compiled, product.passes.cached);
        Ok(product)
    }

    /// Returns the size of its GPU code, and of all its files.
    fn verify(&self, planned: &Planned<'_>, product: &Product) -> Result<(u64, u64)> {
        let (Task { component, gpus, .. }, layout) =
            (&planned.task, planned.task.own_layout(self.builder.environment));
        let root = product.tree(layout);
        let (inventory, verdict) =
            rocsmith_inspect::check_component(component, gpus, layout, &root)?;
        verdict.into_result().map_err(|error| error.prefixed(&component.name))?;
        let objects = inventory.files().flat_map(|file| file.code.code_objects());
        let files = tree::list(&root)?.into_values().filter(|metadata| metadata.is_file());
        Ok((objects.map(|object| object.size).sum(), files.map(|metadata| metadata.len()).sum()))
    }
}
