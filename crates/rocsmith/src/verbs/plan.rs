//! `plan`, and the steps that `build` and `dist` share with it.

use std::fmt::Write;

use rocsmith_diagnostic::{Reporter, Result};
use rocsmith_engine::{Plan, Planned, State, Task};
use rocsmith_environment::Description;
use rocsmith_recipe::Stack;
use rocsmith_store::{Area, Store};
use rocsmith_target::TargetList;
use serde_json::json;

use crate::Invocation;
use crate::cli::Selection;
use crate::gpus::Asked;
use crate::invocation::{source_date_epoch, spare_logs};

/// Settles all that can be wrong with the user's input, before anything slow starts.
pub(super) fn tasks<'s>(
    invocation: &Invocation<'_>,
    stack: &'s Stack,
    store: &Store,
    selection: &Selection,
) -> Result<(TargetList, Vec<Task<'s>>)> {
    let console = invocation.console;
    let mut asked = Asked::by_user(invocation)?.map_or_else(|| Asked::by_stack(stack), Ok)?;
    let gpus = asked.resolve_for_build(console)?;
    console.note(&format!("GPUs: {gpus} (from {})", asked.origin));
    let tasks = tasks_for(invocation, stack, store, selection, &gpus)?;
    for task in tasks.iter().filter(|task| !task.dropped_gpus.is_empty()) {
        let (name, dropped) = (&task.component.name, &task.dropped_gpus);
        console.warn(&format!(
            "{name} does not support {dropped}, and is built only for {}",
            task.gpus
        ));
    }
    Ok((gpus, tasks))
}

pub(super) fn tasks_for<'s>(
    invocation: &Invocation<'_>,
    stack: &'s Stack,
    store: &Store,
    selection: &Selection,
    gpus: &TargetList,
) -> Result<Vec<Task<'s>>> {
    let console = invocation.console;
    for series in stack.stray_series() {
        console.warn(&format!(
            "{} is not applied: no component has that folder's name",
            series.display()
        ));
    }
    let names = named(stack, selection)?;
    let mut tasks = rocsmith_engine::tasks(stack, &names, gpus, store)?;
    for task in &mut tasks {
        task.is_chosen = !selection.only || names.contains(&task.component.name);
        for origin in task.component.origins().filter(|origin| origin.is_working_copy) {
            console.note(&format!("{} is built from {}", task.component.name, origin.value));
        }
    }
    Ok(tasks)
}

/// The components that the user asked for, without those that they merely need.
pub(super) fn named(stack: &Stack, selection: &Selection) -> Result<Vec<String>> {
    let components = match selection.with_dependents {
        true => stack.named_with_dependents(&selection.components)?,
        false => stack.named(&selection.components)?,
    };
    Ok(components.iter().map(|component| component.name.clone()).collect())
}

/// `then` is also told which steps the remote cache would serve.
fn plan_then(
    invocation: &Invocation<'_>,
    selection: &Selection,
    then: impl FnOnce(&Plan<'_>, &[bool], TargetList, Description) -> Result<()>,
) -> Result<()> {
    let (stack, store) = (invocation.stack()?, invocation.store()?);
    let (gpus, tasks) = tasks(invocation, &stack, &store, selection)?;
    let logs = spare_logs(&store);
    let environment = invocation.environment(&stack, &store, &logs)?;
    if environment.has_compiler()? {
        let compiler = environment.compiler()?;
        tasks.iter().try_for_each(|task| compiler.check_supports(&task.gpus))?;
    }
    let plan = Plan::new(tasks, &environment, &store, source_date_epoch()?)?;
    let from_remote = plan.steps.iter().map(|planned| {
        planned.state != State::Cached && store.is_in_remote(Area::Components, &planned.key)
    });
    then(&plan, &Vec::from_iter(from_remote), gpus, environment.describe()?)
}

pub(super) fn explain(invocation: &Invocation<'_>, name: &str) -> Result<()> {
    plan_then(
        invocation,
        &Selection { components: vec![name.into()], ..Selection::default() },
        |plan, from_remote, _, _| {
            let (mut components, mut text) = (Vec::new(), String::new());
            for (planned, &is_from_remote) in plan.steps.iter().zip(from_remote) {
                let name = &planned.task.component.name;
                let _ = match &planned.state {
                    State::Cached => writeln!(text, "{name} is cached"),
                    _ if is_from_remote => writeln!(text, "{name} is in the remote cache"),
                    State::Build { reason } => {
                        writeln!(text, "{name} will be built, because {reason}")
                    }
                };
                let mut changes = Vec::new();
                if let Some(last) = &planned.last_inputs {
                    for input in planned.inputs.changed_since(last) {
                        let (before, now) = (last.get(input), planned.inputs.get(input));
                        let _ =
                            writeln!(text, "  {input}: {} -> {}", abridged(before), abridged(now));
                        changes.push(json!({ "input": input, "before": before, "now": now }));
                    }
                }
                let mut entry = to_json(planned);
                entry["from_remote"] = is_from_remote.into();
                entry["changes"] = changes.into();
                components.push(entry);
            }
            invocation.console.answer(&json!({ "components": components }), text)
        },
    )
}

/// An input's values, with hashes cut short.
fn abridged(values: Option<&[String]>) -> String {
    let Some(values) = values else { return "(none)".into() };
    let is_hash =
        |word: &str| word.len() >= 32 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    let words = values.iter().flat_map(|value| value.split(' '));
    words.map(|word| if is_hash(word) { &word[..8] } else { word }).collect::<Vec<_>>().join(" ")
}

pub(super) fn run(invocation: &Invocation<'_>, selection: &Selection) -> Result<()> {
    plan_then(invocation, selection, |plan, from_remote, gpus, description| {
        show(invocation, plan, from_remote, &gpus, &description)
    })
}

fn show(
    invocation: &Invocation<'_>,
    plan: &Plan<'_>,
    from_remote: &[bool],
    gpus: &TargetList,
    description: &Description,
) -> Result<()> {
    let mut text = format!("environment: {}, {}\n", description.distro, description.kind);
    for (index, planned) in plan.steps.iter().enumerate() {
        let Task { component, gpus, packages, .. } = &planned.task;
        let system = component.build.system.name();
        let _ = writeln!(
            text,
            "{}. {} {} ({system}) for {gpus}",
            index + 1,
            component.name,
            component.version
        );
        let _ = writeln!(text, "   source: {}", component.source.value);
        for (label, items) in [
            (
                "extra sources",
                component.tree.extras.iter().filter_map(|it| it.to.to_str()).collect(),
            ),
            ("patches", component.patches.iter().map(|patch| patch.name.as_str()).collect()),
            ("after", dependency_names(&planned.task)),
            ("tools", planned.task.visible_tools.iter().map(|it| it.name.as_str()).collect()),
            ("packages", packages.clone()),
        ] {
            if !items.is_empty() {
                let _ = writeln!(text, "   {label}: {}", items.join(", "));
            }
        }
        let _ = match &planned.state {
            State::Cached => writeln!(text, "   cached"),
            _ if from_remote[index] => writeln!(text, "   in the remote cache"),
            State::Build { reason } => writeln!(text, "   to build, because {reason}"),
        };
    }
    let mut components: Vec<_> = plan.steps.iter().map(to_json).collect();
    for (entry, &is_from_remote) in components.iter_mut().zip(from_remote) {
        entry["from_remote"] = is_from_remote.into();
    }
    invocation.console.answer(
        &json!({ "gpus": gpus, "environment": description, "components": components }),
        text,
    )
}

fn dependency_names<'a>(task: &Task<'a>) -> Vec<&'a str> {
    task.dependencies.iter().map(|dependency| dependency.name.as_str()).collect()
}

pub(super) fn to_json(planned: &Planned<'_>) -> serde_json::Value {
    let task = &planned.task;
    let reason = match &planned.state {
        State::Cached => None,
        State::Build { reason } => Some(reason),
    };
    json!({
        "name": task.component.name,
        "version": task.component.version.to_string(),
        "system": task.component.build.system.name(),
        "gpus": task.gpus,
        "dropped_gpus": task.dropped_gpus,
        "dependencies": dependency_names(task),
        "packages": task.packages,
        "variant": task.component.build.variant,
        "platform": task.component.platform,
        "chosen": task.is_chosen,
        "key": planned.key,
        "cached": reason.is_none(),
        "reason": reason,
    })
}
