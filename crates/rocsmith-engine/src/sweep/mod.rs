//! Builds, verifies and tests components for one GPU after another, and goes on past failures.
//!
//! A lane is one environment, variant and GPU. A [`Sweep`] is the lanes that share the first two.

mod builds;
mod journal;
pub mod slurm;

use std::collections::BTreeSet;
use std::path::Path;

use rocsmith_diagnostic::Result;
use rocsmith_recipe::{Stack, Tier};
use rocsmith_report::{Build, BuildState, Report, Subject};
use rocsmith_store::{Inputs, Key, Store, hash_file};
use rocsmith_target::{Target, TargetList};

pub use journal::Journal;

use self::builds::Lane;
use crate::recorder::Recorder;
use crate::testing::{self, Job, Obstacle, Order, Tester, Wanted};
use crate::{Builder, Task};

/// What to do in some lanes. Deciding it takes no environment.
#[derive(Clone)]
pub struct Sweep<'a> {
    pub stack: &'a Stack,
    /// For all of `gpus` together.
    pub tasks: &'a [Task<'a>],
    /// Its environment and variant.
    pub subject: Subject,
    /// Those of the whole run.
    pub gpus: &'a TargetList,
    /// Those that this shard takes.
    pub own_gpus: Vec<Target>,
    pub tier: Tier,
    pub source_date_epoch: Option<u64>,
    /// The report of a run of these lanes that had no GPU. Only its GPU tests are then left to do.
    pub after: Option<&'a Report>,
}

/// Names a lane in progress lines and as a folder. Without a GPU, it stands for all of them.
pub fn lane_name(subject: &Subject) -> String {
    let gpu = subject.gpu.as_deref().unwrap_or("any").replace(':', "-");
    let rest = [&subject.variant, &subject.environment].into_iter();
    rest.filter(|it| !["release", "locked"].contains(&it.as_str()))
        .fold(gpu, |name, it| format!("{name}_{it}"))
}

/// Identifies the recipes and sources of `tasks`, alike on every machine.
pub fn identify(stack: &Stack, tasks: &[Task<'_>], store: &Store) -> Result<Key> {
    let mut inputs = Inputs::default();
    inputs.add("the stack", hash_file(&stack.file())?);
    for Task { component, sources, is_chosen, .. } in tasks {
        let patches = component.patches.iter().map(|patch| &patch.file);
        for file in [&component.file].into_iter().chain(patches) {
            inputs.add(&component.name, hash_file(file)?);
        }
        inputs.add(&component.name, sources.key()).add(&component.name, is_chosen);
        inputs.add_each(&component.name, testing::own_sources(component, stack, store)?);
    }
    Ok(inputs.key())
}

impl<'a> Sweep<'a> {
    fn subject_of(&self, task: &Task<'_>, gpu: Option<Target>) -> Subject {
        let (component, gpu) = (task.component.name.clone(), gpu.map(|gpu| gpu.to_string()));
        Subject { component, gpu, ..self.subject.clone() }
    }

    /// The component itself or a dependency, if one leaves `gpu` out.
    fn lacking_support<'t>(task: &Task<'t>, gpu: Target) -> Option<&'t str> {
        let mut members = [task.component].into_iter().chain(task.dependencies.iter().copied());
        members
            .find(|it| it.gpus_among(&[gpu].into_iter().collect()).is_err())
            .map(|it| it.name.as_str())
    }

    /// The tests of one component in one lane. Those that need no GPU are its first lane's.
    fn wanted_of(&self, task: &Task<'_>, gpu: Target) -> Vec<Wanted> {
        let is_supported = |&gpu: &Target| Self::lacking_support(task, gpu).is_none();
        if !task.is_chosen || !is_supported(&gpu) {
            return Vec::new();
        }
        let (subject, suites) = (self.subject_of(task, None), &task.component.suites);
        let mut wanted = testing::wanted(&subject, suites, self.tier, &[gpu].into_iter().collect());
        let is_first = self.gpus.iter().find(is_supported) == Some(gpu);
        wanted.retain(|it| it.gpu.is_some() || is_first);
        wanted.retain(|it| {
            self.after.is_none_or(|report| slurm::awaiting_gpu(report).any(|test| it.is(test)))
        });
        wanted
    }

    pub fn wanted(&self) -> Vec<Wanted> {
        let of_task = |task| self.own_gpus.iter().flat_map(move |&gpu| self.wanted_of(task, gpu));
        self.tasks.iter().flat_map(of_task).collect()
    }

    /// The roots that it builds and tests in.
    pub fn roots(&self) -> Vec<Vec<&'a str>> {
        let of_task = |task: &'a Task<'a>| {
            let for_tests = self
                .own_gpus
                .iter()
                .map(move |&gpu| testing::test_packages(task, &self.wanted_of(task, gpu)));
            for_tests.chain([task.packages.clone()])
        };
        BTreeSet::from_iter(self.tasks.iter().flat_map(of_task)).into_iter().collect()
    }

    /// An entry for each of its builds, none of which has run.
    pub fn unbuilt(&self) -> Vec<Build> {
        let mut builds = Vec::new();
        for (task, &gpu) in
            self.tasks.iter().flat_map(|task| self.own_gpus.iter().map(move |it| (task, it)))
        {
            let lacking = Self::lacking_support(task, gpu);
            builds.push(Build {
                subject: self.subject_of(task, Some(gpu)),
                version: task.component.version.to_string(),
                state: if lacking.is_some() { BuildState::Unsupported } else { BuildState::NotRun },
                reason: lacking.map(|name| format!("{name} does not support {gpu}")),
                ..Build::default()
            });
        }
        builds
    }

    /// Adds its results to `report`. `builder` has the report's folder of logs.
    pub fn run(
        &self,
        builder: Builder<'_>,
        tester: &Tester<'_>,
        journal: &Journal,
        report: &mut Report,
    ) -> Result<()> {
        let outlets =
            Vec::from_iter(self.own_gpus.iter().copied().map(Some).chain([None]).map(|gpu| {
                let subject =
                    Subject { gpu: gpu.map(|gpu| gpu.to_string()), ..self.subject.clone() };
                let name = lane_name(&subject);
                (builder.logs.join(&name), Recorder::new(builder.reporter, &name, subject))
            }));
        let mut builders = Vec::from_iter(outlets.iter().map(|(logs, reporter)| Builder {
            logs: Path::new(logs),
            reporter,
            ..builder
        }));
        let for_all = builders.pop().unwrap_or(builder);
        let shared = builder.share(crate::plan::timestamp(self.source_date_epoch))?;
        let (lanes, builds) = self.build(for_all, &builders, &shared)?;

        let (mut orders, mut jobs) = (Vec::new(), Vec::new());
        for (index, task) in self.tasks.iter().enumerate() {
            for lane in &lanes {
                let mut wanted = self.wanted_of(task, lane.gpu);
                wanted.retain(|it| !journal.replay(it, !tester.gpus.usable.is_empty(), report));
                match lane.order(index, &wanted) {
                    Some(order) => orders.push(order),
                    None => self.place_elsewhere(index, wanted, &lanes, &mut orders, &mut jobs),
                }
            }
        }
        orders.retain(|order| !order.wanted.is_empty());
        jobs.extend(testing::prepare(self.stack, &shared, &orders)?);
        let (tests, spans) = tester.run(&jobs);
        report.builds.extend(builds);
        report.tests.extend(tests);
        report
            .spans
            .extend(outlets.iter().flat_map(|(_, recorder)| recorder.take_spans()).chain(spans));
        Ok(())
    }

    /// For tests whose lane has no sound build. Those that need no GPU can use another's.
    fn place_elsewhere<'l>(
        &self,
        index: usize,
        wanted: Vec<Wanted>,
        lanes: &'l [Lane<'l>],
        orders: &mut Vec<Order<'l>>,
        jobs: &mut Vec<Job>,
    ) {
        let (on_host, mut left): (Vec<_>, Vec<_>) =
            wanted.into_iter().partition(|it| it.gpu.is_none());
        match lanes.iter().find_map(|lane| lane.order(index, &on_host)) {
            Some(order) => orders.push(order),
            None => left.extend(on_host),
        }
        let reason = format!("there is no sound build of {}", self.tasks[index].component.name);
        jobs.extend(
            left.into_iter()
                .map(|wanted| Job { wanted, bed: Err(Obstacle::Missing(reason.clone())) }),
        );
    }
}
