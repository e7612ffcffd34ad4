//! The one word for each result. This is the only place that decides what counts as passed.

use serde::Serialize;

use crate::{Blame, Build, BuildState, Case, Failure, Test, TestState};

/// The worst comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Outcome {
    BuildFailed,
    WrongCode,
    Failed,
    MachineFault,
    NotRun,
    Blocked,
    Skipped,
    BuiltOnly,
    Emulated,
    PartlyRun,
    KnownFailure,
    Flaky,
    Passed,
    Built,
    Unsupported,
}

use Outcome::*;

impl Outcome {
    pub fn word(self) -> &'static str {
        self.described().0
    }

    pub fn meaning(self) -> &'static str {
        self.described().1
    }

    fn described(self) -> (&'static str, &'static str) {
        match self {
            BuildFailed => ("build failed", "it did not compile or install"),
            WrongCode => ("wrong code", "it compiled, but with the wrong GPU code"),
            Failed => ("failed", "a test failed"),
            MachineFault => ("machine fault", "the machine failed, not the code"),
            NotRun => ("job lost", "the job that was to build it is lost"),
            Blocked => ("blocked", "something that it needs failed"),
            Skipped => ("skipped", "the test did not run"),
            BuiltOnly => ("built only", "not run: there was no such GPU"),
            Emulated => ("emulated", "something stood in for the GPU"),
            PartlyRun => ("partly run", "only some of it ran on the GPU"),
            KnownFailure => ("known failure", "it failed, as its recipe expects"),
            Flaky => ("flaky", "it failed, then passed on a retry"),
            Passed => ("passed", "on a real GPU, unless it is host only"),
            Built => ("built", "built and verified; no test ran"),
            Unsupported => ("unsupported", "its recipe leaves this GPU out"),
        }
    }

    /// Whether it fails a run even without `require_gpu`.
    pub fn is_failure(self) -> bool {
        self <= Blocked
    }

    pub fn is_machines_fault(self) -> bool {
        matches!(self, MachineFault | NotRun)
    }

    /// Whether a test was left out, or did not get the GPU that it needs.
    pub fn is_gap(self) -> bool {
        matches!(self, Skipped | BuiltOnly | Emulated | PartlyRun)
    }

    pub fn of_build(build: &Build) -> Outcome {
        match build.state {
            BuildState::Built => Built,
            BuildState::Unsupported => Unsupported,
            BuildState::NotRun => NotRun,
            BuildState::Blocked => Blocked,
            _ if blames_machine(&build.failure) => MachineFault,
            BuildState::Failed => BuildFailed,
            BuildState::WrongCode => WrongCode,
        }
    }

    pub fn of_test(test: &Test) -> Outcome {
        match test.state {
            TestState::Failed if test.known => KnownFailure,
            TestState::Failed if blames_machine(&test.failure) => MachineFault,
            TestState::Failed => Failed,
            TestState::Emulated => Emulated,
            TestState::BuiltOnly => BuiltOnly,
            TestState::Skipped => Skipped,
            // A claim without a device to back it.
            TestState::Passed if test.subject.gpu.is_some() && !test.had_gpu() => Skipped,
            TestState::Passed if test.missed_gpu() => PartlyRun,
            TestState::Passed if test.flaky => Flaky,
            TestState::Passed => Passed,
        }
    }

    /// A runner knows nothing of what stood in for the GPU, so a case is no better than its test.
    pub fn of_case(test: &Test, case: &Case) -> Outcome {
        let whole = Outcome::of_test(test);
        match case.state {
            TestState::Failed if case.known || whole == KnownFailure => KnownFailure,
            TestState::Failed if whole == MachineFault => MachineFault,
            TestState::Failed => Failed,
            TestState::Skipped => Skipped,
            TestState::BuiltOnly => BuiltOnly,
            TestState::Emulated => Emulated,
            TestState::Passed if matches!(whole, Skipped | BuiltOnly | Emulated) => whole,
            TestState::Passed if test.subject.gpu.is_some() && !test.had_gpu() => Emulated,
            TestState::Passed if case.flaky => Flaky,
            TestState::Passed => Passed,
        }
    }
}

fn blames_machine(failure: &Option<Failure>) -> bool {
    failure.as_ref().is_some_and(|failure| failure.blame == Blame::Machine)
}
