//! What stands of an earlier run once its failed tests have been run again.

use rocsmith_report::{Report, Test, TestState};

/// All of `earlier`'s tests, as they stand after `again`.
pub fn after_rerun(earlier: &Report, again: &Report) -> Vec<Test> {
    let is_same_build = earlier.build == again.build;
    let update = |before: &Test| {
        let is_it = |test: &&Test| test.subject == before.subject && test.name == before.name;
        match again.tests.iter().find(is_it) {
            None if is_same_build => before.clone(),
            None => Test {
                subject: before.subject.clone(),
                name: before.name.clone(),
                host: before.host.clone(),
                reason: "it has not run since the build changed".into(),
                ..Test::default()
            },
            Some(now) if before.is_failure() && !takes_back(now, before) => before.clone(),
            Some(now) => {
                let had_run = before.is_failure() && before.log.is_some();
                let is_luck = is_same_build && had_run && now.state == TestState::Passed;
                Test { flaky: now.flaky || is_luck, ..now.clone() }
            }
        }
    };
    earlier.tests.iter().map(update).collect()
}

/// Only a run as real as the one that failed can.
fn takes_back(now: &Test, before: &Test) -> bool {
    match now.state {
        TestState::Passed | TestState::Failed => true,
        TestState::Emulated => before.device.is_none(),
        // Its programs did not build before, and now they do.
        TestState::BuiltOnly => before.log.is_none() && before.device.is_none(),
        TestState::Skipped => false,
    }
}

#[cfg(test)]
mod tests {
    use rocsmith_report::Device;

    use super::*;
    use TestState::*;

    #[test]
    fn a_failure_stays_until_it_has_really_run_and_a_pass_until_something_changes() {
        let test = |name: &str, state| {
            let ran = matches!(state, Passed | Failed);
            Test {
                name: name.into(),
                state,
                log: ran.then(String::new),
                device: ran.then(Device::default),
                ..Test::default()
            }
        };
        let earlier =
            Report { tests: vec![test("good", Passed), test("bad", Failed)], ..Report::default() };
        let after = |build: &str, state| {
            let again = Report {
                build: build.into(),
                tests: vec![test("bad", state)],
                ..Report::default()
            };
            Vec::from_iter(after_rerun(&earlier, &again).iter().map(|it| (it.state, it.flaky)))
        };
        assert_eq!(after("", Passed), [(Passed, false), (Passed, true)]);
        assert_eq!(after("other", Passed), [(Skipped, false), (Passed, false)]);
        for state in [BuiltOnly, Emulated, Skipped] {
            assert_eq!(after("", state), [(Passed, false), (Failed, false)]);
        }
    }
}
