//! Components by GPUs, with one outcome in each cell.

use crate::outcome::Outcome;
use crate::view::{Entry, View, distinct, grouped};

/// The heading of the column for what needs no GPU.
pub(crate) const HOST_ONLY: &str = "host only";

/// That of one variant in one environment.
pub(crate) struct Grid<'v> {
    /// `None` if it is the only one.
    pub name: Option<String>,
    /// `None` is the column for what needs no GPU.
    pub columns: Vec<Option<&'v str>>,
    pub rows: Vec<Row<'v>>,
    /// The GPUs that some test really ran on.
    pub ran_on: Vec<&'v str>,
}

pub(crate) struct Row<'v> {
    pub component: &'v str,
    /// A report without builds has a row for each test.
    pub test: Option<&'v str>,
    pub cells: Vec<Option<Cell<'v>>>,
}

pub(crate) struct Cell<'v> {
    pub outcome: Outcome,
    /// The entry that is most to blame for the outcome.
    pub worst: &'v Entry<'v>,
}

impl View<'_> {
    /// Also those for which a shard has no result.
    pub fn gpus(&self) -> Vec<&str> {
        let found = self.entries.iter().filter_map(|entry| entry.subject.gpu.as_ref());
        distinct(self.report.gpus.iter().chain(found).map(String::as_str))
    }

    pub fn grids(&self) -> Vec<Grid<'_>> {
        let setups = grouped(&self.entries, |entry| entry.subject.setup());
        setups.iter().map(|entries| self.grid(entries)).collect()
    }

    fn grid<'v>(&'v self, entries: &[&'v Entry<'v>]) -> Grid<'v> {
        let mut columns: Vec<_> = self.gpus().into_iter().map(Some).collect();
        columns.extend(entries.iter().any(|entry| entry.subject.gpu.is_none()).then_some(None));
        let row_of = |entry: &&'v Entry<'v>| {
            let test = entry.test_name().filter(|_| self.report.builds.is_empty());
            (entry.subject.component.as_str(), test)
        };
        let rows = grouped(entries.iter().copied(), row_of).into_iter().map(|entries| {
            let cell = |gpu: &Option<&str>| {
                Cell::of(entries.iter().copied().filter(|it| it.subject.gpu.as_deref() == *gpu))
            };
            let (component, test) = row_of(&entries[0]);
            Row { component, test, cells: columns.iter().map(cell).collect() }
        });
        let ran = entries.iter().filter(|entry| entry.ran_on_gpu());
        Grid {
            name: self.setup_name(entries[0].subject.setup()),
            rows: rows.collect(),
            ran_on: distinct(ran.filter_map(|entry| entry.subject.gpu.as_deref())),
            columns,
        }
    }
}

impl Grid<'_> {
    pub fn cells(&self) -> impl Iterator<Item = &Cell<'_>> {
        self.rows.iter().flat_map(|row| row.cells.iter().flatten())
    }
}

impl Row<'_> {
    pub fn label(&self) -> String {
        self.test.map_or(self.component.into(), |test| format!("{} / {test}", self.component))
    }
}

impl<'v> Cell<'v> {
    fn of(mut entries: impl Iterator<Item = &'v Entry<'v>> + Clone) -> Option<Self> {
        let worst = entries.clone().min_by_key(|entry| (!entry.fails_run, entry.outcome))?;
        let is_mixed = worst.outcome.is_gap() && entries.any(Entry::ran_on_gpu);
        Some(Cell { outcome: if is_mixed { Outcome::PartlyRun } else { worst.outcome }, worst })
    }
}
