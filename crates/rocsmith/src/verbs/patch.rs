//! `patch check`, `patch edit` and `patch save`.

use std::path::PathBuf;

use rocsmith_diagnostic::{Error, Reporter, Result};
use rocsmith_engine::{Builder, Fit, Output, Sources, host_needs, queue};
use rocsmith_environment::host;
use rocsmith_recipe::{Component, Patch, Stack};
use serde::Serialize;
use serde_json::json;

use crate::Invocation;
use crate::cli::{PatchVerb, QueueArgs};

#[derive(Serialize)]
pub(super) struct Row {
    component: String,
    patch: String,
    state: &'static str,
    detail: Option<String>,
}

impl Row {
    fn new(component: &Component, (patch, fit): (&Patch, Fit)) -> Row {
        let (state, detail) = match fit {
            Fit::Applies => ("applies", None),
            Fit::Upstream => ("upstream", Some("the source already holds it".into())),
            Fit::Fails(hunks) => ("fails", Some(hunks)),
            Fit::LeftOut(limit) => ("left-out", Some(format!("it is {limit}"))),
        };
        Row { component: component.name.clone(), patch: patch.name.clone(), state, detail }
    }

    pub(super) fn stops_a_build(&self) -> bool {
        ["upstream", "fails"].contains(&self.state)
    }
}

pub(super) fn table(rows: &[Row]) -> String {
    let lines = |Row { component, patch, state, detail }: &Row| {
        let details =
            detail.iter().flat_map(|it| it.lines()).map(|line| format!("{:11} {line}\n", ""));
        format!("{state:9} {component}: {patch}\n{}", String::from_iter(details))
    };
    rows.iter().map(lines).collect()
}

pub(super) fn check_component(
    builder: &Builder<'_>,
    stack: &Stack,
    name: &str,
) -> Result<Vec<Row>> {
    let component = stack.component_as_written(name)?;
    let fits = builder.check_patches(&Sources::read(component, stack, builder.store)?)?;
    Ok(fits.into_iter().map(|fit| Row::new(component, fit)).collect())
}

pub(super) fn run(invocation: &Invocation<'_>, verb: &PatchVerb) -> Result<()> {
    let stack = &invocation.stack()?;
    match verb {
        PatchVerb::Check { components } => check(invocation, stack, components),
        PatchVerb::Edit(args) => edit(invocation, stack, args),
        PatchVerb::Save(args) => save(invocation, stack, args),
    }
}

fn check(invocation: &Invocation<'_>, stack: &Stack, names: &[String]) -> Result<()> {
    let mut components =
        if names.is_empty() { stack.components().collect() } else { stack.named(names)? };
    components.retain(|component| !component.series.is_empty());
    let needs = Vec::from_iter(components.iter().flat_map(|component| host_needs(component)));
    let mut rows = Vec::new();
    if components.is_empty() {
        invocation.console.note("there are no patches");
    } else {
        invocation.with_builder(stack, &needs, |builder| {
            components.iter().try_for_each(|it| {
                check_component(builder, stack, &it.name).map(|it| rows.extend(it))
            })
        })?;
    }
    invocation.console.answer(&json!({ "patches": rows }), table(&rows))?;
    match rows.iter().filter(|row| row.stops_a_build()).count() {
        0 => Ok(()),
        count => {
            Err(Error::failed(format!("{count} of {} patches would stop a build", rows.len()))
                .help("`patch edit COMPONENT` and `patch save COMPONENT` renew the queue"))
        }
    }
}

fn folder(invocation: &Invocation<'_>, stack: &Stack, args: &QueueArgs) -> Result<PathBuf> {
    match &args.folder {
        Some(folder) => Ok(std::path::absolute(folder)?),
        None => Ok(Output::create(&invocation.out_dir()?, stack)?
            .dir()
            .join("edit")
            .join(&args.component)),
    }
}

fn edit(invocation: &Invocation<'_>, stack: &Stack, args: &QueueArgs) -> Result<()> {
    let component = stack.component_as_written(&args.component)?;
    let (folder, name) = (folder(invocation, stack, args)?, &component.name);
    let needs = [host_needs(component), vec![host::GIT]].concat();
    let fits = invocation.with_builder(stack, &needs, |builder| {
        builder.edit_patches(stack, &Sources::read(component, stack, builder.store)?, &folder)
    })?;
    for (patch, fit) in &fits {
        let patch = &patch.name;
        match fit {
            Fit::Applies | Fit::LeftOut(_) => {}
            Fit::Upstream => invocation.console.warn(&format!(
                "the source already holds `{patch}`, so it has no commit, and saving drops it"
            )),
            Fit::Fails(account) => invocation.console.warn(&format!(
                "`{patch}` does not apply as it is; review its commit, and mend any conflict in it\n  {}",
                account.replace('\n', "\n  ")
            )),
        }
    }
    invocation.console.note(&format!(
        "change the commits after the tag `upstream`; `build --source {name}=FOLDER` tries them, and \
         `patch save {name}` keeps them"
    ));
    let rows = Vec::from_iter(fits.into_iter().map(|fit| Row::new(component, fit)));
    invocation
        .console
        .answer(&json!({ "folder": folder.to_string_lossy(), "patches": rows }), folder.display())
}

fn save(invocation: &Invocation<'_>, stack: &Stack, args: &QueueArgs) -> Result<()> {
    let component = stack.component_as_written(&args.component)?;
    invocation.require(&[host::GIT])?;
    let outcome = queue::save(stack, component, &folder(invocation, stack, args)?)?;
    let rows =
        outcome.iter().map(|(patch, saved)| json!({ "patch": patch, "change": saved.name() }));
    let lines = outcome.iter().map(|(patch, saved)| format!("{:9} {patch}\n", saved.name()));
    invocation.console.answer(&json!({ "patches": Vec::from_iter(rows) }), String::from_iter(lines))
}
