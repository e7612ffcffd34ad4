//! The eval steps. They time the kernels that a compile step made, on the GPU of `alloc_buf`.

use std::slice;

use rocsmith_diagnostic::Result;
use serde_json::Value;
use solver::private::{Bench, DataType, Direction, Solution, Solver};

use super::buffers::allocated;
use super::results::{Failure, Trial, describe, name_problem};
use super::{FIND_COMPILE_RESULT, PERF_COMPILE_RESULT};
use crate::fields::Fields;
use crate::job::Job;
use crate::kernels::Kernels;

/// Gives the solution to time, with its code loaded.
type Choose = fn(Solver, &Bench, &mut Kernels) -> Result<Solution, Failure>;

/// Times the perf database's config, or else the default.
pub(super) fn find(job: &mut Job<'_>) -> Result<Vec<Value>> {
    evaluate(job, FIND_COMPILE_RESULT, current)
}

/// Searches afresh, stores the winner in the user's perf database, and times it.
pub(super) fn perf(job: &mut Job<'_>) -> Result<Vec<Value>> {
    evaluate(job, PERF_COMPILE_RESULT, |solver, bench, kernels| {
        if !solver.is_tunable() {
            return current(solver, bench, kernels);
        }
        let all = solver.all_solutions(bench.context(), bench.problem());
        load(&all.map_err(Failure::NoSolution)?, bench, kernels)?;
        bench.search(solver).map_err(Failure::NoLaunch)
    })
}

fn current(solver: Solver, bench: &Bench, kernels: &mut Kernels) -> Result<Solution, Failure> {
    let solution = solver.current_solution(bench.context(), bench.problem());
    let solution = solution.map_err(Failure::NoSolution)?;
    load(slice::from_ref(&solution), bench, kernels)?;
    Ok(solution)
}

fn load(solutions: &[Solution], bench: &Bench, kernels: &mut Kernels) -> Result<(), Failure> {
    for (program, code) in kernels.code_of(solutions).map_err(Failure::NoCode)? {
        bench.context().add_code(&program, code).map_err(Failure::NoLaunch)?;
    }
    Ok(())
}

fn evaluate(job: &mut Job<'_>, compile_result: &str, choose: Choose) -> Result<Vec<Value>> {
    let bench = allocated(&job.bench)?;
    name_problem(&mut job.entry, bench.problem())?;
    // A job that is written by hand may compile for itself.
    let own = Fields::of_entry(&job.entry);
    let compiled =
        if own.has(compile_result) { &own } else { &job.input }.objects(compile_result)?;
    let names: Vec<_> =
        compiled.iter().map(|it| it.string("solver_name")).collect::<Result<_>>()?;
    let mut kernels = Kernels::new(job.target()?);
    for solver in compiled.iter().filter(|solver| solver.has("kernel_objects")) {
        solver.objects("kernel_objects")?.iter().for_each(|object| kernels.accept(object));
    }
    let trial = Trial::new(&job.input, bench.context(), bench.problem(), "evaluated")?;
    let mut attempt = |solver| measure(&choose(solver, bench, &mut kernels)?, bench, &mut kernels);
    Ok(names.into_iter().map(|name| trial.entry(name, &mut attempt)).collect())
}

fn measure(solution: &Solution, bench: &Bench, kernels: &mut Kernels) -> Result<Value, Failure> {
    // Whatever Tuna is given as a time ends in a database.
    let time = bench.measure(solution).map_err(Failure::NoLaunch)?.ok_or(Failure::Emulated)?;
    let objects = kernels.objects_of(slice::from_ref(solution)).map_err(Failure::NoCode)?;
    let convolution = bench.problem().convolution();
    let mut fields = describe(solution, objects);
    // By way of text, which keeps an f32's digits few.
    fields["time"] = time.to_string().parse::<f64>().ok().into();
    fields["layout"] = bench.problem().in_layout().into();
    fields["bias"] = 0.into();
    fields["data_type"] = Value::from(match convolution.data_type {
        DataType::F16 => 0,
        DataType::F32 => 1,
        DataType::Int8 => 3,
        DataType::Bf16 => 5,
    });
    fields["direction"] = Value::from(match convolution.direction {
        Direction::Forward => 0,
        Direction::BackwardData => 1,
        Direction::BackwardWeights => 2,
    });
    Ok(fields)
}
