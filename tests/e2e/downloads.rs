//! Downloads that a project tries while it builds. Their addresses name no host that can exist.

use crate::harness::{NOTE, Project};

const URL: &str = "https://example.invalid/rocm-cmake.zip";

fn with_cmake(lines: &str) -> Project {
    let project = Project::notes();
    project.append("src/notes/CMakeLists.txt", lines);
    project
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_download_that_cmake_would_pass_over_stops_the_build() {
    let project = with_cmake(&format!(
        "option(FETCH \"\" OFF)\nset(from {URL})\nfile(DOWNLOAD ${{from}} ${{CMAKE_SOURCE_DIR}}/note.txt)\n"
    ));
    project.run(&["build"]).exits(1).says(&[
        "notes: configure: it tried to download",
        URL,
        "CMakeLists.txt:6",
    ]);

    project.write("copy", "from the lock");
    let served = format!(
        "[[source.extra]]\nto = 'copy'\npath = '../copy'\nsha256 = '{}'\nunpack = false\n\
         [[source.substitute]]\nfile = 'CMakeLists.txt'\nfind = '{URL}'\nwith = 'file://{{source}}/copy'\n",
        project.sha256("copy")
    );
    project.append("components/notes.toml", &served);
    project.run(&["build", "--offline"]).succeeds();
    assert_eq!(project.read(NOTE), "from the lock");
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn fetch_content_is_served_or_named() {
    let project = with_cmake(
        "include(FetchContent)
         FetchContent_Declare(unused URL https://example.invalid/unused.zip)
         FetchContent_Declare(rocm-cmake GIT_REPOSITORY https://example.invalid/rocm-cmake.git)
         FetchContent_MakeAvailable(rocm-cmake)",
    );
    let says = [
        "notes: configure",
        "https://example.invalid/rocm-cmake.git",
        "fetch-content = \"rocm-cmake\"",
    ];
    project.run(&["build"]).exits(1).says(&says);
    project.write("tools/CMakeLists.txt", "install(FILES CMakeLists.txt DESTINATION share/tools)");
    project.append(
        "components/notes.toml",
        "[[source.extra]]\nto = 't'\npath = '../tools'\nfetch-content = 'rocm-cmake'",
    );
    project.run(&["build"]).succeeds();
    assert!(project.path("dist/stage/notes/usr/share/tools/CMakeLists.txt").exists());
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_download_by_a_build_step_is_named() {
    let project =
        with_cmake(&format!("include(ExternalProject)\nExternalProject_Add(x URL {URL})"));
    project.run(&["build"]).exits(1).says(&["notes: compile: it tried to download", URL]);

    let project = Project::new();
    project.add_notes(
        "notes",
        "packages = ['git']\ncommands = [['git', 'clone', 'https://example.invalid/x']]",
    );
    project
        .run(&["build"])
        .exits(1)
        .says(&["notes: command 1: it tried to download https://example.invalid/x"]);
}
