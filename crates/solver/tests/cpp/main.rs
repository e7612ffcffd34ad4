//! The C++ front end, and the cuDNN shim over it.

#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use support::stand_in::{crates, strict};
use support::{Installation, output_of};

fn compiler() -> Command {
    let mut command = strict("c++");
    command.current_dir(crates().join("solver"));
    command.args(["-std=c++17", "-Wpedantic", "-Iinclude", "-Icudnn/include"]);
    command
}

fn build(installation: &Installation, name: &str, flags: &[&str]) -> PathBuf {
    let program = installation.path(name);
    let mut command = compiler();
    command.arg(format!("tests/cpp/{name}.cpp")).args(flags).arg(installation.library());
    output_of(command.args(["-ldl", "-o"]).arg(&program));
    program
}

#[test]
fn the_shim_is_all_aliases_and_needs_no_other_header() {
    let checks = ["cudnn/checks/aliases.cpp", "cudnn/checks/only_the_shim.cpp"];
    output_of(compiler().args(["-fsyntax-only", "-Wshadow", "-Wconversion"]).args(checks));
}

#[test]
fn the_manuals_example_compiles_without_the_shim() {
    let manual = fs::read_to_string(crates().join("../docs/solver-cpp.md")).unwrap();
    let example = manual.split_once("```cpp").unwrap().1.split_once("```").unwrap().0;
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("example.cpp");
    // This would clash with a namespace of that name.
    fs::write(&file, format!("{example}int cudnn_frontend;\n")).unwrap();
    output_of(compiler().arg("-fsyntax-only").arg(file));
}

#[test]
fn tensors_made_through_the_shim_drive_real_calls() {
    let installation = Installation::new();
    installation.add_kernels("gfx90a");
    let program = build(&installation, "through_the_shim", &[]);
    let said = output_of(&mut installation.emulating(&program, "gfx90a", "gfx90a:sramecc+:xnack-"));
    assert_eq!(said, "computed on gfx90a:sramecc+:xnack-\n");
}

#[test]
fn the_macros_return_errors_and_log_only_when_asked() {
    let installation = Installation::new();
    let log = installation.path("log");
    let run = |program, level| {
        let variables = [
            ("CUDNN_FRONTEND_LOG_INFO", level),
            ("CUDNN_FRONTEND_LOG_FILE", log.to_str().unwrap()),
        ];
        output_of(installation.command(program).envs(variables))
    };
    let silenced = build(&installation, "macros", &["-DNV_CUDNN_FRONTEND_DISABLE_LOGGING"]);
    assert_eq!(run(&silenced, "1"), "operands evaluated: 0\n");
    let program = build(&installation, "macros", &[]);
    assert_eq!(run(&program, "0"), "operands evaluated: 0\n");
    assert!(!log.exists());

    assert_eq!(run(&program, "1"), "operands evaluated: 1\n");
    let wanted = "\
[cudnn_frontend] tests/cpp/macros.cpp:17: returning INVALID_ARGUMENT: it is odd, as number % 2 != 0
[cudnn_frontend] tests/cpp/macros.cpp:22: returning INVALID_ARGUMENT: it is odd, from halve(number)
plain 1
[cudnn_frontend] labelled 2[cudnn_frontend] ended 3
[cudnn_frontend] ---- banner 4 ----
";
    assert_eq!(fs::read_to_string(&log).unwrap(), wanted);
}
