//! Tests across the modules. `tests/e2e/long/reports` gives the same files to real readers.

mod changes;
mod forms;
mod merge;
mod truth;

use std::path::Path;

use crate::*;

fn sample() -> Report {
    Report::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/report"))
        .unwrap()
}

/// One component, built for one GPU and passed on it.
fn passing() -> Report {
    let mut report = sample();
    let is_kept =
        |it: &Subject| it.component == "saxpy" && it.gpu.as_deref() == Some("gfx90a:xnack-");
    report.builds.retain(|build| is_kept(&build.subject));
    report.tests.retain(|test| is_kept(&test.subject));
    Report { gpus: vec!["gfx90a:xnack-".into()], spans: Vec::new(), ..report }
}

fn built_only(mut report: Report) -> Report {
    for test in &mut report.tests {
        let (subject, name) = (test.subject.clone(), test.name.clone());
        *test = Test { subject, name, state: TestState::BuiltOnly, ..Test::default() };
    }
    report
}

fn drawn(report: &Report, render: fn(&view::View) -> String) -> String {
    report.with_view(None, render)
}

fn summary(report: &Report) -> String {
    report.table(None).lines().last().unwrap().into()
}

#[track_caller]
fn assert_contains(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}
