//! One job: its steps, and the entry that answers them.

use rocsmith_diagnostic::{Error, Result, quoted_list};
use rocsmith_target::Target;
use serde_json::{Map, Value, json};
use solver::private::{Context, solvers};

use crate::config;
use crate::fields::Fields;

/// Copied from a job to its entry; null if absent.
const ECHOED_KEYS: [&str; 3] = ["arch", "config_tuna_id", "direction"];

struct Step {
    name: &'static str,
    /// Where its results go in the entry.
    result_key: &'static str,
    run: fn(&Fields<'_>) -> Result<Vec<Value>>,
}

const STEPS: [Step; 2] = [
    Step { name: "get_solvers", result_key: "all_solvers", run: get_solvers },
    Step { name: "applicability", result_key: "applicable_solvers", run: applicability },
];

/// The job's entry, and what went wrong. A step that fails does not stop the next.
pub(crate) fn answer(job: &Value) -> (Map<String, Value>, Vec<String>) {
    let mut entry: Map<_, _> =
        ECHOED_KEYS.iter().map(|&key| (key.into(), job[key].clone())).collect();
    entry.insert("input".into(), job.clone());
    let errors = match Fields::of_job(job).and_then(|job| Ok((step_names(&job)?, job))) {
        Ok((names, job)) => {
            names.into_iter().filter_map(|name| run_step(name, &job, &mut entry).err()).collect()
        }
        Err(error) => vec![error],
    };
    (entry, errors.iter().map(one_line).collect())
}

fn step_names<'a>(job: &Fields<'a>) -> Result<Vec<&'a str>> {
    job.get("steps", "an array of one or more strings", |steps| {
        steps.as_array().filter(|steps| !steps.is_empty())?.iter().map(Value::as_str).collect()
    })
}

fn run_step(name: &str, job: &Fields<'_>, entry: &mut Map<String, Value>) -> Result<()> {
    let step = STEPS.iter().find(|step| step.name == name).ok_or_else(|| {
        let supported = quoted_list(STEPS.map(|step| step.name));
        Error::bad_input(format!("the step `{name}` is not supported"))
            .help(format!("the steps are {supported}"))
    })?;
    // Even a failed step leaves an array: a missing one makes Tuna lose the whole batch.
    entry.insert(step.result_key.into(), json!([]));
    entry.insert(step.result_key.into(), (step.run)(job)?.into());
    Ok(())
}

fn one_line(error: &Error) -> String {
    match error.next_step() {
        Some(help) => format!("{} ({help})", error.message()),
        None => error.message().into(),
    }
}

/// Every value is a string, as Tuna expects.
fn get_solvers(_: &Fields<'_>) -> Result<Vec<Value>> {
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

fn applicability(job: &Fields<'_>) -> Result<Vec<Value>> {
    let context = Context::for_target(target(job)?, None).map_err(Error::bad_input)?;
    let Some(problem) = config::problem(job)? else { return Ok(Vec::new()) };
    let applicable = solvers().filter(|solver| solver.is_applicable(&context, &problem));
    Ok(applicable.map(|solver| solver.db_id().into()).collect())
}

/// The protocol drops the features: `gfx90a:sram-ecc+:xnack-` means `gfx90a`.
fn target(job: &Fields<'_>) -> Result<Target> {
    let arch = job.get("arch", "a string", Value::as_str)?;
    arch.split_once(':').map_or(arch, |(processor, _)| processor).parse()
}
