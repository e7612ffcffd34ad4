//! The cuDNN shim, from its own package.

use crate::harness::Project;

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn is_alone_in_its_package_and_is_found_by_cmake_and_pkg_config() {
    let project = Project::empty();
    project.in_repository(&["dist", "solver", "solver-cudnn", "--format=deb"]).succeeds();
    let owners = project.on_host(
        "cd dist/deb; for deb in *.deb; do dpkg-deb -c $deb | grep -i cudnn >/dev/null && echo ${deb%%_*}; done; true",
    );
    assert_eq!(owners, "libsolver-cudnn-dev\n");

    project.copy_fixture("cudnn-client", "client");
    let said = project.in_shell(
        &["--install", "dist/deb"],
        "(cmake -S client -B build -G Ninja && cmake --build build) >&2; build/client
         c++ client/client.cpp -o by-hand $(pkg-config --cflags --libs solver-cudnn); ./by-hand",
    );
    assert_eq!(said, "solver 11\nrefused 31\n".repeat(2));
}
