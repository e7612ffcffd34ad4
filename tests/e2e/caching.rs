//! What makes a component build again, and what does not.

use crate::harness::{Project, ROCSMITH, Run, assert_contains};

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn each_input_rebuilds_and_is_named() {
    let project = Project::notes();
    assert_contains(
        &project.run(&["plan"]).succeeds().stdout,
        &["1. notes 1.0 (cmake)", "to build"],
    );
    assert!(!project.path("dist").exists(), "planning wrote results");
    project.run(&["build"]).succeeds().says(&["building"]);
    project.run(&["build"]).succeeds().says(&["cached"]).did_no_work();

    project.write("src/notes/note.txt", "two\n");
    project.run(&["build"]).succeeds().says(&["`note.txt` changed"]);
    assert_eq!(project.read("dist/stage/notes/usr/share/notes/note.txt"), "two\n");
    project.edit("components/notes.toml", "system", "options = { A = true }\nsystem");
    project.run(&["build"]).succeeds().says(&["the option A changed"]);
    project.run(&["build", "--gpu", "gfx942"]).succeeds().says(&["the GPU list changed"]);
    project.run(&["build"]).succeeds().did_no_work();
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn what_a_build_cannot_see_rebuilds_nothing() {
    let project = Project::notes();
    project.run(&["build"]).succeeds();
    project.edit("components/notes.toml", "Notes", "Other words");
    project.write("src/notes/note.txt", "one\n");
    project.write("src/notes/.git/HEAD", "x");
    project.write("src/notes/my-build/CMakeCache.txt", "x");
    std::fs::remove_dir_all(project.path("dist")).unwrap();
    project.run(&["build"]).succeeds().did_no_work();
    assert_eq!(project.files("dist/stage/notes"), ["usr/share/notes/note.txt"]);

    let moved = Project::empty();
    rocsmith_store::tree::copy(&project.path(""), &moved.path("")).unwrap();
    moved.run(&["build"]).succeeds().did_no_work();
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_stack_inside_its_own_source_does_not_feed_on_its_results() {
    let project = Project::notes();
    project.edit("components/notes.toml", "../src/notes", "..");
    project.write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(a NONE)\nadd_subdirectory(src/notes)",
    );
    project.run(&["dist", "--format", "tar"]).succeeds();
    project.run(&["dist", "--format", "tar"]).succeeds().did_no_work();
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn two_runs_at_once_build_once() {
    let project = Project::notes();
    let build = |out| project.run(&["build", "--out", out]).succeeds().stderr;
    let logs = std::thread::scope(|scope| {
        ["a", "b"].map(|out| scope.spawn(move || build(out))).map(|run| run.join().unwrap())
    });
    assert_eq!(logs.concat().matches("notes: configure done").count(), 1, "{logs:?}");
    assert_eq!(project.files("a/stage"), project.files("b/stage"));
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn verbose_commands_can_be_pasted() {
    let project = Project::new();
    project.add_notes("notes", r#"commands = [["printf", "<%s>", "it's $(id)", "a;b"]]"#);
    let printed = project.run(&["build", "-v"]).succeeds().stderr;
    let command =
        printed.lines().find(|line| line.contains("printf")).unwrap().strip_prefix("$ ").unwrap();
    assert_eq!(project.on_host(command), "<it's $(id)><a;b>");
}

#[test]
fn clearing_keeps_downloads_and_strangers_files() {
    let project = Project::empty();
    for file in [
        "components-v1/k/file",
        "packages-v1/k/file",
        "downloads-v1/hash",
        "roots-v1/k/file",
        "mine.txt",
    ] {
        project.write(&format!("cache/{file}"), "");
    }
    let clear = |more: &[&str]| {
        Run::of(
            project.command(ROCSMITH).args(["cache", "clear", "--cache-dir", "cache"]).args(more),
        )
        .succeeds();
        project
            .files("cache")
            .into_iter()
            .filter(|file| !file.starts_with("locks"))
            .collect::<Vec<_>>()
    };
    assert_eq!(clear(&[]), ["downloads-v1/hash", "mine.txt", "roots-v1/k/file"]);
    assert_eq!(clear(&["--all"]), ["mine.txt"]);

    let _in_use = rocsmith_store::Store::open(&project.path("cache")).unwrap();
    project
        .run(&["cache", "clear", "--cache-dir", "cache"])
        .exits(1)
        .says(&["another run is using"]);
}
