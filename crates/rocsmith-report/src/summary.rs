//! What a run amounts to: its verdict, its counts, and how much of it met a GPU.

use std::collections::BTreeMap;

use rocsmith_diagnostic::{Error, Result, counted};

use crate::Report;
use crate::outcome::Outcome;
use crate::text::short_list;
use crate::view::{Entry, View};

const MOST_FAILURES: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    Failed,
    /// Nothing failed, but not all was tested on a GPU.
    NoFailures,
    Passed,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Verdict::Failed => "Failed",
            Verdict::NoFailures => "No failures",
            Verdict::Passed => "Passed",
        }
    }
}

pub(crate) struct Tally {
    pub noun: &'static str,
    pub counts: BTreeMap<Outcome, usize>,
}

impl Tally {
    pub fn of(noun: &'static str, outcomes: impl IntoIterator<Item = Outcome>) -> Tally {
        let mut counts = BTreeMap::new();
        outcomes.into_iter().for_each(|outcome| *counts.entry(outcome).or_default() += 1);
        Tally { noun, counts }
    }

    /// Tests on the host are counted apart, so that they never pad the count of GPU tests.
    pub fn by_kind(entries: &[&Entry]) -> Vec<Tally> {
        let noun = |entry: &Entry| match (entry.test, &entry.subject.gpu) {
            (None, _) => "build",
            (_, Some(_)) => "GPU test",
            (_, None) => "host-only test",
        };
        let tally = |wanted| {
            let entries = entries.iter().filter(|entry| noun(entry) == wanted);
            Tally::of(wanted, entries.map(|entry| entry.outcome))
        };
        let all = ["build", "GPU test", "host-only test"].map(tally);
        all.into_iter().filter(|tally| tally.total() > 0).collect()
    }

    pub fn total(&self) -> usize {
        self.counts.values().sum()
    }

    /// `3 builds (1 blocked, 2 built)`.
    pub fn line(&self) -> String {
        let parts = self.counts.iter().map(|(outcome, &count)| amount(*outcome, count));
        format!("{} ({})", counted(self.total(), self.noun), Vec::from_iter(parts).join(", "))
    }
}

pub(crate) fn amount(outcome: Outcome, count: usize) -> String {
    match outcome {
        Outcome::BuildFailed => format!("{count} failed"),
        Outcome::WrongCode => format!("{count} with wrong code"),
        Outcome::NotRun => format!("{} lost", counted(count, "job")),
        Outcome::MachineFault | Outcome::KnownFailure => counted(count, outcome.word()),
        _ => format!("{count} {}", outcome.word()),
    }
}

/// What a reader must know before all else.
pub(crate) struct Notice {
    pub headline: String,
    pub detail: String,
}

impl View<'_> {
    pub fn verdict(&self) -> Verdict {
        let has_gap = self.entries.iter().any(|entry| entry.outcome.is_gap());
        match self.report.succeeded() {
            false => Verdict::Failed,
            true if has_gap || !self.notices().is_empty() => Verdict::NoFailures,
            true => Verdict::Passed,
        }
    }

    pub fn tallies(&self) -> Vec<Tally> {
        Tally::by_kind(&Vec::from_iter(&self.entries))
    }

    pub fn ran_on(&self, gpu: &str) -> bool {
        self.entries.iter().any(|it| it.ran_on_gpu() && it.subject.gpu.as_deref() == Some(gpu))
    }

    pub fn notices(&self) -> Vec<Notice> {
        let shard = self.report.shard.map(|shard| Notice {
            headline: format!("This is only shard {shard} of the run."),
            detail: "rocsmith report merge joins it with the others.".into(),
        });
        self.coverage().into_iter().chain(shard).collect()
    }

    /// `None` if every GPU test ran on its GPU, and every GPU had one.
    fn coverage(&self) -> Option<Notice> {
        let gpus = self.gpus();
        let (used, unused): (Vec<&str>, Vec<&str>) = gpus.iter().partition(|gpu| self.ran_on(gpu));
        let tests = self.entries.iter().filter(|it| it.test.is_some() && it.subject.gpu.is_some());
        let missed =
            |entry: &&Entry| !entry.ran_on_gpu() || entry.test.is_some_and(|it| it.missed_gpu());
        let (missed, all) = (tests.clone().filter(missed).count(), tests.count());
        let (headline, detail) = if used.is_empty() {
            let detail = match (all, &self.report.tier) {
                (0, None) => "No tests were asked for.",
                (0, _) => "The run had no test that needs one.",
                _ => "This run does not show that the GPU code works.",
            };
            ("Nothing ran on a GPU.".into(), detail.into())
        } else if !unused.is_empty() {
            let headline = format!("Tests ran on {} of {} GPUs.", used.len(), gpus.len());
            (headline, format!("Nothing ran on {}.", short_list(&unused)))
        } else if missed > 0 {
            let tests = counted(all, "GPU test");
            (format!("{missed} of {tests} did not run in full on a GPU."), String::new())
        } else {
            return None;
        };
        Some(Notice { headline, detail })
    }

    /// The whole run in one line.
    pub fn summary(&self) -> String {
        let mut counts: Vec<String> = self.tallies().iter().map(Tally::line).collect();
        counts.extend(counts.is_empty().then(|| "nothing was built or tested".into()));
        let notices: String = self.notices().iter().map(|it| format!(" {}", it.headline)).collect();
        format!("{}: {}.{notices}", self.verdict().word(), counts.join(", "))
    }

    fn error(&self) -> Error {
        let count = |is_counted: fn(&Entry) -> bool| {
            self.entries.iter().filter(|entry| entry.fails_run && is_counted(entry)).count()
        };
        let lost = count(|it| it.outcome.is_machines_fault());
        let missed = count(|it| it.lacks_required_gpu());
        let causes = [
            (count(|it| it.outcome <= Outcome::WrongCode), "build", "failed"),
            (count(|it| it.outcome == Outcome::Blocked), "build", "could not start"),
            (count(|it| it.outcome == Outcome::Failed), "test", "failed"),
            (lost, "step", "met a fault of the machine"),
            (missed, "GPU test", "did not run in full on a GPU"),
        ];
        let causes: Vec<String> = (causes.iter().filter(|(count, ..)| *count > 0))
            .map(|(count, noun, verb)| format!("{} {verb}", counted(*count, noun)))
            .collect();
        let failures = self.failures();
        let mut error = Error::failed(causes.join(", "));
        for group in failures.iter().take(MOST_FAILURES) {
            error = error.detail(format!("{}: {}", self.heading(group), group.verdict()));
        }
        if failures.len() > MOST_FAILURES {
            error = error.detail(format!("and {} more", failures.len() - MOST_FAILURES));
        }
        error.help(match count(|_| true) {
            all if all == missed => {
                "run them on a machine with these GPUs, or drop `--require-gpu`"
            }
            all if all == lost + missed => "check the machine, and run again",
            _ => "the report's index.html has each failure's first error",
        })
    }
}

impl Report {
    /// Fails unless the run succeeded, and says why.
    pub fn into_result(&self) -> Result<()> {
        if self.succeeded() { Ok(()) } else { Err(self.with_view(None, |view| view.error())) }
    }
}
