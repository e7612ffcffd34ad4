//! Archives, git revisions and patches.

use crate::harness::{Project, plain_recipe};

const NOTE: &str = "dist/stage/notes/usr/share/notes/note.txt";

fn use_source(project: &Project, source: &str) {
    project.write("components/notes.toml", plain_recipe(source, ""));
}

fn patch(from: &str, to: &str) -> String {
    format!("--- a/note.txt\n+++ b/note.txt\n@@ -1,3 +1,3 @@\n start\n-{from}\n+{to}\n end\n")
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn an_archive_is_checked_and_then_cached() {
    for pack in [
        "tar -C src -cJf archive notes",
        "cd src/notes; cmake -E tar cf ../../archive --format=zip *",
    ] {
        let project = Project::notes();
        project.in_shell(&[], pack);
        let url = format!("url = \"file://{}\"", project.path("archive").display());
        let sha256 = rocsmith_store::sha256_file(&project.path("archive")).unwrap();

        use_source(&project, &format!("{url}\nsha256 = \"{}\"", "0".repeat(64)));
        project.run(&["build"]).exits(1).says(&["wrong SHA-256", &sha256, "notes.toml:8:10"]);
        use_source(&project, &format!("{url}\nsha256 = \"{sha256}\""));
        project.run(&["build"]).succeeds().says(&["notes: download"]);
        assert_eq!(project.read(NOTE), "one\n");

        // A damaged copy in the cache is fetched again; a sound one needs no origin.
        std::fs::write(crate::harness::cache().join("downloads-v1").join(&sha256), "cut").unwrap();
        project.run(&["build", "--gpu", "gfx908"]).succeeds().says(&["notes: download"]);
        std::fs::remove_file(project.path("archive")).unwrap();
        project.run(&["build", "--gpu", "gfx942"]).succeeds().never_says("download");
    }
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn debians_archive_serves_upstream_rocprim() {
    let project = Project::empty();
    project.in_repository(&["dist", "rocprim", "--format", "deb,rpm"]).succeeds();
    assert!(project.path("dist/stage/rocprim/usr/include/rocprim/rocprim.hpp").exists());
    assert_eq!(project.files("dist/deb").len(), 1);
    assert!(project.files("dist/rpm")[0].starts_with("rocprim-devel-6.4.3-1."));
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_git_source_is_the_pinned_commit() {
    let project = Project::notes();
    let rev = project.on_host(
        "cd src/notes; git init -q; git config user.name a; git config user.email a@example.org
         git add .; git commit -qm first; git rev-parse HEAD
         echo two > note.txt; git commit -qam second; echo three > note.txt",
    );
    use_source(&project, &format!("git = \"../src/notes\"\nrev = \"{}\"", rev.trim()));
    project.run(&["build"]).succeeds();
    assert_eq!(project.read(NOTE), "one\n");
    use_source(&project, &format!("git = \"../src/notes\"\nrev = \"{}\"", "1".repeat(40)));
    project.run(&["build"]).exits(1).says(&["has no commit 1111", "notes.toml:7:7"]);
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

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn what_git_ignores_is_not_source() {
    let project = Project::notes();
    project.write("src/notes/.gitignore", "*.log\n");
    project.on_host("git init -q src/notes; echo secret > src/notes/ci.log");
    project.run(&["dist", "--format", "ebuild"]).succeeds();
    let shipped = project.on_host("tar -tf dist/ebuild/distfiles/*");
    assert!(shipped.contains("note.txt") && !shipped.contains("ci.log"), "{shipped}");
    project.edit("components/notes.toml", "path", "include-ignored = true\npath");
    project.run(&["build"]).succeeds().says(&["`ci.log` changed"]);
}
