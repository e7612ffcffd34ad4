//! Roots other than the usual one. Each test makes its own, which takes minutes.

use crate::harness::{Project, ROCSMITH, Run, assert_contains, repository};

fn with_environment(settings: &str) -> Project {
    let project = Project::saxpy("hip-language");
    project.append("stack.toml", settings);
    project
}

#[test]
#[ignore = "long: cargo xtask ci environments"]
fn the_small_stack_builds_with_trixies_older_rocm() {
    let project = with_environment("[environment]\nsuite = 'trixie'\n");
    let manifest = project.run(&["dist", "--json"]).succeeds().says(&["it is for sid"]).json();
    assert_eq!(manifest["built_on"]["distro"], "Debian trixie");
    assert_contains(manifest["built_on"]["hip_version"].as_str().unwrap(), &["5.7."]);
    project.run(&["verify", "dist/deb", "--gpu=gfx90a,gfx1100"]).succeeds();
}

#[test]
#[ignore = "long: cargo xtask ci environments"]
fn a_rocm_tarball_takes_the_place_of_debians() {
    let project = with_environment("");
    std::fs::copy(repository().join("tests/stand-ins/rocm-tarball.sh"), project.path("make.sh"))
        .unwrap();
    project.in_shell(&[], "./make.sh rocm.tar");
    let pin = |hash: &str| format!("[environment.rocm]\nurl = 'rocm.tar'\nsha256 = '{hash}'\n");
    let (wrong, right) = ("0".repeat(64), project.sha256("rocm.tar"));
    project.append("stack.toml", &pin(&wrong));
    project.run(&["build"]).exits(1).says(&["wrong SHA-256", "stack.toml:6:10"]);
    project.edit("stack.toml", &wrong, &right);
    // A build from the cache would leave no log to read.
    project.append("src/saxpy/saxpy.hip", &format!("// {}\n", project.unique()));
    project.run(&["dist"]).succeeds();
    project.run(&["verify", "dist/deb", "--gpu=gfx90a,gfx1100"]).succeeds();
    assert!(!project.read("stack.lock").contains("hipcc"));
    assert_contains(
        &project.read("dist/logs/saxpy/configure.log"),
        &["/opt/rocm/lib/llvm/bin/clang++"],
    );
}

#[test]
#[ignore = "long: cargo xtask ci environments"]
fn an_imported_environment_builds_the_same_packages_offline() {
    let project = with_environment("");
    project.run(&["env", "export", "env.tar"]).succeeds();
    project.run(&["dist", "--format=deb"]).succeeds();
    for args in [
        &["env", "import", "env.tar"][..],
        &["dist", "--format=deb", "--offline", "--locked", "--out=again"],
    ] {
        let mut command = project.command(ROCSMITH);
        Run::of(command.args(args).arg("--cache-dir=other").env("ROCSMITH_MIRROR", "file:///gone"))
            .succeeds();
    }
    project.on_host("diff -r dist/deb again/deb");
}
