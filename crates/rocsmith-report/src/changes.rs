//! What differs from an earlier run.

use std::collections::{BTreeMap, BTreeSet};

use rocsmith_diagnostic::size;
use serde::Serialize;

use crate::outcome::Outcome;
use crate::text::{moment, short_hash};
use crate::view::{Entry, View, grouped, on_gpus};
use crate::{Build, Report, Subject};

/// A size has changed if it moved by both of these.
const NOTABLE_PERCENT: u64 = 2;
const NOTABLE_BYTES: u64 = 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Kind {
    NewlyFailing,
    /// It ran on a GPU, and now does not. A failure that went away like this is not fixed.
    NoLongerRun,
    Gone,
    Grew,
    Fixed,
    Changed,
    Added,
    Shrank,
}

impl Kind {
    pub fn word(self) -> &'static str {
        match self {
            Kind::NewlyFailing => "newly failing",
            Kind::NoLongerRun => "no longer run",
            Kind::Gone => "gone",
            Kind::Grew => "grew",
            Kind::Fixed => "fixed",
            Kind::Changed => "changed",
            Kind::Added => "added",
            Kind::Shrank => "shrank",
        }
    }
}

#[derive(Serialize)]
pub(crate) struct Change<'a> {
    pub kind: Kind,
    #[serde(flatten)]
    pub subject: &'a Subject,
    pub test: Option<&'a str>,
    #[serde(flatten)]
    pub what: What,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "of", rename_all = "snake_case")]
pub(crate) enum What {
    Outcome { before: Option<Outcome>, after: Option<Outcome> },
    GpuCodeSize { before: u64, after: u64 },
    InstalledSize { before: u64, after: u64 },
}

/// Changes that differ in their GPU alone, in words.
pub(crate) struct Line {
    pub kind: Kind,
    pub heading: String,
    pub detail: String,
}

pub(crate) fn between<'a>(earlier: &'a Report, report: &'a Report) -> Vec<Change<'a>> {
    let (old, new) = (earlier.entries(), report.entries());
    let key = |entry: &Entry<'a>| (entry.subject, entry.test_name());
    let mut unmatched: BTreeMap<_, _> = old.iter().map(|entry| (key(entry), entry)).collect();
    let mut changes = Vec::new();
    let mut note = |kind, entry: &Entry<'a>, before, after| {
        let (subject, test) = key(entry);
        changes.push(Change { kind, subject, test, what: What::Outcome { before, after } });
    };
    // That a test is missed after its build has failed is no news.
    let broken = report.builds.iter().filter(|build| build.is_failure());
    let broken: BTreeSet<_> = broken.map(|build| &build.subject).collect();
    // What a shard lacks may well be in another.
    for entry in &new {
        let before = unmatched.remove(&key(entry));
        let kind = match before {
            _ if entry.outcome.is_gap() && broken.contains(entry.subject) => None,
            Some(before) => judge(before, entry),
            None if earlier.shard.is_some() => None,
            None if entry.outcome.is_failure() => Some(Kind::NewlyFailing),
            None => Some(Kind::Added),
        };
        if let Some(kind) = kind {
            note(kind, entry, before.map(|it| it.outcome), Some(entry.outcome));
        }
    }
    unmatched.retain(|(subject, _), _| !broken.contains(subject));
    for entry in old.iter().filter(|it| report.shard.is_none() && unmatched.contains_key(&key(it)))
    {
        note(Kind::Gone, entry, Some(entry.outcome), None);
    }
    let builds: BTreeMap<_, _> = earlier.builds.iter().map(|it| (&it.subject, it)).collect();
    let resized = |build: &'a Build| size_change(builds.get(&build.subject)?, build);
    changes.extend(report.builds.iter().filter_map(resized));
    changes.sort_by_key(|change| change.kind);
    changes
}

fn judge(before: &Entry, now: &Entry) -> Option<Kind> {
    let blames_code = |outcome| outcome <= Outcome::Failed;
    let ran = |entry: &Entry| match entry.subject.gpu {
        Some(_) => entry.ran_on_gpu(),
        None => entry.test.is_some() && !entry.outcome.is_gap(),
    };
    Some(match (before.outcome, now.outcome) {
        (old, new) if old == new => return None,
        (old, new) if new.is_failure() && !old.is_failure() => Kind::NewlyFailing,
        (old, new) if blames_code(new) && !blames_code(old) => Kind::NewlyFailing,
        (_, new) if new.is_gap() && ran(before) && !ran(now) => Kind::NoLongerRun,
        (old, Outcome::Passed | Outcome::Built) if old.is_failure() => Kind::Fixed,
        (Outcome::KnownFailure, Outcome::Passed) => Kind::Fixed,
        _ => Kind::Changed,
    })
}

/// That of its GPU code, or else that of all its files.
fn size_change<'a>(old: &Build, new: &'a Build) -> Option<Change<'a>> {
    let notable =
        |before: Option<u64>, after| before.zip(after).filter(|it| is_notable(it.0, it.1));
    let (what, grew) = match notable(old.gpu_code_size, new.gpu_code_size) {
        Some((before, after)) => (What::GpuCodeSize { before, after }, after > before),
        None => {
            let (before, after) = notable(old.installed_size, new.installed_size)?;
            (What::InstalledSize { before, after }, after > before)
        }
    };
    let kind = if grew { Kind::Grew } else { Kind::Shrank };
    Some(Change { kind, subject: &new.subject, test: None, what })
}

pub(crate) fn is_notable(before: u64, after: u64) -> bool {
    before.abs_diff(after) >= NOTABLE_BYTES.max(before / 100 * NOTABLE_PERCENT)
}

/// `+12%`.
pub(crate) fn growth(before: u64, after: u64) -> String {
    match before {
        0 => "new".into(),
        _ => format!("{:+.0}%", (after as f64 / before as f64 - 1.0) * 100.0),
    }
}

impl What {
    fn describe(self) -> String {
        let sizes = |name, before, after| {
            let (old, new) = (size::show(before), size::show(after));
            format!("{name} {old} → {new} ({})", growth(before, after))
        };
        match self {
            What::Outcome { before, after } => {
                [before, after].map(|it| it.map_or("absent", Outcome::word)).join(" → ")
            }
            What::GpuCodeSize { before, after } => sizes("GPU code", before, after),
            What::InstalledSize { before, after } => sizes("installed files", before, after),
        }
    }
}

impl View<'_> {
    /// `None` if there is no earlier run.
    pub fn earlier_name(&self) -> Option<String> {
        let earlier = self.earlier?;
        let whose = match earlier.stack == self.report.stack {
            true => "the run".into(),
            false => format!("{}'s run", earlier.stack),
        };
        Some(format!(
            "{whose} of {} (build {})",
            moment(earlier.started),
            short_hash(&earlier.build)
        ))
    }

    pub fn change_lines(&self) -> Vec<Line> {
        let groups = grouped(&self.changes, |change| {
            let Change { kind, subject, test, what } = *change;
            (*kind, &subject.component, subject.setup(), *test, what.describe())
        });
        let line = |mut group: Vec<&Change>| {
            group.sort_by_key(|change| self.column(change.subject));
            let Change { kind, subject, test, what } = *group[0];
            let gpus: Vec<&str> = group.iter().filter_map(|it| it.subject.gpu.as_deref()).collect();
            let heading = format!("{}{}", self.title(subject, test), on_gpus(&gpus));
            Line { kind, heading, detail: what.describe() }
        };
        groups.into_iter().map(line).collect()
    }
}
