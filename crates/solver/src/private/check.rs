//! Asks the solvers about every entry of a perf database.

use std::path::Path;

use rocsmith_diagnostic::{Context as _, Error, Result};
use rocsmith_target::Target;

use super::explain;
use crate::context::Context;
use crate::db::perf_file::{self, Row, problems_with_key};
use crate::db::{Folders, Item};
use crate::interface::Kind;
use crate::problem::{Activation, Operation, Problem};
use crate::registry;

pub struct PerfFile(perf_file::PerfFile);

/// An entry that would not be used.
pub struct Fault {
    pub line: usize,
    /// These three are empty where the text is too malformed to tell.
    pub key: String,
    pub solver: String,
    pub params: String,
    pub reason: &'static str,
}

const MALFORMED: &str = "malformed record";
const UNKNOWN_SOLVER: &str = "unknown solver";

impl PerfFile {
    /// By default, those in the system's folder.
    pub fn all_in(folder: Option<&Path>) -> Result<Vec<PerfFile>> {
        let Some(folder) = folder.map(Path::to_owned).or_else(|| Folders::from_env().system) else {
            return Ok(Vec::new());
        };
        let files = perf_file::PerfFile::all_in(&folder).map_err(|cause| {
            Error::bad_input(format!("cannot list {}: {cause}", folder.display()))
        })?;
        Ok(files.into_iter().map(PerfFile).collect())
    }

    pub fn name(&self) -> String {
        self.0.path.file_name().unwrap_or_default().to_string_lossy().into()
    }

    pub fn target(&self) -> Target {
        self.0.target
    }

    pub fn compute_units(&self) -> u32 {
        self.0.compute_units
    }

    /// `cleanup` removes what one of the solvers refuses. The rest may be another program's.
    pub fn check(&self, cleanup: bool) -> Result<Vec<Fault>> {
        let context =
            Context::for_target(self.0.target, Some(self.0.compute_units)).map_err(explain)?;
        let rows = self.0.rows().context(format!("cannot read {}", self.0.path.display()))?;
        let judge = |row: &Row| {
            row.item.as_ref().map_or(Some(MALFORMED), |it| fault(&context, &row.key, it))
        };
        let faulty: Vec<_> = rows.iter().filter_map(|row| Some((row, judge(row)?))).collect();
        let refused: Vec<_> = (faulty.iter().filter(|(_, reason)| *reason != UNKNOWN_SOLVER))
            .filter_map(|(row, _)| Some((row.key.as_str(), row.item.as_ref()?)))
            .collect();
        if cleanup && !refused.is_empty() {
            self.0.remove(&refused)?;
        }
        let describe = |(row, reason): (&Row, _)| {
            let Item { id, values } = row.item.clone().unwrap_or(Item::new("", ""));
            Fault { line: row.line, key: row.key.clone(), solver: id, params: values, reason }
        };
        Ok(faulty.into_iter().map(describe).collect())
    }
}

/// Only keys of convolutions are understood, so the entries of GEMM solvers pass.
fn fault(context: &Context, key: &str, item: &Item) -> Option<&'static str> {
    let Some(solver) = registry::named(&item.id) else { return Some(UNKNOWN_SOLVER) };
    let mut problems = problems_with_key(key);
    match solver.kind() {
        Kind::Gemm => return None,
        _ if problems.is_empty() => return Some("invalid key"),
        _ if !solver.is_tunable() => return Some("not tunable"),
        Kind::Fused => problems = problems.iter().filter_map(fused).collect(),
        Kind::Convolution => {}
    }
    problems.retain(|problem| solver.is_applicable(context, problem));
    if problems.is_empty() {
        return Some("not applicable");
    }
    let is_valid = |problem| solver.solve(context, problem, Some(&item.values)).is_ok();
    (!problems.iter().any(is_valid)).then_some("invalid params")
}

fn fused(problem: &Problem) -> Option<Problem> {
    let Operation::Convolution(convolution) = problem.operation() else { return None };
    Problem::fused(convolution.clone(), Activation::Identity).ok()
}
