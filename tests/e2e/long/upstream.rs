//! AMD's real rocRAND, and its libraries of headers.

use super::math::is_packaged_and_used;
use crate::harness::{Project, assert_contains};

#[test]
#[ignore = "long: cargo xtask ci upstream"]
fn rocrand_is_packaged_for_exactly_its_gpu_and_can_be_linked() {
    let project = Project::empty();
    project.in_repository(&["dist", "rocrand", "rocprim", "--gpu", "gfx1100"]).succeeds();
    project.in_shell(
        &["--with", "rpm"],
        "dpkg-deb -x dist/deb/librocrand1_*.deb deb
         mkdir rpm; rpm2archive -n - < dist/rpm/rocrand-6*.rpm | tar -xC rpm",
    );
    for library in ["deb/usr/lib/*/librocrand.so.1", "rpm/usr/lib64/librocrand.so.1"] {
        assert_eq!(project.gpus_by_llvm(library), ["gfx1100"]);
    }
    project.copy_fixture("rocrand-client", "client");
    let output = project.in_shell(
        &["--install", "dist/deb"],
        "cmake -S client -B /tmp/b -G Ninja -DCMAKE_HIP_ARCHITECTURES=gfx1100 -DGPU_TARGETS=gfx1100 >&2
         ninja -C /tmp/b >&2; /tmp/b/client; ldd /tmp/b/client",
    );
    assert_contains(&output, &["rocRAND 300300", "x86_64-linux-gnu/librocrand.so.1"]);
}

#[test]
#[ignore = "long: cargo xtask ci upstream"]
fn the_header_libraries_are_packaged_and_used() {
    is_packaged_and_used("hipcub", None, "hipCUB 300400");
    is_packaged_and_used("rocthrust", None, "rocThrust sums to 6");
    is_packaged_and_used("hipblas-common", None, "hipBLAS transposes with 112");
}

#[test]
#[ignore = "long: cargo xtask ci upstream"]
fn new_gives_a_recipe_for_rocrand_that_builds_as_it_is() {
    let project = Project::new();
    project.run(&["new", "debian:rocrand"]).succeeds().never_says("warning");
    project.run(&["build", "--gpu=gfx1100"]).succeeds();
}
