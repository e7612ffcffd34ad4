//! The zips of the in-tree stack and of AMD's rocRAND, built on Linux and used under Wine.

use crate::cross::DIST;
use crate::harness::{Project, assert_contains, repository};

const ROCRAND_CLIENT: &str = r#"#include <stdio.h>
int rocrand_get_version(int *version);
int main(void) {
    int version = 0, status = rocrand_get_version(&version);
    printf("rocRAND %d\n", version);
    return status;
}
"#;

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
    project.run(&["verify", "dist/zip", "--gpu=gfx1100"]).succeeds();
    project.run(&["verify", "dist/zip", "--gpu=gfx90a"]).exits(1).says(&["librocrand.dll"]);
    assert_contains(
        &project.files_in_zip("rocrand-*.zip").join("\n"),
        &["include/rocrand/rocrand.h", "lib/cmake/rocrand/rocrand-config.cmake"],
    );
    // Its header and its CMake package need a HIP SDK, which the client's side lacks.
    project.write("client/client.c", ROCRAND_CLIENT);
    project.write(
        "client/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(client C)\n\
         find_library(ROCRAND rocrand REQUIRED)\nadd_executable(client client.c)\n\
         target_link_libraries(client ${ROCRAND})\n",
    );
    assert_eq!(project.use_zips("wine bin/client.exe"), "rocRAND 300300\n");
}
