//! A report as every form sees it: builds and tests alike as entries, and equal ones in groups.

use std::collections::BTreeMap;

use rocsmith_diagnostic::counted;

use crate::changes::{self, Change};
use crate::outcome::Outcome;
use crate::text::short_list;
use crate::{Build, Failure, Report, Subject, Test, TestState};

pub(crate) struct View<'a> {
    pub report: &'a Report,
    pub earlier: Option<&'a Report>,
    pub entries: Vec<Entry<'a>>,
    pub changes: Vec<Change<'a>>,
    /// Each pair of variant and environment, in the order of the run.
    pub setups: Vec<(&'a str, &'a str)>,
}

/// A build or a test.
pub(crate) struct Entry<'a> {
    /// Its place among the entries.
    pub number: usize,
    pub subject: &'a Subject,
    /// `None` for a build.
    pub test: Option<&'a Test>,
    pub outcome: Outcome,
    pub reason: String,
    pub excerpt: &'a str,
    pub seconds: f64,
    pub fails_run: bool,
}

/// Entries with one cause: one step on several GPUs, or all the tests that lacked theirs.
pub(crate) struct Group<'v> {
    pub first: &'v Entry<'v>,
    pub entries: Vec<&'v Entry<'v>>,
}

impl Report {
    pub(crate) fn with_view<T>(&self, earlier: Option<&Report>, draw: impl Fn(&View) -> T) -> T {
        let (report, earlier) = (self.printable(), earlier.map(Report::printable));
        let (report, earlier, entries) = (&report, earlier.as_ref(), report.entries());
        let changes = earlier.map(|earlier| changes::between(earlier, report)).unwrap_or_default();
        let setups = distinct(entries.iter().map(|entry| entry.subject.setup()));
        draw(&View { report, earlier, entries, changes, setups })
    }

    pub(crate) fn entries(&self) -> Vec<Entry<'_>> {
        let builds = self.builds.iter().map(Entry::of_build);
        let tests = self.tests.iter().map(|test| Entry::of_test(test, self.require_gpu));
        builds.chain(tests).enumerate().map(|(number, entry)| Entry { number, ..entry }).collect()
    }
}

impl Subject {
    pub(crate) fn setup(&self) -> (&str, &str) {
        (&self.variant, &self.environment)
    }
}

impl<'a> Entry<'a> {
    fn of_build(build: &'a Build) -> Self {
        Entry {
            number: 0,
            subject: &build.subject,
            test: None,
            outcome: Outcome::of_build(build),
            reason: build.reason.clone().unwrap_or_default(),
            excerpt: excerpt(&build.failure),
            seconds: build.seconds,
            fails_run: build.is_failure(),
        }
    }

    fn of_test(test: &'a Test, require_gpu: bool) -> Self {
        let outcome = Outcome::of_test(test);
        let mut reason = match outcome {
            Outcome::Skipped if test.state == TestState::Passed => {
                "its runner reported a pass, but no GPU is recorded for it".into()
            }
            Outcome::PartlyRun => {
                let is_skipped = |case: &_| Outcome::of_case(test, case) == Outcome::Skipped;
                let skipped = test.cases.iter().filter(|case| is_skipped(case)).count();
                format!("{skipped} of {} skipped", counted(test.cases.len(), "case"))
            }
            _ => test.reason.clone(),
        };
        if test.flaky && outcome != Outcome::Flaky {
            reason += " (flaky)";
        }
        Entry {
            number: 0,
            subject: &test.subject,
            test: Some(test),
            outcome,
            reason,
            excerpt: excerpt(&test.failure),
            seconds: test.seconds,
            fails_run: test.fails_run(require_gpu),
        }
    }

    pub fn test_name(&self) -> Option<&'a str> {
        self.test.map(|test| test.name.as_str())
    }

    /// Whether it ran on a real GPU, and so says something of the code.
    pub fn ran_on_gpu(&self) -> bool {
        self.test.is_some_and(Test::had_gpu) && !self.outcome.is_machines_fault()
    }

    /// Whether it fails the run only because a GPU is required.
    pub fn lacks_required_gpu(&self) -> bool {
        self.fails_run && !self.outcome.is_failure()
    }

    /// The outcome and its reason, in one line.
    pub fn verdict(&self) -> String {
        let required = if self.lacks_required_gpu() { ", but a GPU is required" } else { "" };
        let colon = if self.reason.is_empty() { "" } else { ": " };
        format!("{}{required}{colon}{}", self.outcome.word(), self.reason)
    }
}

fn excerpt(failure: &Option<Failure>) -> &str {
    failure.as_ref().map_or("", |failure| &failure.excerpt)
}

impl View<'_> {
    /// What fails the run, the worst first.
    pub fn failures(&self) -> Vec<Group<'_>> {
        self.groups(|entry| entry.fails_run)
    }

    /// Tests that neither fail the run nor simply passed.
    pub fn caveats(&self) -> Vec<Group<'_>> {
        self.groups(|entry| !entry.fails_run && entry.outcome < Outcome::Passed)
    }

    fn groups<'v>(&'v self, is_wanted: impl Fn(&Entry) -> bool) -> Vec<Group<'v>> {
        let groups = grouped(self.entries.iter().filter(|entry| is_wanted(entry)), |entry| {
            let Subject { component, gpu, .. } = entry.subject;
            // "there is no gfx90a" and "there is no gfx942" are one reason.
            let neutral =
                |text: &str| gpu.as_ref().map_or(text.into(), |it| text.replace(it, "\0"));
            let texts = (neutral(&entry.reason), neutral(entry.excerpt));
            let step = (component, entry.subject.setup(), entry.test_name());
            let is_about_step = !matches!(entry.outcome, Outcome::BuiltOnly | Outcome::Emulated);
            (is_about_step.then_some(step), gpu.is_some(), entry.outcome, texts)
        });
        let group = |mut entries: Vec<&'v Entry<'v>>| {
            entries.sort_by_key(|entry| self.column(entry.subject));
            Group { first: entries[0], entries }
        };
        let mut groups: Vec<Group> = groups.into_iter().map(group).collect();
        groups.sort_by_key(|group| group.first.outcome);
        groups
    }

    /// Orders by GPU as the run lists them, whichever shard had which.
    pub fn column(&self, subject: &Subject) -> Option<usize> {
        self.report.gpus.iter().position(|gpu| subject.gpu.as_ref() == Some(gpu))
    }

    /// `None` where there is only one, which then goes without saying.
    pub fn setup_name(&self, setup: (&str, &str)) -> Option<String> {
        (self.setups != [setup]).then(|| format!("{}, {}", setup.0, setup.1))
    }

    /// `rocrand`, or `rocrand test unit (debug, host)`.
    pub fn title(&self, subject: &Subject, test: Option<&str>) -> String {
        let test = test.map(|name| format!(" test {name}")).unwrap_or_default();
        let setup = self.setup_name(subject.setup()).map(|name| format!(" ({name})"));
        format!("{}{test}{}", subject.component, setup.unwrap_or_default())
    }

    /// That of its one step, or `5 tests of rocrand, rocfft`.
    pub fn group_title(&self, group: &Group) -> String {
        let steps = group
            .entries
            .iter()
            .map(|it| (&it.subject.component, it.subject.setup(), it.test_name()));
        match &distinct(steps)[..] {
            [_] => self.title(group.first.subject, group.first.test_name()),
            steps => {
                let components = distinct(steps.iter().map(|(component, ..)| *component));
                format!("{} tests of {}", group.entries.len(), short_list(&components))
            }
        }
    }

    /// `rocrand test unit on gfx90a, gfx942`.
    pub fn heading(&self, group: &Group) -> String {
        format!("{}{}", self.group_title(group), on_gpus(&group.gpus()))
    }
}

impl Group<'_> {
    pub fn gpus(&self) -> Vec<&str> {
        distinct(self.entries.iter().filter_map(|entry| entry.subject.gpu.as_deref()))
    }

    pub fn verdict(&self) -> String {
        self.first.verdict() + self.likewise()
    }

    pub fn reason(&self) -> String {
        self.first.reason.clone() + self.likewise()
    }

    fn likewise(&self) -> &'static str {
        let is_same = self.entries.iter().all(|entry| entry.reason == self.first.reason);
        if is_same { "" } else { ", and likewise for each GPU" }
    }
}

pub(crate) fn on_gpus(gpus: &[&str]) -> String {
    if gpus.is_empty() { String::new() } else { format!(" on {}", short_list(gpus)) }
}

/// Items with equal keys together, in the order in which the keys first appear.
pub(crate) fn grouped<T, K: Ord>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let (mut places, mut groups) = (BTreeMap::new(), Vec::<Vec<T>>::new());
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}

pub(crate) fn distinct<T: Ord + Copy>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    grouped(items, |item| *item).into_iter().map(|equal| equal[0]).collect()
}
