//! The steps that a job may name.

mod buffers;
mod compile;
mod db_test;
mod eval;
mod queries;
mod results;

use rocsmith_diagnostic::Result;
use serde_json::Value;

use crate::job::Job;

pub(crate) struct Step {
    pub name: &'static str,
    /// Where the array that `run` gives goes in the job's entry.
    pub result_key: Option<&'static str>,
    pub run: Run,
}

type Run = fn(&mut Job<'_>) -> Result<Vec<Value>>;

const fn step(name: &'static str, result_key: Option<&'static str>, run: Run) -> Step {
    Step { name, result_key, run }
}

const FIND_COMPILE_RESULT: &str = "miopen_find_compile_result";
const PERF_COMPILE_RESULT: &str = "miopen_perf_compile_result";

pub(crate) const STEPS: &[Step] = &[
    step("get_solvers", Some("all_solvers"), queries::get_solvers),
    step("applicability", Some("applicable_solvers"), queries::applicability),
    step("miopen_find_compile", Some(FIND_COMPILE_RESULT), compile::find),
    step("miopen_perf_compile", Some(PERF_COMPILE_RESULT), compile::perf),
    step("alloc_buf", None, buffers::allocate),
    step("fill_buf", None, buffers::fill),
    step("miopen_find_eval", Some("miopen_find_eval_result"), eval::find),
    step("miopen_perf_eval", Some("miopen_perf_eval_result"), eval::perf),
    step("perf_db_test", None, db_test::run),
];
