//! From changes to verdicts, along the graph of dependencies.

use std::collections::BTreeMap;
use std::fmt;

use rocsmith_diagnostic::Result;
use rocsmith_target::TargetList;
use serde::Serialize;

use super::changes::Side;
use super::installed::{Finding, Level};
use super::{Change, CodeComparison, Found, Kind, Survey};

/// The later one asks for more work.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    #[default]
    Untouched,
    /// One GPU stands for all.
    AsicIndependent,
    Sweep,
}

#[derive(Debug, Clone, Serialize)]
pub struct Affected {
    pub name: String,
    pub verdict: Verdict,
    /// One line. `None` if it is untouched.
    pub reason: Option<String>,
    /// The gravest first.
    pub changes: Vec<Change>,
    /// The requested ones that it can be built for.
    pub gpus: TargetList,
    /// Whether its installed files may be other ones, and not merely its tests or its packages.
    pub rebuilt: bool,
}

/// What became of a component's build, which is all that its dependents take from it.
#[derive(Clone, Copy, Default)]
struct Effect {
    verdict: Verdict,
    /// Every change that reaches it is declared `host-only`.
    is_declared: bool,
    /// The earlier revision cannot be built in the present environment.
    is_incomparable: bool,
    /// Its dependents may run other GPU code than before, even if their own is the same.
    reaches_run_time: bool,
}

impl Survey<'_> {
    /// In build order. With a `comparison`, both revisions are built where that can tell something.
    pub fn verdicts(&self, comparison: Option<&CodeComparison<'_>>) -> Result<Vec<Affected>> {
        let (mut effects, mut verdicts) = (BTreeMap::new(), Vec::new());
        for found in &self.found {
            let (changes, mut effect) = found.with_dependencies(&effects);
            let mut evidence = None;
            let can_tell = effect.verdict != Verdict::Untouched
                && !(effect.is_incomparable || effect.reaches_run_time);
            if let (Some(comparison), Some(earlier), true) = (comparison, &self.earlier, can_tell) {
                let finding = comparison.run(
                    earlier,
                    Side { stack: self.stack, component: found.component, gpus: &found.gpus },
                )?;
                if effect.is_declared && finding.level == Level::Differs {
                    comparison.builder.reporter.warn(&format!(
                        "{}: `host-only` names a path that GPU code is made from: {}",
                        found.component.name, finding.text
                    ));
                }
                evidence = effect.weigh(finding);
            } else {
                effect.reaches_run_time = effect.verdict == Verdict::Sweep;
            }
            effects.insert(found.component.name.as_str(), effect);
            verdicts.push(found.conclude(changes, effect, evidence));
        }
        Ok(verdicts)
    }
}

impl Effect {
    /// Returns what the reason should say of the finding, if it counts.
    fn weigh(&mut self, finding: Finding) -> Option<String> {
        self.verdict = match finding.level {
            Level::Same => Verdict::AsicIndependent,
            // A declaration settles what the built files leave open.
            Level::Doubt if self.is_declared => return None,
            Level::Doubt | Level::Differs | Level::Unbuilt => Verdict::Sweep,
        };
        self.reaches_run_time = finding.reaches_run_time;
        self.is_declared &= self.verdict != Verdict::Sweep;
        Some(finding.text)
    }
}

impl Found<'_> {
    fn with_dependencies(&self, effects: &BTreeMap<&str, Effect>) -> (Vec<Change>, Effect) {
        let mut changes = self.changes.clone();
        let has = |kind: Kind| self.changes.iter().any(|change| change.kind == kind);
        let is_incomparable = has(Kind::Unknown) || has(Kind::Environment);
        let verdict = match (is_incomparable || has(Kind::Build), has(Kind::HostOnly)) {
            (true, _) => Verdict::Sweep,
            (false, true) => Verdict::AsicIndependent,
            (false, false) => Verdict::Untouched,
        };
        let is_declared = verdict != Verdict::Sweep;
        let mut effect = Effect { verdict, is_declared, is_incomparable, reaches_run_time: false };

        let mut dependencies = Vec::from_iter(
            (self.component.depends.iter().filter(|_| !self.gpus.is_empty()))
                .filter_map(|it| Some((it, *effects.get(it.name.as_str())?)))
                .filter(|(_, theirs)| theirs.verdict != Verdict::Untouched),
        );
        dependencies.sort_by_key(|(_, theirs)| std::cmp::Reverse(theirs.verdict));
        for (dependency, theirs) in dependencies {
            let how = match theirs.verdict {
                Verdict::Sweep => "which needs a sweep",
                _ => "whose change is ASIC-independent",
            };
            let what = format!("it depends on {}, {how}", dependency.name);
            changes.push(Change::new(Kind::Dependency, what));
            effect.verdict = effect.verdict.max(theirs.verdict);
            effect.is_declared &= theirs.is_declared;
            effect.is_incomparable |= theirs.is_incomparable;
            effect.reaches_run_time |= theirs.reaches_run_time && !dependency.is_tool;
        }
        changes.sort_by_key(|change| change.kind);
        (changes, effect)
    }

    fn conclude(&self, changes: Vec<Change>, effect: Effect, evidence: Option<String>) -> Affected {
        let check = changes.iter().find(|change| change.kind == Kind::GpuCheck);
        let verdict = match (check, changes.is_empty()) {
            (Some(_), _) => Verdict::Sweep,
            (None, false) => effect.verdict.max(Verdict::AsicIndependent),
            (None, true) => Verdict::Untouched,
        };
        let own = changes.iter().find(|it| {
            it.kind == Kind::HostOnly && verdict != Verdict::Sweep && effect.is_declared
        });
        let (deciding, evidence) = match check.filter(|_| effect.verdict != Verdict::Sweep) {
            Some(check) => (Some(check), None),
            None => (own.or(changes.first()), evidence),
        };
        let reason = deciding.map(|change| {
            let more = match changes.len() - 1 {
                0 => String::new(),
                count => format!(" (and {count} more)"),
            };
            let is_same_build = verdict != Verdict::Sweep && effect.verdict == Verdict::Untouched;
            let evidence = evidence.or(is_same_build.then(|| "its build is the same".into()));
            format!(
                "{}{more}{}",
                change.what,
                evidence.map(|it| format!("; {it}")).unwrap_or_default()
            )
        });
        let (name, gpus) = (self.component.name.clone(), self.gpus.clone());
        Affected {
            name,
            verdict,
            reason,
            changes,
            gpus,
            rebuilt: effect.verdict != Verdict::Untouched,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Verdict::Untouched => "untouched",
            Verdict::AsicIndependent => "ASIC-independent",
            Verdict::Sweep => "multi-GPU sweep",
        })
    }
}
