//! One module per verb, or per few that belong together.

mod build;
mod cache;
mod dist;
mod doctor;
mod inspect;
mod lint;
mod plan;
mod repo;
mod reproducible;
mod shell;

use std::process::ExitCode;

use rocsmith_diagnostic::{Error, Result};
use serde_json::json;

use crate::gpus::Asked;
use crate::{Invocation, Verb};

pub(crate) fn dispatch(invocation: &Invocation<'_>, verb: &Verb) -> Result<ExitCode> {
    match verb {
        Verb::Dist { selection, format, args, .. } => {
            dist::run(invocation, selection, format, args)?
        }
        Verb::Repo(args) => repo::run(invocation, args)?,
        Verb::Lint(args) => lint::run(invocation, args)?,
        Verb::Build(selection) => build::run(invocation, selection)?,
        Verb::Plan(selection) => plan::run(invocation, selection)?,
        Verb::Inspect { path } => inspect::list(invocation, path)?,
        Verb::Verify { path } => inspect::verify(invocation, path)?,
        Verb::Targets { list } => targets(invocation, list)?,
        Verb::Shell(args) => return shell::run(invocation, args),
        Verb::Doctor => doctor::run(invocation)?,
        Verb::Explain { component } => plan::explain(invocation, component)?,
        Verb::Cache(verb) => cache::run(invocation, verb)?,
        // Without options before the compiler, the launcher has taken over before this.
        Verb::Cc { .. } => {
            return Err(Error::bad_input("`cc` takes no options")
                .help("put the compiler right after it; ROCSMITH_CACHE_DIR names the cache"));
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn targets(invocation: &Invocation<'_>, list: &[String]) -> Result<()> {
    let asked = match Asked::in_words("the list", list)? {
        Some(asked) => Some(asked),
        None => Asked::by_user(invocation)?,
    };
    let mut asked = asked.map_or_else(|| Asked::by_stack(&invocation.stack()?), Ok)?;
    let targets = asked.resolve_for_build(invocation.console)?;
    invocation.console.answer(&json!({ "targets": targets }), targets.join("\n"))
}
