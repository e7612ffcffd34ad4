//! The cuDNN shim: its own package, and what a change to it affects.

use crate::harness::{Project, repository};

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

#[test]
fn a_change_to_it_is_asic_independent_and_one_to_a_kernel_is_not() {
    let project = Project::empty();
    let parts = "Cargo.toml Cargo.lock LICENSE crates packaging tests xtask";
    project.on_host(&format!("to=$PWD; cd '{}'; cp -r {parts} \"$to\"", repository().display()));
    project.commit(".");
    let verdicts_after_editing = |file: &str| {
        project.append(file, "// One more line.\n");
        let affected = ["affected", "--since=HEAD", "--json", "solver", "solver-cudnn"];
        let answer = project.run(&affected).succeeds().json();
        project.with_git(".", "git reset -q --hard");
        ["solver", "solver-cudnn"].map(|name| {
            let mut components = answer["components"].as_array().unwrap().iter();
            components.find(|it| it["name"] == name).unwrap()["verdict"].clone()
        })
    };
    let shim = "crates/solver/cudnn/include/cudnn_frontend.h";
    assert_eq!(verdicts_after_editing(shim), ["asic-independent"; 2]);
    assert_eq!(verdicts_after_editing("crates/solver/kernels/conv_direct.hip"), ["sweep"; 2]);
}
