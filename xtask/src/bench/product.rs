//! rocsmith's side, driven through its command line as a user would drive it.

use std::time::Instant;

use rocsmith_diagnostic::{Error, Result};
use rocsmith_store::{Inputs, hash_file};
use serde::Deserialize;

use super::ledger::Ledger;
use super::rig::{Rig, answer};
use super::series::{Build, Contender, Gpus, Work};
use super::workload::Workload;
use super::{memory, repository};

const UNCHANGED_RUNS: usize = 9;

pub struct Product<'a> {
    rig: &'a Rig<'a>,
    workload: &'a Workload,
    name: &'static str,
    label: Inputs,
    /// The builds since the cache was cleared. Anything may happen to it between sittings.
    holds: Vec<Gpus>,
}

/// What is needed of `build --json`.
#[derive(Deserialize)]
struct Answer {
    components: Vec<Component>,
}

#[derive(Deserialize)]
struct Component {
    name: String,
    steps: Vec<TimedStep>,
    passes: Work,
}

#[derive(Deserialize)]
struct TimedStep {
    name: String,
    seconds: f64,
}

impl Component {
    fn seconds(&self, name: &str) -> f64 {
        self.steps.iter().filter(|step| step.name == name).map(|step| step.seconds).sum()
    }
}

impl<'a> Product<'a> {
    pub fn new(rig: &'a Rig<'a>, workload: &'a Workload, name: &'static str) -> Result<Self> {
        let label = rig.label_with_executable(&workload.label)?;
        Ok(Product { rig, workload, name, label, holds: Vec::new() })
    }
}

impl Contender for Product<'_> {
    fn label(&self) -> &Inputs {
        &self.label
    }

    fn restore(&mut self, series: &[Gpus]) -> Result<bool> {
        Ok(self.holds == series)
    }

    fn reset(&mut self) -> Result<()> {
        self.holds.clear();
        self.rig.rocsmith(&self.workload.stack).args(["cache", "clear"]).read().map(drop)
    }

    fn build(&mut self, series: &[Gpus]) -> Result<Build> {
        let (name, gpus) = (self.workload.name, series[series.len() - 1]);
        let list = gpus.join(",");
        let command = self.rig.rocsmith(&self.workload.stack).args(["build", name, "--gpu", &list]);
        let (built, peaks) = memory::watch(|| {
            let label = format!("{}: {name} for {list}", self.name);
            self.rig.step(&label, |step| answer::<Answer>(step, command))
        });
        let component = (built?.components.into_iter())
            .find(|component| component.name == name && component.seconds("compile") > 0.0)
            .ok_or_else(|| {
                Error::failed(format!("rocsmith reports no compile step for {name}"))
                    .help("let nothing else use the benchmark's cache while it runs")
            })?;
        self.holds = series.into();
        Ok(Build {
            gpus: gpus.iter().map(ToString::to_string).collect(),
            configure_seconds: component.seconds("configure"),
            compile_seconds: component.seconds("compile"),
            work: component.passes,
            memory: Some(peaks),
        })
    }
}

/// The wall times in seconds of several `dist` runs of `packaging/` that have nothing to do.
pub fn unchanged(rig: &Rig<'_>, ledger: &mut Ledger) -> Result<Vec<f64>> {
    let stack = repository().join("packaging");
    let mut label = rig.label_with_executable(&Inputs::default())?;
    label.add("workload", "unchanged").add("lock", hash_file(&stack.join("stack.lock"))?);
    let dist = rig.rocsmith(&stack).args(["dist", "--locked"]);
    let time = |_| {
        let start = Instant::now();
        dist.read().map(|_| start.elapsed().as_secs_f64())
    };
    ledger.find_or_measure(&label, || {
        rig.step("rocsmith: dist", |step| step.run(&dist))?;
        (0..UNCHANGED_RUNS).map(time).collect()
    })
}
