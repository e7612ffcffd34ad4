//! The list of solvers, and the checks that stand between a caller and one of them.

mod erased;

use std::ffi::{CStr, CString};
use std::sync::LazyLock;

use crate::context::Context;
use crate::error::{Error, Result, Status};
use crate::interface::{Algorithm, Kind, Wti};
use crate::problem::Direction::{BackwardData, BackwardWeights, Forward};
use crate::problem::Problem;
use crate::search::Timer;
use crate::solution::Solution;
use crate::solvers::*;
use crate::time::Time;
use erased::{AnySolver, AsNonTunable, AsTunable};

/// Tuners store these IDs. Append new solvers, and never reuse the ID of a removed one.
static SOLVERS: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    vec![
        Entry::new(1, AsTunable(ConvDirect(Forward))),
        Entry::new(2, AsTunable(ConvPointwise(Forward))),
        Entry::new(3, AsTunable(ConvIm2col(Forward))),
        Entry::new(4, AsTunable(ConvDirect(BackwardData))),
        Entry::new(5, AsTunable(ConvPointwise(BackwardData))),
        Entry::new(6, AsTunable(ConvIm2col(BackwardData))),
        Entry::new(7, AsNonTunable(ConvDirectWrw)),
        Entry::new(8, AsTunable(ConvPointwise(BackwardWeights))),
        Entry::new(9, AsTunable(ConvIm2col(BackwardWeights))),
        Entry::new(10, AsTunable(ConvBiasActivFwd)),
        Entry::new(11, AsTunable(GemmTiled)),
        Entry::new(12, AsTunable(GemmSplitK)),
        Entry::new(13, AsNonTunable(ConvNaiveFwd)),
    ]
});

/// A registered solver. Unlike the solver itself, it may be asked anything about any problem.
pub struct Entry {
    pub id: u32,
    db_id: CString,
    solver: Box<dyn AnySolver>,
}

/// In the order of their IDs.
pub fn all() -> &'static [Entry] {
    &SOLVERS
}

pub fn find(id: u32) -> Result<&'static Entry> {
    let entry = all().iter().find(|entry| entry.id == id);
    entry.ok_or_else(|| Error::invalid(format!("no solver has the ID {id}")))
}

pub fn named(db_id: &str) -> Option<&'static Entry> {
    all().iter().find(|entry| entry.db_id() == db_id)
}

impl Entry {
    fn new(id: u32, solver: impl AnySolver + 'static) -> Entry {
        let db_id = CString::new(solver.common().db_id()).unwrap_or_default();
        Entry { id, db_id, solver: Box::new(solver) }
    }

    /// Its name in JSON and in databases.
    pub fn db_id(&self) -> &str {
        self.db_id.to_str().unwrap_or_default()
    }

    pub(crate) fn c_name(&self) -> &CStr {
        &self.db_id
    }

    pub fn alt_db_id(&self) -> Option<String> {
        self.solver.common().alt_db_id()
    }

    pub fn kind(&self) -> Kind {
        self.solver.common().kind()
    }

    pub fn algorithm(&self) -> Algorithm {
        self.solver.common().algorithm()
    }

    pub fn is_tunable(&self) -> bool {
        self.solver.is_tunable()
    }

    pub fn is_dynamic(&self) -> bool {
        self.solver.common().is_dynamic()
    }

    pub fn is_deprecated(&self) -> bool {
        self.solver.common().is_deprecated()
    }

    pub fn is_applicable(&self, context: &Context, problem: &Problem) -> bool {
        !self.is_switched_off(context)
            && self.kind() == Kind::of(problem)
            && self.solver.common().is_applicable(context, problem)
    }

    pub fn wti(&self, context: &Context, problem: &Problem) -> Result<Wti> {
        Ok(self.applicable(context, problem)?.common().wti(context, problem))
    }

    pub fn workspace_size(&self, context: &Context, problem: &Problem) -> Result<usize> {
        let solver = self.applicable(context, problem)?.common();
        Ok(if solver.may_need_workspace() { solver.workspace_size(context, problem) } else { 0 })
    }

    /// Every valid one. Empty if it is not tunable.
    pub fn configs(&self, context: &Context, problem: &Problem) -> Result<Vec<String>> {
        Ok(self.applicable(context, problem)?.configs(context, problem))
    }

    /// With a config that is validated first, or else the default one. It reads no database.
    pub fn solve(
        &self,
        context: &Context,
        problem: &Problem,
        config: Option<&str>,
    ) -> Result<Solution> {
        let workspace = self.workspace_size(context, problem)?;
        let mut solution = self.solver.solve(context, problem, config)?;
        solution.workspace = workspace;
        Ok(solution)
    }

    /// The fastest config, and its time.
    pub(crate) fn search(
        &self,
        context: &Context,
        problem: &Problem,
        timer: &Timer<'_, str>,
    ) -> Result<(String, Time)> {
        self.applicable(context, problem)?.search(context, problem, timer)
    }

    fn is_switched_off(&self, context: &Context) -> bool {
        self.is_deprecated() && !context.options.deprecated_solvers
    }

    fn applicable(&self, context: &Context, problem: &Problem) -> Result<&dyn AnySolver> {
        if self.is_applicable(context, problem) {
            return Ok(&*self.solver);
        }
        let reason = match self.is_switched_off(context) {
            true => "is deprecated; SOLVER_ENABLE_DEPRECATED=1 turns it on".into(),
            false => format!("cannot compute this problem on {}", context.target()),
        };
        Err(Error::new(Status::NotApplicable, format!("{} {reason}", self.db_id())))
    }
}
#[cfg(test)]
mod tests;
