//! From how a test's runs went to its state, with the reason.

use rocsmith_os::IS_WINDOWS;
use rocsmith_recipe::{Runner, Suite};
use rocsmith_report::{Blame, Case, Failure, Test, TestState};
use rocsmith_target::Target;
use rocsmith_toolchain::{Ending, shows_machine_fault};

use super::cases::tells_of_no_run;
use super::runner::Attempt;

/// Automake's convention, which Meson and most shell tests follow.
const SKIPPED: Ending = Ending::Exited(77);
const KILLED: Ending = Ending::Exited(if IS_WINDOWS { NO_MEMORY } else { 128 + 9 });

/// Windows' own reasons to end a program.
const NO_MEMORY: i32 = 0xC000_0017_u32.cast_signed();
const DLL_NOT_FOUND: i32 = 0xC000_0135_u32.cast_signed();

pub(crate) fn last_lines(output: &str) -> String {
    let lines = Vec::from_iter(output.trim().lines().rev().take(20));
    let cut = |line: &&str| line.chars().take(300).collect::<String>();
    Vec::from_iter(lines.iter().rev().map(cut)).join("\n")
}

/// Fills in `test`, which may hold the verdict on an earlier attempt.
/// `device` is what it ran on, or what it was emulated for.
pub(super) fn judge(test: &mut Test, suite: &Suite, attempt: Attempt, device: Option<Target>) {
    let Attempt { ending, output, cases } = attempt;
    let (had_failed, is_listed) = (test.state == TestState::Failed, cases.is_some());
    let earlier = std::mem::replace(&mut test.cases, cases.unwrap_or_default());
    for case in &mut test.cases {
        let failed_before =
            |it: &Case| it.name == case.name && (it.flaky || it.state == TestState::Failed);
        case.flaky =
            case.state == TestState::Passed && had_failed && earlier.iter().any(failed_before);
        case.known = case.state != TestState::Passed && suite.is_known_to_fail(&case.name, device);
    }
    let with = |state| test.cases.iter().filter(move |case| case.state == state);
    let (total, [passed, failed, skipped]) = (
        test.cases.len(),
        [TestState::Passed, TestState::Failed, TestState::Skipped].map(|it| with(it).count()),
    );
    // Any other code has a further cause, such as a sanitizer's report.
    let is_whole = matches!(
        (suite.runner, ending),
        (Runner::Gtest, Ending::Exited(1))
            | (Runner::Ctest, Ending::Exited(8))
            | (Runner::Cargo, Ending::Exited(101))
    );
    let (state, reason) = match ending {
        Ending::TimedOut => (
            TestState::Failed,
            format!("it was killed at its time limit of {} s", suite.timeout_seconds),
        ),
        KILLED => (TestState::Failed, "it was killed, probably because memory ran out".into()),
        Ending::Exited(DLL_NOT_FOUND) => {
            (TestState::Failed, "a DLL that it needs is missing".into())
        }
        Ending::Exited(code @ ..-255) => {
            (TestState::Failed, format!("it crashed with {code:#010X}"))
        }
        Ending::Exited(code @ 129..193) if !IS_WINDOWS => {
            (TestState::Failed, format!("it died of signal {}", code - 128))
        }
        _ if failed > 0 => (TestState::Failed, format!("{failed} of {total} cases failed")),
        SKIPPED => {
            (TestState::Skipped, skip_reason("it skipped itself", output.trim().lines().last()))
        }
        Ending::Exited(code) if code != 0 => (TestState::Failed, format!("it exited with {code}")),
        _ if !is_listed => (TestState::Failed, "it ended without a list of its cases".into()),
        _ if suite.runner == Runner::Command && tells_of_no_run(&output) => {
            (TestState::Skipped, "GoogleTest ran none of its cases".into())
        }
        _ if suite.runner == Runner::Command && skipped > 0 => {
            (TestState::Passed, format!("it exited with 0, but skipped {skipped} cases"))
        }
        _ if suite.runner == Runner::Command => (TestState::Passed, "it exited with 0".into()),
        _ if total == 0 => (TestState::Skipped, "the runner found no cases".into()),
        _ if passed == 0 => {
            let said = test.cases[0].message.lines().last();
            (TestState::Skipped, skip_reason(&format!("all {total} cases were skipped"), said))
        }
        _ if skipped > 0 => {
            (TestState::Passed, format!("{passed} cases passed, {skipped} skipped"))
        }
        _ => (TestState::Passed, format!("all {total} cases passed")),
    };
    let is_machines = ending == KILLED || shows_machine_fault(&last_lines(&output));
    let unexpected = with(TestState::Failed).find(|case| !case.known);
    test.failure = (state == TestState::Failed).then(|| Failure {
        blame: if is_machines { Blame::Machine } else { Blame::Component },
        excerpt: (unexpected.or(with(TestState::Failed).next()))
            .map_or_else(|| last_lines(&output), |case| format!("{}\n{}", case.name, case.message)),
    });
    // A crash hides the cases after it, so only an entry for the whole test can excuse one.
    let are_cases_known = is_whole && failed > 0 && unexpected.is_none();
    test.known = state == TestState::Failed
        && !is_machines
        && (are_cases_known || suite.is_known_to_fail(&suite.name, device));
    test.flaky = had_failed && state == TestState::Passed;
    // Skipping itself on a second try does not take a failure back.
    if had_failed && state == TestState::Skipped {
        test.cases = earlier;
        test.failure = Some(Failure { excerpt: last_lines(&output), ..Failure::default() });
        test.reason += ", and it was skipped when tried again";
        return;
    }
    (test.state, test.reason) = (state, reason);
}

fn skip_reason(summary: &str, said: Option<&str>) -> String {
    let said = said.map(last_lines).filter(|said| !said.is_empty());
    said.map_or(summary.into(), |said| format!("{summary}: {said}"))
}

/// For a test that passed with something else in the GPU's place.
pub(super) fn mark_emulated(test: &mut Test, why: &str) {
    let states = test.cases.iter_mut().map(|case| &mut case.state).chain([&mut test.state]);
    states.filter(|state| **state == TestState::Passed).for_each(|it| *it = TestState::Emulated);
    test.reason += &format!(", in emulation: {why}");
}
