//! Times one build of a series. What a build costs depends on the builds before it, so it is
//! known by the whole series of GPU lists that leads to it from an empty cache.

use std::collections::BTreeMap;

use rocsmith_diagnostic::Result;
use rocsmith_store::Inputs;
use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use super::memory::Peaks;

pub type Gpus = &'static [&'static str];

/// rocsmith or a peer, on one workload.
pub trait Contender {
    /// Everything but the series that its times depend on.
    fn label(&self) -> &Inputs;

    /// Goes back to just after the builds of `series` and returns true, if it can.
    fn restore(&mut self, series: &[Gpus]) -> Result<bool>;

    /// Forgets all that it has built.
    fn reset(&mut self) -> Result<()>;

    /// Runs the last build of `series`. The others have been run.
    fn build(&mut self, series: &[Gpus]) -> Result<Build>;
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Build {
    pub gpus: Vec<String>,
    pub configure_seconds: f64,
    pub compile_seconds: f64,
    /// In compiler passes for rocsmith, and in object files for a peer.
    pub work: Work,
    /// Only rocsmith's is watched.
    pub memory: Option<Peaks>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Work {
    pub compiled: u64,
    pub cached: u64,
    pub precompiled: u64,
    pub skipped: u64,
    /// Compiles that went past the cache, by reason.
    pub uncached: BTreeMap<String, u64>,
}

pub fn label(contender: &dyn Contender, series: &[Gpus]) -> Inputs {
    contender.label().clone().add_each("builds", series.iter().map(|gpus| gpus.join(","))).clone()
}

pub fn is_measured(ledger: &Ledger, contender: &dyn Contender, series: &[Gpus]) -> bool {
    ledger.has::<Build>(&label(contender, series))
}

/// The last build of `series`.
pub fn measure(
    ledger: &mut Ledger,
    contender: &mut dyn Contender,
    series: &[Gpus],
) -> Result<Build> {
    ledger.find_or_measure(&label(contender, series), || run(contender, series))
}

fn run(contender: &mut dyn Contender, series: &[Gpus]) -> Result<Build> {
    let earlier = &series[..series.len() - 1];
    if earlier.is_empty() {
        contender.reset()?;
    } else if !contender.restore(earlier)? {
        run(contender, earlier)?;
    }
    contender.build(series)
}
