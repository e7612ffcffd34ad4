//! `inspect`, `verify` and `diff` on Debian's own ROCm packages, beside LLVM's readers.

use std::sync::LazyLock;

use rocsmith_recipe::Lock;
use rocsmith_store::{Area, Store, tree};
use serde_json::json;

use crate::harness::{Project, cache, repository};
use crate::offload::assert_agrees_with_llvm;

/// A project with the archive's current package of that name as `package`, and unpacked in `root`.
fn with_package(name: &str) -> Project {
    static FETCHED: LazyLock<Lock> = LazyLock::new(|| {
        let project = Project::new();
        let components = repository().join("bench/inspect/components");
        tree::copy(&components, &project.path("components")).unwrap();
        project.run(&["fetch"]).succeeds();
        Lock::read(&project.path("stack.lock")).unwrap().unwrap()
    });
    let file = Store::open(&cache()).unwrap().path(Area::Downloads, &FETCHED.packages[name].sha256);
    let project = Project::empty();
    fs_err::copy(file, project.path("package")).unwrap();
    project.in_shell(&[], "dpkg-deb --extract package root");
    project
}

fn agrees_and_verifies(name: &str) {
    let project = with_package(name);
    assert_agrees_with_llvm(&project, "package", "root");
    let declared = project.in_shell(&[], "dpkg-deb --field package X-ROCm-GPU-Architecture");
    let mut declared = Vec::from_iter(declared.split_whitespace());
    declared.sort();
    assert_eq!(
        project.run(&["verify", "package", "--json"]).succeeds().json()["gpus"],
        json!(declared)
    );
    project.run(&["verify", "root", "--gpu=gfx805"]).exits(1).says(&["gfx805 in 0 of"]);
    let diff = project.run(&["diff", "package", "root", "--json"]).succeeds().json();
    assert_eq!(diff["files"], json!([]));
}

#[test]
#[ignore = "long: cargo xtask ci inspect"]
fn rocrand() {
    agrees_and_verifies("librocrand1");
}

#[test]
#[ignore = "long: cargo xtask ci inspect"]
fn rocfft() {
    agrees_and_verifies("librocfft0");
}

#[test]
#[ignore = "long: cargo xtask ci inspect"]
fn rocblas() {
    agrees_and_verifies("librocblas4");
}

#[test]
#[ignore = "long: cargo xtask ci inspect"]
fn hipfft_declares_gpus_and_holds_no_code() {
    let project = with_package("libhipfft0");
    assert_agrees_with_llvm(&project, "package", "root");
    project.run(&["verify", "package"]).exits(1).says(&["declares GPUs, but holds no GPU code"]);
}
