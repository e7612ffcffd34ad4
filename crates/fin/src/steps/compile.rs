//! The compile steps. They build for the GPU that the job names, and never load the HIP runtime.

use std::slice;

use rocsmith_diagnostic::Result;
use serde_json::{Value, json};
use solver::private::{Context, Problem, Solver, solvers};

use super::results::{Failure, Trial, describe, name_problem};
use crate::config;
use crate::job::Job;
use crate::kernels::Kernels;

type Attempt = fn(Solver, &Context, &Problem, &mut Kernels) -> Result<Value, Failure>;

/// The kernels of one config: the perf database's, or else the default.
pub(super) fn find(job: &mut Job<'_>) -> Result<Vec<Value>> {
    compile(job, "find_compiled", |solver, context, problem, kernels| {
        let solution = solver.current_solution(context, problem).map_err(Failure::NoSolution)?;
        let objects = kernels.objects_of(slice::from_ref(&solution)).map_err(Failure::NoCode)?;
        Ok(describe(&solution, objects))
    })
}

/// The kernels of every valid config.
pub(super) fn perf(job: &mut Job<'_>) -> Result<Vec<Value>> {
    compile(job, "perf_compiled", |solver, context, problem, kernels| {
        let solutions = solver.all_solutions(context, problem).map_err(Failure::NoSolution)?;
        Ok(json!({ "kernel_objects": kernels.objects_of(&solutions).map_err(Failure::NoCode)? }))
    })
}

fn compile(job: &mut Job<'_>, flag: &'static str, attempt: Attempt) -> Result<Vec<Value>> {
    let (context, problem) = (job.context()?, config::convolution(&job.input)?);
    name_problem(&mut job.entry, &problem)?;
    let names = match job.input.has("solvers") {
        true => job.input.strings("solvers")?,
        false => solvers().map(Solver::db_id).collect(),
    };
    let trial = Trial::new(&job.input, &context, &problem, flag)?;
    let mut kernels = Kernels::new(context.target());
    let entry =
        |name| trial.entry(name, |solver| attempt(solver, &context, &problem, &mut kernels));
    Ok(names.into_iter().map(entry).collect())
}
