//! One module per verb, or per few that belong together.

mod build;
mod dist;
mod doctor;
mod inspect;
mod plan;
mod shell;

use std::process::ExitCode;

use rocsmith_diagnostic::{Reporter, Result};
use rocsmith_store::Area;
use serde_json::json;

use crate::cli::CacheVerb;
use crate::gpus::Asked;
use crate::{Invocation, Verb};

pub(crate) fn dispatch(invocation: &Invocation<'_>, verb: &Verb) -> Result<ExitCode> {
    match verb {
        Verb::Dist { selection, format } => dist::run(invocation, selection, format)?,
        Verb::Build(selection) => build::run(invocation, selection)?,
        Verb::Plan(selection) => plan::run(invocation, selection)?,
        Verb::Inspect { path } => inspect::list(invocation, path)?,
        Verb::Verify { path } => inspect::verify(invocation, path)?,
        Verb::Targets { list } => targets(invocation, list)?,
        Verb::Shell(args) => return shell::run(invocation, args),
        Verb::Doctor => doctor::run(invocation)?,
        Verb::Cache(CacheVerb::Clear { all }) => clear_cache(invocation, *all)?,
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

fn clear_cache(invocation: &Invocation<'_>, all: bool) -> Result<()> {
    let store = invocation.store()?;
    let dir = store.dir().display().to_string();
    store.clear(&[Area::BUILT, if all { Area::FETCHED } else { &[] }].concat())?;
    invocation.console.note(&match all {
        true => format!("cleared {dir}"),
        false => format!(
            "cleared the built results in {dir}; `--all` clears environments and downloads too"
        ),
    });
    invocation.console.answer(&json!({ "cache": dir, "all": all }), "")
}
