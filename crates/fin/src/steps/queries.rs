//! `get_solvers` and `applicability`, which need neither a GPU nor a compiler.

use rocsmith_diagnostic::Result;
use serde_json::{Value, json};
use solver::private::solvers;

use crate::config;
use crate::job::Job;

/// Every value is a string, as Tuna expects.
pub(super) fn get_solvers(_: &mut Job<'_>) -> Result<Vec<Value>> {
    let flag = |on: bool| if on { "1" } else { "0" };
    let described = solvers().map(|solver| {
        json!({
            "id": solver.id().to_string(),
            "name": solver.db_id(),
            "tunable": flag(solver.is_tunable()),
            "dynamic": flag(solver.is_dynamic()),
            "type": "convolution",
        })
    });
    Ok(described.collect())
}

pub(super) fn applicability(job: &mut Job<'_>) -> Result<Vec<Value>> {
    let context = job.context()?;
    let Some(problem) = config::problem(&job.input)? else { return Ok(Vec::new()) };
    let applicable = solvers().filter(|solver| solver.is_applicable(&context, &problem));
    Ok(applicable.map(|solver| solver.db_id().into()).collect())
}
