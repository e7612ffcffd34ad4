//! `init`, `new` and `bump`.

use serde_json::json;

use crate::harness::{NOTE, Project, assert_contains, repository};

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_new_stack_builds_at_once() {
    let project = Project::empty();
    project.run(&["init", "My Stack", "--gpu=gfx1100"]).succeeds();
    project.run(&["init", "My Stack"]).exits(2).says(&["stack.toml is there already"]);
    // Only to spare the test a root of its own.
    std::fs::copy(repository().join("packaging/stack.lock"), project.path("My Stack/stack.lock"))
        .unwrap();
    project.run(&["dist", "--stack", "My Stack"]).succeeds().never_says("warning");
    project.run(&["verify", "dist/deb", "--gpu=gfx1100"]).succeeds();
}

#[test]
fn a_cmake_project_is_read_as_its_default_options_lead() {
    let project = Project::without_lock();
    project.add_notes("rocprim", "");
    project.write(
        "src/rocFOO-rocm-6.4.3/CMakeLists.txt",
        r#"project(rocFOO LANGUAGES CXX)
           set(VERSION_STRING "1.0.2")
           option(BUILD_TEST "Build the
                  tests" ON)
           option(FOO_FAST "Be fast" ON)
           include(cmake/needs.cmake)
           add_subdirectory(library)"#,
    );
    project.write(
        "src/rocFOO-rocm-6.4.3/cmake/needs.cmake",
        "find_package(hip REQUIRED)\nfind_package(rocPRIM)\nfind_package(Unheard)\n# find_package(Boost)\n\
         if(BUILD_TEST)\nfind_package(GTest)\nelseif(FOO_FAST AND NOT WIN32)\nfind_package(SQLite3)\nendif()",
    );
    project.write("src/rocFOO-rocm-6.4.3/library/CMakeLists.txt", "add_library(foo foo.cpp)");
    project.write(
        "src/rocFOO-rocm-6.4.3/LICENSE.md",
        std::fs::read(repository().join("LICENSE")).unwrap(),
    );
    let run = project
        .run(&["new", "src/rocFOO-rocm-6.4.3", "--json"])
        .succeeds()
        .says(&["looks for Unheard"]);
    assert_eq!(run.json()["to_check"].as_array().unwrap().len(), 2);
    let expected = r#"version = "6.4.3"
# CHECK: the source has no summary of one line
summary = "rocfoo"
license = "MIT"
depends = ["rocprim"]

[source]
path = "../src/rocFOO-rocm-6.4.3"

[build]
system = "cmake"
# CHECK: it looks for Unheard, which is neither a component nor a known package
packages = ["libsqlite3-dev"]
# With other options it also looks for GTest.

# The project's options. Those in comments show their defaults.
[build.options]
BUILD_TEST = "OFF"  # Build the tests
# FOO_FAST = "ON"  # Be fast
"#;
    assert_eq!(project.read("components/rocfoo.toml"), expected);
    project
        .run(&["new", "src/rocFOO-rocm-6.4.3"])
        .exits(2)
        .says(&["has a component `rocfoo` already"]);
    project.on_host("mv src/rocFOO-rocm-6.4.3 src/plain");
    assert_eq!(
        project.run(&["new", "src/plain", "--name=foo", "--json"]).succeeds().json()["version"],
        "1.0.2"
    );
    project.run(&["new", "src/gone"]).exits(2).says(&["there is no src/gone"]);
}

#[test]
fn python_cargo_and_make_are_recognised() {
    let project = Project::without_lock();
    project.copy_fixture("big-project/src", "src");
    project.write(
        "src/tool/Cargo.toml",
        "[package]\nname = 'my_tool'\nversion = '0.2.0'\nlicense = 'MIT/Apache-2.0'",
    );
    project.write("src/tool/src/main.rs", "");
    project.write("src/old/setup.py", "setup(\n    name='Old', version = \"4.43.0\",\n)");
    for (folder, name, parts) in [
        (
            "kernelgen",
            "kernelgen",
            &["\"1.0\"", "\"python\"", "[\"python3-yaml\"]", "Writes HIP", "LicenseRef-unknown"][..],
        ),
        ("old", "old", &["\"4.43.0\"", "\"python\""]),
        ("tool", "my-tool", &["MIT OR Apache-2.0", "crate = \"my_tool\"", "{artifacts}/my_tool"]),
        (
            "made",
            "made",
            &["\"script\"", "# CHECK: the source names no version", "DESTDIR={destdir}"],
        ),
    ] {
        project.run(&["new", &format!("src/{folder}")]).succeeds();
        assert_contains(&project.read(&format!("components/{name}.toml")), parts);
    }
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn amds_untouched_tarballs_build_without_a_hand_edit() {
    let project = Project::new();
    for (name, license) in
        [("rocprim", "MIT"), ("hipcub", "BSD-3-Clause"), ("rocthrust", "Apache-2.0")]
    {
        let answer = project.run(&["new", &format!("debian:{name}"), "--json"]).succeeds().json();
        assert_eq!(answer["to_check"], json!([]));
        assert_contains(&project.read(&format!("components/{name}.toml")), &[license]);
    }
    project.run(&["build", "--gpu=gfx1100"]).succeeds();
    assert!(project.path("dist/stage/rocthrust/usr/include/thrust/sort.h").exists());
    project.run(&["new", "debian:librocblas4"]).exits(2).says(&["no source package"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn an_archive_is_bumped_with_its_comments_and_its_patches_are_judged() {
    let project = Project::notes();
    project.on_host(
        "rm components/notes.toml; tar -C src -czf notes-1.0.tar.gz notes
         echo two > src/notes/note.txt; tar -C src -czf notes-1.1.tar.gz notes; echo junk > notes-1.3.tar.gz",
    );
    project
        .run(&["new", &format!("file://{}", project.path("notes-1.0.tar.gz").display())])
        .succeeds();
    project.edit("components/notes.toml", "\"1.0\"", "\"1.0\" # mine\nrevision = 4");
    project.write(
        "patches/notes/a.patch",
        "--- a/note.txt\n+++ b/note.txt\n@@ -1 +1 @@\n-one\n+two\n",
    );
    project.write("patches/notes/series", "a.patch\n");
    let before = project.read("components/notes.toml");

    project.run(&["bump", "notes", "1.2"]).exits(1).says(&["notes-1.2.tar.gz"]);
    project.run(&["bump", "notes", "1.3"]).exits(1).says(&["nothing was changed"]);
    assert_eq!(project.read("components/notes.toml"), before);
    let answer = project.run(&["bump", "notes", "1.1", "--json"]).succeeds().json();
    assert_eq!(answer["patches"][0]["state"], "upstream");
    let hashes = ["notes-1.0.tar.gz", "notes-1.1.tar.gz"].map(|file| project.sha256(file));
    let expected =
        before.replace("1.0", "1.1").replace(&hashes[0], &hashes[1]).replace("= 4", "= 1");
    assert_eq!(project.read("components/notes.toml"), expected);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_git_source_is_pinned_and_bumped_by_its_tags() {
    let project = Project::notes();
    project.on_host("rm components/notes.toml");
    let first = project.commit("src/notes");
    project.with_git("src/notes", "git tag -m r rocm-6.4.3; echo two > note.txt; git commit -qam two; git tag -m r rocm-7.0.0");
    project.with_git("src/notes", "echo three > note.txt; git commit -qam three; git tag v7.0.0");
    project.run(&["new", "src/notes", "--rev=rocm-6.4.3"]).succeeds();
    assert_contains(
        &project.read("components/notes.toml"),
        &["\"6.4.3\"", "git = \"../src/notes\"", &first],
    );
    project.run(&["bump", "notes", "8.0"]).exits(2).says(&["has no tag for 8.0"]);
    project.run(&["bump", "notes", "7.0.0"]).succeeds();
    project.run(&["build"]).succeeds();
    assert_eq!(project.read(NOTE), "two\n");
}
