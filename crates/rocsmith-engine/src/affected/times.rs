//! How long a component takes for a GPU, going by earlier sweeps.

use std::collections::BTreeMap;

use rocsmith_report::{BuildState, Report, Subject};
use rocsmith_target::Target;

/// Seconds, by component and GPU.
type Table = BTreeMap<(String, String), f64>;

#[derive(Debug, Default)]
pub struct Times {
    builds: Table,
    tests: Table,
}

impl Times {
    /// A later report wins. A build that was cached or cut short says nothing of its cost.
    pub fn add(&mut self, report: &Report) {
        let builds = report.builds.iter().filter(|it| it.state == BuildState::Built && !it.cached);
        self.builds.extend(totals(builds.map(|build| (&build.subject, build.seconds))));
        self.tests.extend(totals(report.tests.iter().map(|test| (&test.subject, test.seconds))));
    }

    pub fn is_empty(&self) -> bool {
        self.builds.is_empty() && self.tests.is_empty()
    }

    /// Without any record, every build counts as one second.
    pub(super) fn of_build(&self, component: &str, gpu: Target) -> f64 {
        estimate(&self.builds, component, gpu).or(mean(self.builds.values())).unwrap_or(1.0)
    }

    pub(super) fn of_tests(&self, component: &str, gpu: Target) -> f64 {
        estimate(&self.tests, component, gpu).unwrap_or_default()
    }
}

/// Over all variants, environments and tests, since one job does them all.
fn totals<'r>(records: impl Iterator<Item = (&'r Subject, f64)>) -> Table {
    let mut table = Table::new();
    for (subject, seconds) in records.filter(|(_, seconds)| *seconds > 0.0) {
        if let Some(gpu) = &subject.gpu {
            *table.entry((subject.component.clone(), gpu.clone())).or_default() += seconds;
        }
    }
    table
}

/// For a GPU without a record, the mean of the component's others.
fn estimate(table: &Table, component: &str, gpu: Target) -> Option<f64> {
    let others = table.iter().filter(|((name, _), _)| name == component).map(|(_, it)| it);
    table.get(&(component.into(), gpu.to_string())).copied().or(mean(others))
}

fn mean<'t>(seconds: impl Iterator<Item = &'t f64>) -> Option<f64> {
    let (sum, count) = seconds.fold((0.0, 0.0), |(sum, count), it| (sum + it, count + 1.0));
    (count > 0.0).then(|| sum / count)
}
