use super::*;

fn changes(earlier: &Report, report: &Report) -> Vec<String> {
    let lines = report.with_view(Some(earlier), |view| view.change_lines());
    lines.iter().map(|line| format!("{}: {}", line.kind.word(), line.detail)).collect()
}

fn failing() -> Report {
    let mut report = passing();
    report.tests[0].state = TestState::Failed;
    report
}

#[test]
fn a_failure_is_fixed_only_by_a_pass() {
    assert_eq!(changes(&passing(), &failing()), ["newly failing: passed → failed"]);
    assert_eq!(changes(&failing(), &passing()), ["fixed: failed → passed"]);
    assert_eq!(changes(&failing(), &built_only(passing())), ["no longer run: failed → built only"]);
    let mut excused = failing();
    excused.tests[0].known = true;
    assert_eq!(changes(&failing(), &excused), ["changed: failed → known failure"]);
    assert_eq!(changes(&sample(), &sample()), [""; 0]);
}

#[test]
fn what_a_shard_or_a_broken_build_lacks_is_not_gone() {
    let mut untested = Report { tests: Vec::new(), ..passing() };
    assert_eq!(changes(&passing(), &untested), ["gone: passed → absent"]);
    assert_eq!(changes(&untested, &passing()), ["added: absent → passed"]);
    assert_eq!(changes(&untested, &failing()), ["newly failing: absent → failed"]);

    let shard = Report { shard: "1/2".parse().ok(), ..untested.clone() };
    assert_eq!([changes(&passing(), &shard), changes(&shard, &passing())].concat(), [""; 0]);
    untested.builds[0].state = BuildState::Failed;
    assert_eq!(changes(&passing(), &untested), ["newly failing: built → build failed"]);
    untested.tests = built_only(passing()).tests;
    assert_eq!(changes(&passing(), &untested), ["newly failing: built → build failed"]);
}

#[test]
fn a_size_has_changed_once_it_is_notable() {
    let sized = |code, installed| {
        let mut report = passing();
        (report.builds[0].gpu_code_size, report.builds[0].installed_size) =
            (Some(code), Some(installed));
        report
    };
    let earlier = sized(1 << 20, 2000);
    assert_eq!(changes(&earlier, &sized((1 << 20) + 10_000, 3000)), [""; 0]);
    assert_eq!(
        changes(&earlier, &sized(3 << 19, 9000)),
        ["grew: GPU code 1.0 MiB → 1.5 MiB (+50%)"]
    );
    assert_eq!(
        changes(&earlier, &sized(1 << 20, 500)),
        ["shrank: installed files 2.0 KiB → 500 B (-75%)"]
    );
}
