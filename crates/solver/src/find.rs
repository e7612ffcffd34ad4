//! Ranks the solvers for a problem: by timing them (find mode), or by what is known (immediate mode).

use crate::context::Context;
use crate::error::{Error, Result, Status};
use crate::interface::Wti;
use crate::problem::Problem;
use crate::registry::{self, Entry};
use crate::search::survivor;
use crate::solution::Operands;
use crate::time::Time;
use crate::tuning;

/// Only the order of estimated times matters. This is MIOpen's scale for them.
const MILLISECONDS_AT_PEAK: f32 = 10.0;

/// The values of `solver_basis`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(i32)]
pub(crate) enum Basis {
    Measured = 1,
    Recorded = 2,
    Estimated = 3,
    Emulated = 4,
}

/// `solver_choice`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[repr(C)]
pub(crate) struct Choice {
    pub id: u32,
    pub basis: Basis,
    pub milliseconds: f32,
    pub workspace: usize,
}

/// Which config of each solver is timed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Configs {
    /// The default one. No database is read or written.
    Simple,
    /// The tuned one, else the default.
    Stored,
    /// The tuned one, else the winner of a search.
    Search,
    /// The winner of a search.
    Retune,
}

/// A solver that applies, with the workspace that it needs.
type Candidate = (&'static Entry, usize);

/// Immediate mode, for a workspace of at most `limit`. Fastest first, and never empty.
pub(crate) fn choose(context: &Context, problem: &Problem, limit: usize) -> Result<Vec<Choice>> {
    choose_among(context, problem, &candidates(context, problem, limit)?)
}

pub(crate) fn choose_among(
    context: &Context,
    problem: &Problem,
    candidates: &[Candidate],
) -> Result<Vec<Choice>> {
    let choice = |&(solver, workspace): &Candidate, basis, milliseconds| Choice {
        id: solver.id,
        basis,
        milliseconds,
        workspace,
    };
    // A record gives only the order. Whether a solver applies, and its workspace, may have changed.
    let recorded = context.records.times(problem).into_iter().filter_map(|record| {
        let candidate = candidates.iter().find(|(solver, _)| solver.db_id() == record.solver)?;
        Some(choice(candidate, Basis::Recorded, record.time_ms as f32))
    });
    let estimated = candidates.iter().filter(|(solver, _)| solver.is_dynamic()).filter_map(|it| {
        let Ok(Wti::Estimate(wti)) = it.0.wti(context, problem) else { return None };
        Some(choice(it, Basis::Estimated, MILLISECONDS_AT_PEAK / wti))
    });
    ranked(recorded.collect()).or_else(|| ranked(estimated.collect())).ok_or_else(|| {
        let message = "no solver has an estimate for this problem; time them with solver_find";
        Error::new(Status::NotApplicable, message)
    })
}

/// Find mode. Fastest first, and never empty. A solver that fails is left out.
///
/// # Safety
/// `operands` must be live, and of the problem's sizes.
pub(crate) unsafe fn find(
    context: &Context,
    problem: &Problem,
    operands: &Operands,
    configs: Configs,
) -> Result<Vec<Choice>> {
    if problem.is_empty() {
        return choose(context, problem, operands.workspace.len());
    }
    let (mut choices, mut measured, mut failures) = (Vec::new(), Vec::new(), Vec::new());
    let mut failed = Vec::new();
    for (solver, workspace) in candidates(context, problem, operands.workspace.len())? {
        // SAFETY: left to the caller.
        match unsafe { time(context, problem, solver, operands, configs) } {
            Ok(time) => {
                let basis = time.measured().map_or(Basis::Emulated, |_| Basis::Measured);
                let milliseconds = time.milliseconds();
                choices.push(Choice { id: solver.id, basis, milliseconds, workspace });
                measured.extend(time.measured().map(|time| (solver, time, workspace)));
            }
            Err(error) => {
                failed.push(solver.db_id());
                failures.push(error.about(solver.db_id()));
            }
        }
    }
    if configs != Configs::Simple {
        let all_were_tried = operands.workspace.len() >= workspace_size(context, problem)?;
        context.records.store_times(problem, &measured, &failed, all_were_tried);
    }
    survivor(ranked(choices), failures)
}

/// Enough for every solver that applies.
pub(crate) fn workspace_size(context: &Context, problem: &Problem) -> Result<usize> {
    let candidates = candidates(context, problem, usize::MAX)?;
    Ok(candidates.into_iter().fold(0, |most, (_, workspace)| most.max(workspace)))
}

/// # Safety
/// As for [`find`].
unsafe fn time(
    context: &Context,
    problem: &Problem,
    solver: &Entry,
    operands: &Operands,
    configs: Configs,
) -> Result<Time> {
    let stored = matches!(configs, Configs::Stored | Configs::Search)
        .then(|| tuning::stored(context, problem, solver));
    let searches = solver.is_tunable() && matches!(configs, Configs::Search | Configs::Retune);
    let solution = match stored.flatten() {
        Some(solution) => solution,
        // SAFETY: left to the caller.
        None if searches => unsafe { tuning::search(context, problem, solver, operands) }?,
        None => solver.solve(context, problem, None)?,
    };
    // SAFETY: left to the caller.
    unsafe { tuning::measure(context, &solution, operands) }
}

/// Never empty.
fn candidates(context: &Context, problem: &Problem, limit: usize) -> Result<Vec<Candidate>> {
    let with_workspace = |it: &'static Entry| Some((it, it.workspace_size(context, problem).ok()?));
    let mut candidates: Vec<_> = registry::all().iter().filter_map(with_workspace).collect();
    candidates.retain(|&(_, workspace)| workspace <= limit);
    if candidates.is_empty() {
        let message = format!("no solver can compute this problem on {}", context.target());
        return Err(Error::new(Status::NotApplicable, message));
    }
    Ok(candidates)
}

fn ranked(mut choices: Vec<Choice>) -> Option<Vec<Choice>> {
    choices.sort_by(|a, b| a.milliseconds.total_cmp(&b.milliseconds));
    Some(choices).filter(|choices| !choices.is_empty())
}
