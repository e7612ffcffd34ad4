//! A test that did not run on a GPU is never reported as passed on one.

use TestState::*;

use super::*;

/// One test in every state that the model allows, also those that contradict themselves.
fn every_report() -> Vec<Report> {
    let states = [Passed, Failed, Emulated, BuiltOnly, Skipped];
    let cases = [Passed, Failed, Skipped].into_iter().flat_map(|state| {
        [false, true].map(|known| vec![Case { state, known, ..Case::default() }])
    });
    let (base, mut reports) = (Report { builds: Vec::new(), ..passing() }, Vec::new());
    for cases in cases.chain([Vec::new()]) {
        for (state, bits) in states.into_iter().flat_map(|it| (0..64).map(move |bits| (it, bits))) {
            let [needs_gpu, has_device, flaky, known, is_machine, require_gpu] =
                [1, 2, 4, 8, 16, 32].map(|bit| bits & bit != 0);
            let mut test =
                Test { state, flaky, known, cases: cases.clone(), ..base.tests[0].clone() };
            test.subject.gpu.take_if(|_| !needs_gpu);
            test.device.take_if(|_| !has_device);
            test.failure =
                is_machine.then(|| Failure { blame: Blame::Machine, ..Failure::default() });
            reports.push(Report { tests: vec![test], require_gpu, ..base.clone() });
        }
    }
    reports
}

/// The element in each test case that judges it, or `passed`.
fn junit_results(report: &Report) -> Vec<String> {
    let xml = drawn(report, junit::render);
    let document = roxmltree::Document::parse(&xml).unwrap();
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
    cases
        .map(|it| it.first_element_child().map_or("passed", |it| it.tag_name().name()).into())
        .collect()
}

#[test]
fn junit_fails_exactly_when_the_run_does() {
    for report in every_report() {
        let fails = junit_results(&report).iter().any(|it| it == "failure" || it == "error");
        assert_eq!(fails, !report.succeeded(), "{:#?}", (report.require_gpu, &report.tests));
        assert_eq!(fails, report.into_result().is_err_and(|error| !error.message().is_empty()));
    }
}

#[test]
fn no_form_shows_a_pass_without_a_gpu() {
    let lacks_gpu = |test: &Test| {
        test.subject.gpu.is_some()
            && (test.device.is_none() || ![Passed, Failed].contains(&test.state))
    };
    for mut report in every_report().into_iter().filter(|report| lacks_gpu(&report.tests[0])) {
        report.tests[0].reason.clear();
        let results = junit_results(&report);
        assert!(!results.iter().any(|it| it == "passed" || it == "flakyFailure"), "{report:#?}");
        let page = drawn(&report, html::render);
        let body = page.split_once("</style>").unwrap().1;
        assert!(!body.contains("good"), "{report:#?}");
        for text in [body, &report.table(None), &drawn(&report, markdown::render)] {
            let text = text.replace("Neither passed nor failed", "");
            assert!(!text.to_lowercase().contains("passed"), "{text}");
            assert_contains(text, &["Nothing ran on a GPU."]);
        }
    }
}

#[test]
fn a_run_has_passed_only_if_all_of_it_met_its_gpu() {
    assert_eq!(summary(&passing()), "Passed: 1 build (1 built), 1 GPU test (1 passed).");
    let changed = |change: fn(&mut Report)| {
        let mut report = passing();
        change(&mut report);
        let summary = summary(&report);
        assert!(summary.starts_with("No failures: "), "{summary}");
        summary
    };
    assert_contains(changed(|it| it.tests.clear()), &["Nothing ran on a GPU."]);
    assert_contains(changed(|it| *it = Report::default()), &["nothing was built or tested"]);
    assert_contains(changed(|it| it.gpus.push("gfx942".into())), &["Tests ran on 1 of 2 GPUs."]);
    assert_contains(changed(|it| it.shard = "1/2".parse().ok()), &["only shard 1/2"]);
    assert_contains(
        changed(|it| it.tests[0].cases[0].state = Skipped),
        &["1 partly run", "not run in full"],
    );
    assert_contains(
        changed(|it| it.tests[0].subject.gpu = None),
        &["1 host-only test (1 passed)", "Nothing ran on a GPU."],
    );
}

#[test]
fn a_cell_is_partly_run_if_one_of_its_tests_did_not_run() {
    let mut report = passing();
    report.tests.push(Test { name: "big".into(), ..built_only(passing()).tests.remove(0) });
    assert_contains(report.table(None), &["saxpy  partly run"]);
}

#[test]
fn a_crash_after_passing_cases_is_a_failure_in_junit() {
    let mut report = Report { builds: Vec::new(), ..passing() };
    report.tests[0].state = Failed;
    assert_eq!(junit_results(&report), ["passed", "passed", "failure"]);
}

#[test]
fn the_error_says_what_failed_or_did_not_run() {
    let error = sample().into_result().unwrap_err();
    assert_eq!(error.kind().exit_code(), 1);
    assert_eq!(
        error.message(),
        "2 builds failed, 1 build could not start, 1 test failed, 2 steps met a fault of the machine"
    );
    assert_contains(error, &["saxpy test unit on gfx942: failed: 1 of 2 cases failed"]);

    let report = built_only(passing());
    report.into_result().unwrap();
    assert_contains(
        Report { require_gpu: true, ..report }.into_result().unwrap_err(),
        &[
            "1 GPU test did not run",
            "saxpy test unit on gfx90a:xnack-: built only",
            "--require-gpu",
        ],
    );
}
