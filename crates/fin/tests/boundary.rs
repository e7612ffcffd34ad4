//! fin reaches solver through `solver::private`, and by no other way.

use std::fs;
use std::path::Path;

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
    for entry in walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src")) {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            let source = fs::read_to_string(&path).unwrap();
            for way_round in ["unsafe", "#[path", "include!"] {
                assert!(!source.contains(way_round), "{} has `{way_round}`", path.display());
            }
        }
    }
}
