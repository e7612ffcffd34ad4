use super::*;

#[test]
fn the_sample_in_each_form() {
    let (report, mut earlier) = (sample(), sample());
    earlier.builds[0].gpu_code_size = Some(1 << 19);
    earlier.tests[4].state = TestState::Passed;
    insta::assert_snapshot!("table", report.table(Some(&earlier)));
    insta::assert_snapshot!("markdown", report.with_view(Some(&earlier), markdown::render));
    let mut report = report;
    report.builds.retain(|build| build.subject.component == "sparse");
    insta::assert_snapshot!("junit", drawn(&report, junit::render));
}

#[test]
fn what_is_written_is_read_back() {
    let dir = tempfile::tempdir().unwrap();
    let files = sample().write(&dir.path().join("sweep"), Some(&passing())).unwrap();
    let names: Vec<_> = files.iter().map(|file| file.file_name().unwrap()).collect();
    assert_eq!(names, ["report.json", "junit.xml", "summary.md", "index.html"]);
    for path in [&files[0], &dir.path().join("sweep"), dir.path()] {
        assert_eq!(Report::load(path).unwrap(), sample());
    }
    sample().write(&dir.path().join("test"), None).unwrap();
    assert_contains(Report::load(dir.path()).unwrap_err(), &["holds two reports"]);
}

#[test]
fn each_variant_has_its_grid_and_a_wide_one_goes_on_below() {
    let mut report = passing();
    report.gpus.extend((0..30).map(|number| format!("gfx11{number:02}")));
    let mut debug = report.builds[0].clone();
    (debug.subject.variant, debug.state) = ("debug".into(), BuildState::Failed);
    report.builds.push(debug);
    let table = report.table(None);
    assert_contains(&table, &["[release, locked]", "[debug, locked]", "saxpy (debug, locked) on"]);
    assert_eq!(table.matches("gfx1129").count(), 2);
    assert!(table.lines().filter(|line| line.starts_with('[')).all(|line| line.len() <= 132));
}

#[test]
fn a_report_without_builds_has_a_row_for_each_test() {
    let table = Report { builds: Vec::new(), ..sample() }.table(None);
    assert_contains(table, &["\nsaxpy / headers  -", "\nsaxpy / unit     emulated"]);
}

#[test]
fn many_cases_do_not_swell_the_page_or_hide_a_failure() {
    let mut report = passing();
    let test = &mut report.tests[0];
    test.state = TestState::Failed;
    test.cases = vec![test.cases[0].clone(); 5000];
    test.cases.push(Case { name: "the-last".into(), state: TestState::Failed, ..Case::default() });
    let page = drawn(&report, html::render);
    assert_contains(&page, &["the-last", "5000 passed", "4901 more"]);
    assert!(page.len() < 60_000);
}

#[test]
fn cases_of_one_name_stay_apart_in_junit() {
    let mut report = passing();
    report.tests[0].cases[1].name = "small".into();
    assert_contains(drawn(&report, junit::render), &["\"unit/small\"", "\"unit/small (2)\""]);
}

#[test]
fn one_cause_is_told_once_with_its_gpus_in_order() {
    let mut report = built_only(sample());
    report.tests.retain(|test| test.subject.gpu.is_some());
    report.tests.reverse();
    for test in &mut report.tests {
        test.reason = format!("there is no {}", test.subject.gpu.as_ref().unwrap());
    }
    let line = "10 tests of fft, saxpy, blas on gfx1030, gfx1100, gfx90a:xnack-, gfx942: \
                built only: there is no gfx1030, and likewise for each GPU";
    assert_contains(report.table(None), &[line]);
}

#[test]
fn senseless_numbers_are_drawn_without_a_panic() {
    for number in [0.0, -1.0, 1e-300, f64::MAX, f64::MIN, f64::NAN] {
        let mut report = Report { started: number, seconds: number, ..sample() };
        (report.spans[0].started, report.spans[1].seconds) = (number, number);
        report.builds[0].gpu_code_size = Some(number as u64);
        let dir = tempfile::tempdir().unwrap();
        assert_eq!(report.write(dir.path(), Some(&sample())).unwrap().len(), 4);
    }
}

#[test]
fn a_log_links_only_below_the_page() {
    let link = |log: &str| {
        let mut report = passing();
        report.tests[0].log = Some(log.into());
        let page = drawn(&report, html::render);
        Some(page.split_once("\">log</a>")?.0.rsplit('"').next()?.to_string())
    };
    assert_eq!(link("logs/gfx90a:xnack+ #1.log").unwrap(), "logs/gfx90a%3Axnack%2B%20%231.log");
    assert_eq!(link("javascript:x").unwrap(), "javascript%3Ax");
    assert_eq!(["/log", "//example.org/log", "../log"].map(link), [None, None, None]);
}
