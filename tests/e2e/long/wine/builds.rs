//! `rocsmith.exe` builds, tests, checks and packs the smallest stack.

use serde_json::{Value, json};

use super::rig::{Form, SDK, Windows};
use crate::harness::{NOTE, Project, assert_contains};

const DLL: &str = "dist/stage/saxpy/usr/bin/libsaxpy.dll";

/// It passes if the DLL loads, registers its GPU code, and hears from the runtime that there is no GPU.
const CHECK: &str = r#"#include "saxpy.h"
_Static_assert(sizeof NOTE == sizeof "100% a&b ^c! \"é\"", "the definition was changed on its way");
int main(void) { return saxpy(1, 2, 0, 0) != 100; }
"#;

const CHECK_PROJECT: &str = r#"
add_executable(check check.c)
target_compile_definitions(check PRIVATE [[NOTE="100% a&b ^c! \"é\""]])
target_link_libraries(check saxpy)
install(TARGETS check)
enable_testing()
add_test(NAME loads COMMAND check)
"#;

const TESTS: &str = "
[tests.installed]
command = ['{bindir}/check']
needs = 'host'

[tests.ctest]
runner = 'ctest'
needs = 'host'

[tests.on-gpu]
command = ['{bindir}/check']
";

fn saxpy(style: &str) -> Project {
    let project = Project::saxpy(style);
    std::fs::remove_file(project.path("stack.lock")).unwrap();
    project.add_plain_sources();
    project.write("src/saxpy/check.c", CHECK);
    project.append("src/saxpy/CMakeLists.txt", CHECK_PROJECT);
    project.append("components/saxpy.toml", TESTS);
    for file in ["stack.toml", "components/saxpy.toml", "src/saxpy/CMakeLists.txt"] {
        project.write(file, project.read(file).replace('\n', "\r\n"));
    }
    project
}

fn every_verb_works_with(form: Form) {
    let (project, windows) = (saxpy("hip-language"), Windows::with(form));
    let run = |args: &str| windows.run(&project, &format!("wine rocsmith {args} --env host"));
    let chosen = format!("{} (HIP 6.", form.driver());
    assert_contains(&run("doctor").succeeds().stdout, &[&chosen, "the newest installed SDK"]);

    run("build").succeeds().says(&[&chosen, "building, because"]).never_says("not cached");
    let first = project.sha256(DLL);
    run("build").succeeds().says(&["cached"]).did_no_work();

    let listing = run("inspect dist/stage/saxpy --json").succeeds().json();
    assert_eq!(listing["targets"], json!(["gfx1100", "gfx90a"]));
    run("verify dist/stage/saxpy --gpu gfx90a,gfx1100").succeeds();
    run("verify dist/stage/saxpy --gpu gfx942").exits(1);

    let report = run("test --json").succeeds().json();
    let state = |test: &Value| format!("{} {}", test["name"], test["state"]).replace('"', "");
    let mut states = Vec::from_iter(report["tests"].as_array().unwrap().iter().map(state));
    states.sort();
    assert_eq!(
        states,
        ["ctest passed", "installed passed", "on-gpu built-only", "on-gpu built-only"]
    );

    run("dist").succeeds();
    let zips = project.files("dist/zip");
    assert_eq!(zips.len(), 1, "{zips:?}");
    let zip = format!("dist/zip/{}", zips[0]);
    assert_contains(&project.read("dist/manifest.json"), &[&format!("\"zip/{}\"", zips[0])]);
    run(&format!("verify {zip} --gpu gfx90a,gfx1100")).succeeds();
    assert_contains(
        &project
            .in_repository(&["shell", "--", "cmake", "-E", "tar", "tf", &zip])
            .succeeds()
            .stdout,
        &["bin/libsaxpy.dll", "include/saxpy.h", "lib/cmake/saxpy/saxpy-config.cmake"],
    );

    // With the component built again, the compiler's own results come from the cache.
    project.write("src/saxpy/README", "No code has changed.\r\n");
    run("build").succeeds().says(&["building, because", " 0 passes compiled"]);
    assert_eq!(project.sha256(DLL), first);
}

#[test]
#[ignore = "takes minutes: cargo xtask ci wine"]
fn every_verb_works_with_only_hipcc_bat() {
    every_verb_works_with(Form::Batch);
}

#[test]
#[ignore = "takes minutes: cargo xtask ci wine"]
fn every_verb_works_with_only_amdclang() {
    every_verb_works_with(Form::Clang);
}

#[test]
#[ignore = "takes minutes: cargo xtask ci wine"]
fn the_chosen_sdk_is_used_throughout_though_hip_path_is_stale() {
    let (project, windows) = (saxpy("hip-device"), Windows::with(Form::Batch));
    let stale = SDK.replace("6.4", "6.1");
    for (file, text) in [
        (r"bin\hipcc.bat", "@exit /b 1\r\n"),
        (r"include\hip\hip_runtime.h", "#error the old SDK was used\r\n"),
    ] {
        rocsmith_store::write_atomically(&windows.path(&format!(r"{stale}\{file}")), text).unwrap();
    }
    rocsmith_store::tree::link(&windows.path(SDK), &windows.path(r"C:\rocm")).unwrap();
    let run =
        |command: &str| windows.run(&project, &format!(r"HIP_PATH='{stale}\' wine {command}"));
    run("rocsmith build").exits(1).says(&["hipcc.bat was chosen, because HIP_PATH names it"]);
    run(r"rocsmith build --compiler 'C:\rocm' --gpu gfx1100")
        .succeeds()
        .says(&[r"compiler: C:\rocm\bin\hipcc.bat (HIP 6.", "because `--compiler` names it"]);
    project.run(&["verify", DLL, "--gpu=gfx1100"]).succeeds();
    run(r"gemmgen --compiler 'C:\rocm\bin\hipcc' --gpu gfx1100 --out kernels").succeeds();
    project.run(&["verify", "kernels", "--gpu=gfx1100"]).succeeds();
}

#[test]
#[ignore = "takes minutes: cargo xtask ci wine"]
fn cmake_can_call_a_hipcc_exe_that_drops_quotes() {
    let project = saxpy("hip-device");
    project.edit("components/saxpy.toml", "[build]", "[build]\r\ncompiler = 'hipcc'");
    let windows = Windows::with(Form::Program);
    let said = windows.run(&project, "wine rocsmith build --gpu gfx1100").succeeds();
    said.says(&[&Form::Program.driver()]);
    project.run(&["verify", DLL, "--gpu=gfx1100"]).succeeds();
}

#[test]
#[ignore = "takes minutes: cargo xtask ci wine"]
fn a_script_sees_its_dependency_and_both_are_zipped_reproducibly() {
    let (project, windows) = (Project::without_lock(), Windows::with(Form::Clang));
    project.add_notes("notes", "");
    let copy = "['cmake', '-E', 'copy', '{dependencies}/share/notes/note.txt', '{build}/copy.txt']";
    let more =
        format!("commands = [{copy}]\n[install]\n'{{datadir}}/copy.txt' = '{{build}}/copy.txt'");
    project.add_notes("copy", &more);
    project.edit("components/copy.toml", "\"cmake\"", "'script'");
    project.edit("components/copy.toml", "license", "depends = ['notes']\nlicense");
    windows.run(&project, "wine rocsmith dist --check-reproducible").succeeds();
    assert_eq!(project.files("dist/zip").len(), 2);
    assert_eq!(project.read("dist/stage/copy/usr/share/copy.txt"), project.read(NOTE));
}
