//! `report merge` and `report show`. `long::reports` gives their files to real readers.

use rocsmith_report::{Report, Shard, Subject};
use serde_json::{Value, json};

use crate::harness::{Project, assert_contains, repository};

/// What a log or a recipe might hold, and each form might take for its own syntax.
pub const MARKUP: &str = "<script>x</script> \"q\" 'r' &amp; a|b ``` *c* [d](e) ]]> \\";

pub fn sample() -> Report {
    Report::load(&repository().join("tests/fixtures/report")).unwrap()
}

/// The sample with colours, control characters and [`MARKUP`] after every text in it.
pub fn marked_up() -> Report {
    fn mark(value: &mut Value) {
        match value {
            Value::String(text) => *text += &format!(" \x1b[1;31m{MARKUP}\x1b[0m\0\x07\r\n# z"),
            Value::Array(items) => items.iter_mut().for_each(mark),
            Value::Object(fields) => (fields.iter_mut())
                .filter(|(name, _)| !["state", "blame"].contains(&name.as_str()))
                .for_each(|(_, value)| mark(value)),
            _ => {}
        }
    }
    let mut value = json!(sample());
    mark(&mut value);
    serde_json::from_value(value).unwrap()
}

/// The sample in the folders `1` and `2`, by GPU. Both have run the host-only test.
fn shards() -> Project {
    let project = Project::empty();
    for index in [1, 2] {
        let shard = Shard { index, count: 2 };
        let (gpus, mut report) = (sample().gpus, Report { shard: Some(shard), ..sample() });
        let place = |it: &Subject| gpus.iter().position(|gpu| it.gpu.as_ref() == Some(gpu));
        let is_own = |it: &Subject| place(it).is_none_or(|place| shard.takes(place));
        report.builds.retain(|build| is_own(&build.subject));
        report.tests.retain(|test| is_own(&test.subject));
        report.spans.retain(|span| is_own(&span.subject));
        report.tests[1].log = Some("logs/saxpy-unit.log".into());
        report.write(&project.path(&index.to_string()), None).unwrap();
        project.write(&format!("{index}/logs/saxpy-unit.log"), format!("log {index}"));
    }
    project
}

#[test]
fn merged_shards_are_the_whole_run_with_its_logs() {
    let project = shards();
    project.copy_fixture("report", "dist/sweep");
    let run = project.run(&["report", "merge", "2", "1/report.json", "--since", "dist"]).exits(1);
    assert_contains(&run.stdout, &["BUILD FAILED", "Nothing has changed since"]);
    assert_eq!(run.stdout.lines().last(), sample().table(None).lines().last());
    run.says(&["error: 2 builds failed", "blas on gfx1100: build failed"]);

    let merged = Report::load(&project.path("dist/sweep")).unwrap();
    let mut logs: Vec<_> = merged.tests.iter().filter_map(|test| test.log.as_ref()).collect();
    logs.dedup();
    let read = |log| project.read(&format!("dist/sweep/{log}"));
    assert_eq!(Vec::from_iter(logs.into_iter().map(read)), ["log 1", "log 2"]);

    let json = project.run(&["report", "merge", "1", "2", "--json"]).exits(1).json();
    assert_eq!(
        json,
        serde_json::from_str::<Value>(&project.read("dist/sweep/report.json")).unwrap()
    );
    assert_eq!(
        (&json["succeeded"], &json["ran_on"]),
        (&json!(false), &json!(["gfx90a:xnack-", "gfx942"]))
    );
}

#[test]
fn a_merge_without_failures_succeeds_unless_a_gpu_was_required() {
    let (project, mut report) = (Project::empty(), sample());
    report.builds.retain(|build| !build.is_failure());
    report.tests.retain(|test| test.device.is_none());
    report.write(&project.path("run"), None).unwrap();
    let run = project.run(&["report", "merge", "run"]).succeeds();
    assert!(run.stdout.starts_with("Nothing ran on a GPU."), "{}", run.stdout);
    project.edit("run/report.json", "\"require_gpu\": false", "\"require_gpu\": true");
    project.run(&["report", "merge", "run"]).exits(1).says(&["4 GPU tests did not run"]);
}

#[test]
fn a_wrong_set_of_shards_writes_nothing() {
    let project = shards();
    project.run(&["report", "merge", "1"]).exits(1).says(&["shard 2/2 of", "is missing"]);
    project.run(&["report", "merge", "1", "2", "1"]).exits(1).says(&["given twice"]);
    project.edit("2/report.json", &sample().build, "other");
    let run = project.run(&["report", "merge", "1", "2"]).exits(1);
    run.says(&["shard 2/2 (2/report.json) is from another build than shard 1/2 (1/report.json)"]);
    assert!(!project.path("dist").exists());
}

#[test]
fn an_unusable_report_is_bad_input() {
    let project = shards();
    let whole = project.read("1/report.json");
    project.run(&["report", "show", "3"]).exits(2).says(&["no report at 3"]);
    for (text, says) in [
        ("", "ends too early"),
        (&whole[..whole.len() / 2], "ends too early"),
        ("<html>", "bad.json:1:1"),
        ("{\"format\": 1, \"artifacts\": []}", "missing field `stack`"),
        ("{\"format\": 2}", "has format 2"),
        (&whole.replace("\"built\"", "\"fine\""), "unknown variant `fine`"),
        (&whole.replace("\"count\": 2", "\"count\": 0"), "`1/0` is not a shard"),
    ] {
        project.write("bad.json", text);
        project.run(&["report", "show", "bad.json"]).exits(2).says(&[says, "help: "]);
    }
    project.run(&["report", "merge", "1", "2", "--since", "bad.json"]).exits(2).says(&["bad.json"]);
    assert!(!project.path("dist").exists());
}

#[test]
fn the_stored_sample_opens_and_leaves_the_latest_sweep_alone() {
    let project = Project::empty();
    project.copy_fixture("report", "old");
    let run = project.run(&["report", "show", "old"]).succeeds();
    assert_eq!(run.stdout.trim_end(), sample().table(None));
    let files = ["index.html", "junit.xml", "logs/saxpy-unit.log", "report.json", "summary.md"];
    assert_eq!(project.files("dist"), files.map(|file| format!("report/{file}")));
    project.run(&["report", "show", "dist/report"]).succeeds().never_says("warning");
    assert_eq!(Report::load(&project.path("dist/report")).unwrap(), sample());
}

#[test]
fn only_logs_in_a_reports_own_folder_are_copied() {
    let (project, mut report) = (Project::empty(), sample());
    project.write("private", "not a log");
    let private = project.path("private").display().to_string();
    for (test, log) in report.tests.iter_mut().zip(["../private", &private, "link", "", "absent"]) {
        test.log = Some(log.into());
    }
    report.write(&project.path("run"), None).unwrap();
    rocsmith_os::fs::symlink(private.as_ref(), &project.path("run/link")).unwrap();
    project
        .run(&["report", "show", "run"])
        .succeeds()
        .says(&["warning: run/report.json names 5 logs"]);
    assert_eq!(project.files("dist").len(), 4);
}

#[test]
fn no_control_character_reaches_the_terminal_or_a_file() {
    let project = Project::empty();
    marked_up().write(&project.path("run"), None).unwrap();
    let run = project.run(&["report", "merge", "run", "--since", "run"]).exits(1);
    assert_contains(&run.stdout, &[MARKUP]);
    let files =
        ["junit.xml", "summary.md", "index.html"].map(|it| project.read(&format!("run/{it}")));
    assert!(!files[0].contains("<script") && !files[2].contains("<script"));
    for text in files.iter().chain([&run.stdout, &run.stderr]) {
        assert!(
            !text.contains("[1;31m") && !text.contains(|it: char| it.is_control() && it != '\n')
        );
    }
}
