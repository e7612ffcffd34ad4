//! The list of solvers, and the checks that stand between a caller and one of them.

use std::ffi::CString;
use std::sync::LazyLock;

use crate::context::Context;
use crate::error::{Error, Result, Status};
use crate::interface::{AnySolver, AsNonTunable, AsTunable, Problem};
use crate::solution::Operands;
use crate::solvers::{ConvDirectFwd, ConvGemmFwd1x1};

/// Tuners store these IDs. Append new solvers, and never reuse the ID of a removed one.
static SOLVERS: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    vec![Entry::new(1, AsNonTunable(ConvDirectFwd)), Entry::new(2, AsTunable(ConvGemmFwd1x1))]
});

pub(crate) struct Entry {
    pub id: u32,
    /// The database ID, kept for C callers.
    pub name: CString,
    pub solver: Box<dyn AnySolver>,
}

pub(crate) fn all() -> &'static [Entry] {
    &SOLVERS
}

pub(crate) fn find(id: u32) -> Result<&'static Entry> {
    let entry = all().iter().find(|entry| entry.id == id);
    entry.ok_or_else(|| Error::invalid(format!("no solver has the ID {id}")))
}

impl Entry {
    fn new(id: u32, solver: impl AnySolver + 'static) -> Entry {
        let name = CString::new(solver.common().db_id()).unwrap_or_default();
        Entry { id, name, solver: Box::new(solver) }
    }

    /// Fails if the solver does not apply.
    pub fn workspace_size(&self, context: &Context, problem: &Problem) -> Result<usize> {
        let solver = self.solver.common();
        if !solver.is_applicable(context, problem) {
            let (name, target) = (solver.db_id(), context.target());
            let message = format!("{name} cannot compute this problem on {target}");
            return Err(Error::new(Status::NotApplicable, message));
        }
        Ok(solver.workspace_size(context, problem))
    }

    /// Queues the work.
    ///
    /// # Safety
    /// `operands` must be live, and of the sizes that `problem` gives, until the work ends.
    pub unsafe fn run(
        &self,
        context: &Context,
        problem: &Problem,
        config: Option<&str>,
        operands: &Operands,
    ) -> Result<()> {
        let needed = self.workspace_size(context, problem)?;
        if operands.workspace.len() < needed {
            return Err(Error::invalid(format!("the workspace must have {needed} bytes")));
        }
        let solution = self.solver.solve(context, problem, config)?;
        // SAFETY: left to the caller.
        unsafe { solution.launch(context.gpu()?, operands) }
    }
}
