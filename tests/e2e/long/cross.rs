//! The zips of the in-tree stack and of AMD's rocRAND, built on Linux and used under Wine.

use crate::cross::DIST;
use crate::harness::{Project, assert_contains, repository};

#[test]
#[ignore = "long: cargo xtask ci cross"]
fn the_in_tree_stack_is_zipped_reproducibly_and_used() {
    let project = Project::empty();
    project.in_repository(&[&DIST[..], &["--check-reproducible"]].concat()).succeeds();
    project.run(&["verify", "dist/zip"]).succeeds();
    assert_contains(
        &project.files_in_zip("solver-*.zip").join("\n"),
        &["bin/solver.dll", "bin/solver-0/kernels/gemm-gfx90a.hsaco", "lib/solver.lib"],
    );
    let client = fs_err::read(repository().join("crates/solver/tests/clients/queries.c")).unwrap();
    project.write_client("solver", "solver::solver", client);
    let said = project.use_zips(
        "wine bin/client.exe; wine bin/fin.exe --version; wine bin/gemmgen.exe --emit-source",
    );
    assert_contains(&said, &["2 ConvGemmFwd1x1 tunable=1 applicable=1", "fin 0.", "__global__"]);
}

#[test]
#[ignore = "long: cargo xtask ci cross"]
fn rocrand_is_zipped_for_exactly_its_gpu_and_can_be_linked() {
    let project = Project::empty();
    project.in_repository(&[&DIST[..], &["rocrand", "--gpu=gfx1100"]].concat()).succeeds();
    project.run(&["verify", "dist/zip"]).succeeds();
}
