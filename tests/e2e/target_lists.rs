//! How a list of GPUs gets from the user to a component.

use serde_json::json;

use crate::harness::{NOTES_PROJECT, Project, ROCSMITH, Run, STACK};

#[test]
fn every_spelling_gives_the_same_list() {
    for list in [
        "gfx942;gfx950",
        "gfx942 gfx950",
        "gfx942,,gfx950,gfx942",
        "gfx950\ngfx942\n",
        "GFX942_gfx950",
    ] {
        let answer = Project::empty().run(&["targets", list, "--json"]).succeeds().json();
        assert_eq!(answer, json!({ "targets": ["gfx942", "gfx950"] }), "{list:?}");
    }
}

#[test]
fn the_option_beats_the_variables_which_beat_the_stack() {
    let project = Project::without_lock();
    project.add_notes("notes", "");
    let chosen = |args: &[&str], variables: &[(&str, &str)]| {
        Run::of(project.command(ROCSMITH).arg("targets").args(args).envs(variables.to_vec()))
            .succeeds()
            .stdout
    };
    let both = [("GPU_TARGETS", "gfx908"), ("AMDGPU_TARGETS", "gfx906")];
    assert_eq!(chosen(&["--gpu", "gfx900", "--gpu", "gfx803"], &both), "gfx803\ngfx900\n");
    assert_eq!(chosen(&[], &both), "gfx908\n");
    assert_eq!(chosen(&[], &[("GPU_TARGETS", ""), both[1]]), "gfx906\n");
    assert_eq!(chosen(&[], &[]), "gfx1100\ngfx90a\n");
}

#[test]
fn lists_before_and_after_the_verb_add_up() {
    let args = ["--gpu", "gfx900", "-j2", "-v", "targets", "--gpu=gfx803"];
    assert_eq!(Project::empty().run(&args).succeeds().stdout, "gfx803\ngfx900\n");
}

#[test]
fn a_family_is_shown_and_an_unknown_one_lists_the_rest() {
    let project = Project::empty();
    project.run(&["targets", "gfx120X"]).succeeds().says(&["gfx120X is gfx1200, gfx1201"]);
    project.run(&["targets", "gfx140X"]).exits(2).says(&[
        "unknown GPU family",
        "gfx110X",
        "gfx94X-dcgpu",
    ]);
}

#[test]
fn no_list_is_ever_a_silent_default() {
    let project = Project::without_lock();
    project.add_notes("notes", "");
    project
        .run(&["build", "--gpu", ""])
        .exits(2)
        .says(&["the GPU list is empty", "name the targets"])
        .did_no_work();
    if rocsmith_toolchain::local_gpus().is_empty() {
        project
            .run(&["build", "--gpu", "native"])
            .exits(2)
            .says(&["no AMD GPU", "name the targets"])
            .did_no_work();
    }
    project.write("stack.toml", STACK.replace("gpus", "# gpus"));
    project.run(&["build"]).exits(2).says(&["no GPUs were named", "--gpu"]).did_no_work();
}

#[test]
fn a_component_that_supports_none_stops_the_build_before_it_starts() {
    let project = Project::without_lock();
    project.add_notes("early", "");
    project.add_notes("notes", "");
    project.edit("components/notes.toml", "license", "gpus = \"gfx90a gfx110X\"\nlicense");
    let expected = ["`notes` supports none of the requested GPUs: gfx900", "notes.toml:3:8"];
    project.run(&["dist", "--gpu", "gfx900"]).exits(2).says(&expected).did_no_work();
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_component_gets_the_supported_part_in_its_own_spelling() {
    let project = Project::new();
    project.add_notes(
        "notes",
        r#"commands = [["bash", "-c", "echo \"$0\" > $1/gpus", "{gpus}", "{build}"]]
[install]
"{datadir}/notes/gpus" = "{build}/gpus""#,
    );
    project.edit("components/notes.toml", "license", "gpus = \"gfx90a gfx90c gfx942\"\nlicense");
    let record =
        "file(WRITE note.txt \"${GPU_TARGETS} ${AMDGPU_TARGETS} ${CMAKE_HIP_ARCHITECTURES}\")";
    project.write("src/notes/CMakeLists.txt", format!("{NOTES_PROJECT}{record}"));
    project.run(&["build", "--gpu", "gfx90c\ngfx900 gfx90a-xnack-,,gfx90c"]).succeeds().says(&[
        "warning: notes does not support gfx900, and is built only for gfx90a:xnack-, gfx90c",
    ]);
    let staged = |file| project.read(&format!("dist/stage/notes/usr/share/notes/{file}"));
    assert_eq!(staged("note.txt"), ["gfx90a:xnack-;gfx90c"; 3].join(" "));
    assert_eq!(staged("gpus"), "gfx90a:xnack-,gfx90c\n");
    assert_eq!(project.read("src/notes/note.txt"), "one\n", "the user's tree was written to");
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_target_that_the_compiler_lacks_is_refused_before_building() {
    let expected = ["no code generator for gfx940", "clang version"];
    Project::notes()
        .run(&["build", "--gpu", "gfx940,gfx942"])
        .exits(2)
        .says(&expected)
        .never_says("configure");
}
