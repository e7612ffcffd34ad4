//! What the library exports, and what it answers without a GPU.

use std::collections::BTreeSet;
use std::process::Command;

use crate::support::{Installation, output_of};

#[test]
fn queries_need_no_runtime() {
    let installation = Installation::new();
    let client = installation.build_client("queries.c");
    let found = output_of(installation.command(&client).env("SOLVER_HIP_RUNTIME", "/absent"));
    let wanted = concat!(env!("CARGO_PKG_VERSION"), include_str!("../clients/queries.txt"));
    assert_eq!(found, wanted);
}

#[test]
fn the_library_exports_exactly_its_header_under_its_soname() {
    let installation = Installation::new();
    let tool =
        |name, args: &[&str]| output_of(Command::new(name).args(args).arg(installation.library()));
    let symbols = tool("nm", &["--dynamic", "--defined-only"]);
    let exported: BTreeSet<_> =
        symbols.lines().filter_map(|line| line.rsplit(' ').next()).collect();
    let declared: BTreeSet<_> = include_str!("../../include/solver/solver.h")
        .split([' ', '*'])
        .filter_map(|word| Some(word.split_once('(')?.0))
        .filter(|name| name.starts_with("solver_"))
        .collect();
    assert_eq!(exported, declared);

    let dynamic = tool("readelf", &["--dynamic"]);
    assert!(dynamic.contains("[libsolver.so.0]") && !dynamic.contains("amdhip"), "{dynamic}");
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let installation = Installation::new();
    output_of(&mut installation.command(&installation.build_client("refusals.c")));
}
