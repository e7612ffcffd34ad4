//! One solver's config for one problem: looked up, searched for, and timed.

use crate::context::Context;
use crate::error::Result;
use crate::log::warn;
use crate::problem::Problem;
use crate::registry::Entry;
use crate::solution::{Operands, Solution};
use crate::time::Time;

/// With the tuned config, or else the default one.
pub fn stored_or_default(context: &Context, problem: &Problem, solver: &Entry) -> Result<Solution> {
    match stored(context, problem, solver) {
        Some(solution) => Ok(solution),
        None => solver.solve(context, problem, None),
    }
}

/// With the first valid config in the perf databases. The alternative ID counts only if the
/// solver's own has no entry, valid or not.
pub(crate) fn stored(context: &Context, problem: &Problem, solver: &Entry) -> Option<Solution> {
    if !solver.is_tunable() || !solver.is_applicable(context, problem) {
        return None;
    }
    let mut configs = context.records.configs(problem, solver.db_id());
    if let Some(other) = solver.alt_db_id().filter(|_| configs.is_empty()) {
        configs = context.records.configs(problem, &other);
    }
    configs.iter().find_map(|config| {
        let solved = solver.solve(context, problem, Some(config));
        solved.inspect_err(|error| warn(&format!("skipped a tuned config: {error}"))).ok()
    })
}

/// With the fastest config, which goes into the user's perf database if a GPU timed it.
///
/// # Safety
/// As for [`Solution::launch`].
pub unsafe fn search(
    context: &Context,
    problem: &Problem,
    solver: &Entry,
    operands: &Operands,
) -> Result<Solution> {
    if problem.is_empty() {
        return solver.solve(context, problem, None);
    }
    let timer = |config: &str, runs| {
        // SAFETY: left to the caller.
        unsafe { solver.solve(context, problem, Some(config))?.time(context, operands, runs) }
    };
    let (config, time) = solver.search(context, problem, &timer)?;
    if let Some(measured) = time.measured() {
        context.records.store_config(problem, solver, &config, measured);
    }
    solver.solve(context, problem, Some(&config))
}

/// The second fastest of four runs, after one to warm up.
///
/// # Safety
/// As for [`Solution::launch`].
pub unsafe fn measure(context: &Context, solution: &Solution, operands: &Operands) -> Result<Time> {
    // SAFETY: left to the caller.
    let once = || unsafe { solution.time(context, operands, 1) };
    once()?;
    let mut times = [once()?, once()?, once()?, once()?];
    times.sort_by(|a, b| a.milliseconds().total_cmp(&b.milliseconds()));
    Ok(times[1])
}
