//! The patch queue: applying it, checking it, and editing it as commits.

use serde_json::{Value, json};

use crate::harness::{NOTE, Project, assert_contains};

fn patch(from: &str, to: &str) -> String {
    format!("--- a/note.txt\n+++ b/note.txt\n@@ -1,3 +1,3 @@\n start\n-{from}\n+{to}\n end\n")
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_series_is_applied_in_order_to_a_copy() {
    let project = Project::notes();
    project.write("src/notes/note.txt", "start\none\nend\n");
    project.write("patches/notes/z.patch", patch("one", "two"));
    project.write(
        "patches/notes/a.patch",
        patch("two", "three").replace(" a/", " ").replace(" b/", " "),
    );
    project.write("patches/notes/series", "# why\nz.patch\na.patch -p0\n");
    project.run(&["build"]).succeeds();
    assert_eq!(project.read(NOTE), "start\nthree\nend\n");
    assert_eq!(project.read("src/notes/note.txt"), "start\none\nend\n");

    project.edit("patches/notes/a.patch", "three", "four");
    project.run(&["build"]).succeeds().says(&["the patches changed"]);
    assert_eq!(project.read(NOTE), "start\nfour\nend\n");
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_patch_fits_exactly_or_is_refused() {
    let project = Project::notes();
    project.write("patches/notes/series", "a.patch\n");
    let build = |source: &str, patch: &str| {
        project.write("src/notes/note.txt", source);
        project.write("patches/notes/a.patch", patch);
        project.run(&["build"])
    };
    let (lf, crlf) = (patch("one", "two"), patch("one", "two").replace('\n', "\r\n"));
    build("begin\none\nend\n", &lf).exits(1).says(&[
        "`a.patch` does not apply",
        "note.txt",
        "Hunk #1",
        "series:1:1",
    ]);
    build("start\ntwo\nend\n", &lf).exits(1).says(&["`a.patch` is already applied"]);
    build("start\none\nend\n", &crlf).succeeds();
    assert_eq!(project.read(NOTE), "start\ntwo\nend\n");
    build("start\r\none\r\nend\r\n", &crlf).succeeds();
    assert_eq!(project.read(NOTE), "start\r\ntwo\r\nend\r\n");
}

fn states(answer: &Value, field: &str) -> Value {
    answer["patches"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| json!([row["patch"], row[field]]))
        .collect()
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn drifted_context_is_not_matched_elsewhere_unless_fuzz_is_asked_for() {
    let project = Project::notes();
    project.write("src/notes/note.txt", "similar\none\nend\nstart\nchanged\nend\n");
    project.write("patches/notes/a.patch", patch("one", "two"));
    project.write("patches/notes/series", "a.patch\n");
    project.run(&["build"]).exits(1).says(&["`a.patch` does not apply", "note.txt", "Hunk #1"]);
    project.write("patches/notes/series", "a.patch # [fuzz 1]\n");
    project.run(&["build"]).succeeds();
    assert!(project.read(NOTE).starts_with("similar\ntwo\n"));
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn added_lines_are_never_added_twice() {
    let project = Project::notes();
    project.write("src/notes/note.txt", "a\nb\nnew\na\nb\n");
    project.write(
        "patches/notes/a.patch",
        "--- a/note.txt\n+++ b/note.txt\n@@ -1,2 +1,5 @@\n a\n+b\n+new\n+a\n b\n",
    );
    project.write("patches/notes/series", "a.patch\n");
    project.run(&["build"]).exits(1).says(&["`a.patch` is already applied upstream"]);
    project.write("patches/notes/series", "a.patch\na.patch\n");
    project.run(&["build"]).exits(2).says(&["already applied by line 1"]);
    project.write("patches/notes/series", "a.patch\n");
    project.write("patches/notes/a.patch", "");
    project.run(&["build"]).exits(1).says(&["it changes no file"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn patches_apply_below_an_unrelated_checkout_and_to_one_file_twice() {
    let project = Project::notes();
    project.commit("");
    project.write("src/notes/note.txt", "start\none\nend\n");
    let git_style = |from, to| format!("diff --git a/note.txt b/note.txt\n{}", patch(from, to));
    project.write("patches/notes/a.patch", git_style("one", "two") + &git_style("two", "three"));
    project.write("patches/notes/series", "a.patch\n");
    project.run(&["build"]).succeeds();
    project.run(&["patch", "edit", "notes"]).succeeds();
    for file in [NOTE, "dist/edit/notes/note.txt"] {
        assert_eq!(project.read(file), "start\nthree\nend\n");
    }
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn check_judges_every_patch_and_a_failed_one_leaves_no_trace() {
    let project = Project::notes();
    project.write("src/notes/note.txt", "start\none\nend\n");
    let half = patch("one", "half") + &patch("x", "y").replace("note.txt", "unique");
    for (name, text) in
        [("half", half), ("held", patch("zero", "one")), ("good", patch("one", "two"))]
    {
        project.write(&format!("patches/notes/{name}"), text);
    }
    let series =
        "half\nheld\ngood # [version >= 2]\ngood # [platform windows]\ngood # [version < 2]\n";
    project.write("patches/notes/series", series);
    let answer = project.run(&["patch", "check", "--json"]).exits(1).json();
    let expected = [
        ["half", "fails"],
        ["held", "upstream"],
        ["good", "left-out"],
        ["good", "left-out"],
        ["good", "applies"],
    ];
    assert_eq!(states(&answer, "state"), json!(expected));
    let detail = answer["patches"][0]["detail"].as_str().unwrap();
    assert!(detail.contains("unique") && !detail.contains("note.txt"), "{detail}");

    project.edit("patches/notes/series", "half\nheld\n", "");
    project.run(&["patch", "check"]).succeeds();
    project.run(&["build"]).succeeds();
    assert_eq!(project.read(NOTE), "start\ntwo\nend\n");
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn the_queue_is_edited_as_commits_and_what_is_untouched_keeps_its_bytes() {
    let project = Project::notes();
    project.write("src/notes/note.txt", "start\none\nend\n");
    let first = format!("Why.\n{}", patch("one", "two").replace(" a/", " ").replace(" b/", " "));
    project.write("patches/notes/first.diff", &first);
    project.write(
        "patches/notes/second.patch",
        format!("Description: Count on\n{}", patch("two", "three")),
    );
    project.write("patches/notes/other.patch", patch("x", "y"));
    let series =
        "first.diff -p0 # old\n# For a port.\nother.patch # [platform windows]\nsecond.patch\n";
    project.write("patches/notes/series", series);
    project.run(&["patch", "edit", "notes", "work"]).succeeds();
    assert_eq!(project.with_git("work", "git log --format=%s"), "Count on\nWhy.\nnotes 1.0");
    project.run(&["patch", "edit", "notes", "work"]).exits(2).says(&["is not empty"]);

    let save = || project.run(&["patch", "save", "notes", "work", "--json"]);
    project.edit("work/note.txt", "three", "four");
    save().exits(1).says(&["not committed", "note.txt"]);
    project.run(&["build", "--source", "notes=work"]).succeeds();
    assert_eq!(project.read(NOTE), "start\nfour\nend\n");
    project.with_git("work", "git commit -qa --amend --no-edit; echo new > new; git add new; git commit -qm 'Add a file'");
    let expected =
        [["first.diff", "unchanged"], ["second.patch", "updated"], ["add-a-file.patch", "added"]];
    assert_eq!(states(&save().succeeds().json(), "change"), json!(expected));
    assert_eq!(project.read("patches/notes/first.diff"), first);
    assert_eq!(project.read("patches/notes/series"), format!("{series}add-a-file.patch\n"));
    assert!(project.read("patches/notes/second.patch").starts_with("Description: Count on\ndiff"));
    project.run(&["build"]).succeeds();
    assert_eq!(project.read(NOTE), "start\nfour\nend\n");

    project.with_git("work", "git reset -q --hard HEAD~");
    assert_eq!(save().succeeds().json()["patches"][2]["change"], "removed");
    assert_eq!(project.read("patches/notes/series"), series);
    assert_contains(&project.read("work/.git/old-patches/add-a-file.patch"), &["+new"]);
    project.append("patches/notes/series", "# by hand\n");
    save().exits(1).says(&["have changed since `patch edit`"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_patch_that_no_longer_fits_is_renewed_from_its_conflict() {
    let project = Project::notes();
    project.write("src/notes/note.txt", "start\nuno\nend\n");
    project.write("patches/notes/a.patch", patch("one", "two"));
    project.write("patches/notes/series", "a.patch\n");
    project
        .run(&["patch", "edit", "notes"])
        .succeeds()
        .says(&["`a.patch` does not apply as it is"]);
    project.run(&["patch", "save", "notes"]).exits(1).says(&["still has conflict markers"]);
    project.write("dist/edit/notes/note.txt", "start\ndos\nend\n");
    project.with_git("dist/edit/notes", "git commit -qa --amend --no-edit");
    project.run(&["patch", "save", "notes"]).succeeds();
    project.run(&["build"]).succeeds();
    assert_eq!(project.read(NOTE), "start\ndos\nend\n");
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn code_that_looks_alike_does_not_decide_whether_upstream_has_a_patch() {
    let project = Project::notes();
    project.write("patches/notes/series", "a.patch\n");
    project.write("patches/notes/a.patch", patch("one", "two"));
    for (first, second, state) in [("two", "one", "upstream"), ("one", "two", "applies")] {
        project.write("src/notes/note.txt", format!("start\n{first}\nend\nstart\n{second}\nend\n"));
        let run = project.run(&["patch", "check", "--json"]).exits(i32::from(state == "upstream"));
        assert_eq!(run.json()["patches"][0]["state"], state);
    }
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_working_copy_may_hold_stacked_patches_and_no_hunk_is_lost_with_its_file() {
    let project = Project::notes();
    project.write("src/notes/note.txt", "start\nthree\nend\n");
    project.write("patches/notes/a.patch", patch("one", "two"));
    project.write("patches/notes/b.patch", patch("two", "three"));
    project.write("patches/notes/series", "a.patch\nb.patch\n");
    project
        .run(&["build", "--source=notes=src/notes"])
        .succeeds()
        .says(&["already holds `a.patch`"]);

    project.write("patches/notes/series", "a.patch\n");
    project.write(
        "patches/notes/a.patch",
        patch("three", "four") + &patch("x", "y").replace("note.txt", "gone"),
    );
    project.run(&["patch", "edit", "notes"]).succeeds().says(&["a.patch.rej"]);
    project.run(&["patch", "save", "notes"]).exits(1).says(&["still has hunks in a `.rej` file"]);
}
