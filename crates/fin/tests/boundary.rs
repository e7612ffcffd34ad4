//! fin reaches solver through `solver::private`, and by no other way.

use std::fs;
use std::path::Path;
use std::process::Command;

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn manifest(path: &str) -> toml::Table {
    toml::from_str(&read(path)).unwrap()
}

/// With this, the compiler itself refuses any other Rust path into solver.
#[test]
fn solver_has_one_public_item_and_it_is_off_by_default() {
    let root = read("../solver/src/lib.rs");
    let public: Vec<_> = root.lines().filter(|line| line.starts_with("pub ")).collect();
    assert_eq!(public, ["pub mod private;"]);
    assert!(root.contains("#[cfg(feature = \"private-interface\")]\npub mod private;"));

    let solver = manifest("../solver/Cargo.toml");
    assert!(solver["features"].get("default").is_none());
    assert!(solver["dependencies"].get("fin").is_none());
}

#[test]
fn fin_depends_on_nothing_that_lies_behind_solver() {
    let fin = manifest("Cargo.toml");
    for behind in ["gemmgen", "hip", "hip-runtime-sys", "libloading"] {
        assert!(fin["dependencies"].get(behind).is_none(), "fin depends on {behind}");
    }
}

#[test]
fn fin_neither_calls_the_c_api_nor_borrows_solvers_files() {
    // A call of a C function is unsafe.
    for root in ["src/lib.rs", "src/main.rs"] {
        assert!(read(root).contains("\n#![forbid(unsafe_code)]\n"), "{root}");
    }
    for entry in walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src")) {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            let source = fs::read_to_string(&path).unwrap();
            for way_round in ["#[path", "include!", "include_str!", "include_bytes!"] {
                assert!(!source.contains(way_round), "{} has `{way_round}`", path.display());
            }
        }
    }
}

/// In a folder of its own: any build that has fin in it turns the option on.
#[test]
fn solver_built_without_the_option_exports_and_holds_none_of_it() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("solver-alone");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--offline", "--package=solver", "--target-dir"]).arg(&folder);
    let built = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).output().unwrap();
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));

    let symbols = |options: &[&str], file: &Path| {
        let listed = Command::new("nm").arg("--defined-only").args(options).arg(file).output();
        String::from_utf8(listed.unwrap().stdout).unwrap()
    };
    let exports = symbols(&["--dynamic"], &folder.join("debug/libsolver.so"));
    let header = read("../solver/include/solver/solver.h");
    let is_declared =
        |line: &str| header.contains(&format!("{}(", line.rsplit(' ').next().unwrap()));
    assert!(exports.contains("solver_run") && exports.lines().all(is_declared), "{exports}");

    // The archive has even the code that a linker would drop.
    let held = symbols(&["--demangle"], &folder.join("debug/libsolver.rlib"));
    let in_fin = symbols(&["--demangle"], Path::new(env!("CARGO_BIN_EXE_fin")));
    assert!(held.contains("solver::registry::"));
    for part in ["solver::private::", "solver::db::perf_file::", "add_code"] {
        assert!(in_fin.contains(part) && !held.contains(part), "{part}");
    }
}
