//! `affected`, and the steps that `matrix` shares with it.

use std::fmt::Write;

use rocsmith_diagnostic::{Reporter, Result};
use rocsmith_engine::affected::{Affected, Base, CodeComparison, Question, Verdict};
use rocsmith_environment::host;
use rocsmith_recipe::Stack;
use rocsmith_store::Store;
use rocsmith_target::TargetList;
use serde_json::json;

use super::matrix;
use crate::Invocation;
use crate::cli::{AffectedArgs, AffectedVerb};
use crate::gpus::Asked;
use crate::invocation::{source_date_epoch, spare_logs};

/// Of one component, unless `--verbose` asks for all.
const MOST_CHANGES_SHOWN: usize = 8;

pub(super) fn run(invocation: &Invocation<'_>, verb: &AffectedVerb) -> Result<()> {
    match verb {
        AffectedVerb::Affected(args) => affected(invocation, args),
        AffectedVerb::Matrix(args) => matrix::run(invocation, args),
    }
}

/// Each is built alone, so they need not fit into one binary.
pub(super) struct Gpus {
    pub(super) list: TargetList,
    are_the_stacks: bool,
}

impl Gpus {
    pub(super) fn of(invocation: &Invocation<'_>, stack: &Stack) -> Result<Gpus> {
        let by_user = Asked::by_user(invocation)?;
        let are_the_stacks = by_user.is_none();
        let mut asked = by_user.map_or_else(|| Asked::by_stack(stack), Ok)?;
        let list = asked.resolve(invocation.console)?;
        invocation.console.note(&format!("GPUs: {list} (from {})", asked.origin));
        Ok(Gpus { list, are_the_stacks })
    }
}

/// The earlier revision, and how closely to look at it.
pub(super) struct Since {
    pub(super) base: Base,
    compares_code: bool,
    store: Store,
}

pub(super) struct Answer {
    /// In build order.
    pub(super) components: Vec<Affected>,
    removed: Vec<String>,
}

impl Since {
    pub(super) fn new(
        invocation: &Invocation<'_>,
        stack: &Stack,
        revision: &str,
        compares_code: bool,
    ) -> Result<Since> {
        invocation.require(&[host::GIT])?;
        let (store, is_offline) = (invocation.store()?, invocation.options.offline);
        let base = Base::of(revision, &stack.dir, &store, is_offline, invocation.console)?;
        invocation.console.note(&format!("since {:.12}, where HEAD meets {revision}", base.commit));
        Ok(Since { base, compares_code, store })
    }

    /// `names` are as [`Stack::select`] takes them.
    pub(super) fn ask(
        &self,
        invocation: &Invocation<'_>,
        stack: &Stack,
        names: &[String],
        gpus: &Gpus,
    ) -> Result<Answer> {
        let (base, store, logs) = (&self.base, &self.store, &spare_logs(&self.store));
        let question = Question {
            stack,
            names,
            gpus: &gpus.list,
            gpus_are_the_stacks: gpus.are_the_stacks,
            variant: invocation.variant(),
            environment: invocation.settings(stack, store, logs, &[]).kind,
            base,
            store,
            reporter: invocation.console,
        };
        let survey = question.survey()?;
        let mut components = survey.verdicts(None)?;
        let rebuilt = components.iter().filter(|it| it.rebuilt).map(|it| it.name.clone());
        let rebuilt = Vec::from_iter(rebuilt);
        if self.compares_code && !rebuilt.is_empty() {
            let needed = stack.select(&rebuilt)?;
            let needs = needed.iter().flat_map(|it| rocsmith_engine::host_needs(it));
            invocation.require(&Vec::from_iter(needs))?;
            let mut environment = invocation.environment(stack, store, logs)?;
            let roots = needed.iter().map(|it| stack.packages_for(it));
            environment.secure(&roots.collect::<Result<Vec<_>>>()?)?;
            let builder = &invocation.builder(&environment, store, logs);
            let comparison =
                CodeComparison { builder, base, source_date_epoch: source_date_epoch()? };
            components = survey.verdicts(Some(&comparison))?;
        }
        Ok(Answer { components, removed: survey.removed() })
    }
}

fn affected(invocation: &Invocation<'_>, args: &AffectedArgs) -> Result<()> {
    let stack = invocation.stack()?;
    let names = match args.components.is_empty() {
        true => stack.components().map(|component| component.name.clone()).collect(),
        false => args.components.clone(),
    };
    stack.named(&names)?;
    let gpus = Gpus::of(invocation, &stack)?;
    let since = Since::new(invocation, &stack, &args.since, args.compare_code)?;
    let Answer { components, removed } = since.ask(invocation, &stack, &names, &gpus)?;

    let verdict = components.iter().map(|it| it.verdict).max().unwrap_or_default();
    let most = if invocation.options.verbose { usize::MAX } else { MOST_CHANGES_SHOWN };
    let json = json!({
        "since": args.since,
        "base": since.base.commit,
        "gpus": gpus.list,
        "verdict": verdict,
        "components": components,
        "removed": removed,
    });
    invocation.console.answer(&json, to_text(&components, &removed, most))
}

fn to_text(components: &[Affected], removed: &[String], most_changes: usize) -> String {
    let (untouched, touched): (Vec<_>, Vec<_>) =
        components.iter().partition(|it| it.verdict == Verdict::Untouched);
    let mut text = String::new();
    for Affected { name, verdict, reason, changes, .. } in &touched {
        let _ =
            writeln!(text, "{name}: {verdict}, because {}", reason.as_deref().unwrap_or_default());
        for change in changes.iter().take(most_changes).filter(|_| changes.len() > 1) {
            let _ = writeln!(text, "  {}", change.what);
        }
        if changes.len() > most_changes {
            let _ = writeln!(
                text,
                "  and {} more, which --verbose shows",
                changes.len() - most_changes
            );
        }
    }
    if touched.is_empty() {
        text += "no component is touched\n";
    }
    let (unbuilt, untouched): (Vec<&Affected>, Vec<_>) =
        untouched.iter().partition(|it| it.gpus.is_empty());
    let names =
        |components: Vec<&Affected>| Vec::from_iter(components.iter().map(|it| it.name.clone()));
    for (label, names) in [
        ("untouched", names(untouched).into_iter().filter(|_| !touched.is_empty()).collect()),
        ("built for none of these GPUs", names(unbuilt)),
        ("removed", removed.to_vec()),
    ] {
        if !names.is_empty() {
            let _ = writeln!(text, "{label}: {}", names.join(", "));
        }
    }
    text
}
