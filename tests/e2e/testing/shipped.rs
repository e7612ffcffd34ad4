//! Tests before packaging, and of the packages afterwards.

use super::{named, shell_test, states};
use crate::harness::{Project, assert_contains};

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_failed_test_leaves_no_package() {
    let project = Project::with_tests(
        &[
            shell_test("sound", "true", "needs = 'host'\ntier = 'quick'"),
            shell_test("unsound", "false", "needs = 'host'"),
        ]
        .concat(),
    );
    let dist = |tier| project.run(&["dist", "--format=tar", "--test", tier]);
    dist("standard").exits(1).says(&["no package was written", "unsound"]);
    assert!(project.files("dist/tar").is_empty() && !project.path("dist/manifest.json").exists());
    dist("quick").succeeds();
    assert_eq!(states(&project.report("dist/test")["tests"]), ["sound: passed"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn another_machine_tests_the_very_packages() {
    let project =
        Project::answer(&[("ctest", "runner = 'ctest'\nargs = ['-R', 'installed|reads']")]);
    let other = Project::new();
    other.write("components/answer.toml", project.read("components/answer.toml"));
    let test = |more: &[&str]| {
        rocsmith_store::tree::copy(&project.path("dist"), &other.path("shipped")).unwrap();
        other.run(&[&["test", "--from=shipped/manifest.json", "--json"], more].concat())
    };
    project.run(&["dist", "--format=deb,rpm"]).succeeds();
    let reason = &test(&[]).succeeds().json()["tests"][0]["reason"];
    assert_eq!(reason, "its files were not shipped: `dist --with-tests standard` adds them");

    project.run(&["dist", "--format=deb", "--with-tests=standard"]).succeeds();
    for format in ["deb", "rpm"] {
        let report = test(&["--format", format]).succeeds().never_says("compile").json();
        let ctest = named(&report, "ctest");
        assert_eq!(states(&ctest["cases"]), ["installed: passed", "reads-source: passed"]);
        let (path, sha256) =
            (ctest["packages"][0]["path"].as_str().unwrap(), &ctest["packages"][0]["sha256"]);
        assert!(path.starts_with(format) && *sha256 == project.sha256(&format!("dist/{path}")));
        assert_eq!(ctest["host"], project.on_host("uname -n").trim());
    }
    test(&["--gpu=gfx950"]).exits(1).says(&["built for gfx1100, gfx90a, and not for gfx950"]);
    project.on_host("echo >>dist/deb/libanswer1_1.0-1_amd64.deb");
    test(&[]).exits(1).says(&["libanswer1_1.0-1_amd64.deb is not the file that `dist` wrote"]);
    assert!(!other.path("dist/test/junit.xml").exists());
    other.on_host("rm -r shipped/tests");
    other.run(&["test", "--from=shipped"]).exits(2).says(&["answer.json cannot be read"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_test_machine_needs_neither_stack_nor_compiler() {
    let check = "test $ROCR_VISIBLE_DEVICES = 1; grep -q Stand-in {prefix}/sbin/rocminfo; test -x {source}/with-gpus.sh";
    let project = Project::with_tests(&shell_test("unit", check, "needs = ['gfx90a']"));
    project.run(&["dist", "--format=tar", "--with-tests=full"]).succeeds();
    let other = Project::empty();
    other.plug_in(&["gfx1100", "gfx90a:sramecc+:xnack-"]);
    let from = format!("--from={}", project.path("dist/manifest.json").display());
    other.run_with_gpus(&["test", &from]).exits(2).says(&["`--env host`"]);
    let report = other
        .run_with_gpus(&["test", &from, "--env=host", "--require-gpu", "--json"])
        .succeeds()
        .json();
    assert_eq!(states(&report["tests"]), ["unit gfx90a: passed"]);
    assert_eq!(report["tests"][0]["device"]["node"], "renderD129");
    assert_contains(report["tests"][0]["device"]["driver"].as_str().unwrap(), &["amdgpu"]);
}
