//! The way to a GPU. What a test writes to its node stays in the file behind it.

use super::{named, shell_test, states};
use crate::harness::{Project, ROCSMITH, Run};

const MI300: &str = "gfx942:sramecc+:xnack-";

/// It fails unless it sees one GPU, and has that to itself.
const USES_GPU: &str = "set -- /dev/dri/*; test $# = 1; test $(tail -n 1 $1) != busy
    echo busy >>$1; sleep 0.5; echo {gpus} >>$1";

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn each_test_has_a_gpu_of_its_kind_to_itself() {
    let project =
        Project::with_tests(&["a", "b"].map(|name| shell_test(name, USES_GPU, "")).concat());
    project.plug_in(&["gfx1100", MI300, "gfx90a:sramecc+:xnack-"]);
    let test = |out: &str| {
        project.run_with_gpus(&["test", "--gpu=gfx942,gfx950,gfx90a:xnack+", out, "--json"])
    };
    let [report, _] = std::thread::scope(|scope| {
        ["--out=one", "--out=other"]
            .map(|out| scope.spawn(move || test(out)))
            .map(|it| it.join().unwrap().succeeds().json())
    });
    assert_eq!(
        states(&report["tests"])[..3],
        ["a gfx90a:xnack+: built-only", "a gfx942: passed", "a gfx950: built-only"]
    );
    let tests = &report["tests"];
    assert_eq!(tests[0]["reason"], "the GPU here runs as gfx90a:sramecc+:xnack-");
    assert_eq!(tests[2]["reason"], "this machine has no gfx950, only gfx1100, gfx90a, gfx942");
    let device = ["target", "name", "node"].map(|key| tests[1]["device"][key].as_str().unwrap());
    assert_eq!(device, [MI300, "Stand-in", "renderD129"]);
    assert_eq!(project.read("gpus/renderD129"), format!("{MI300}\n{}", "busy\ngfx942\n".repeat(4)));
    assert_eq!(project.read("gpus/renderD128"), "gfx1100\n");
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_job_on_the_wrong_machine_stops_at_once() {
    let project = Project::with_tests(&shell_test("unit", "true", ""));
    project.plug_in(&[MI300, "gfx950"]);
    for verb in
        [&["test"][..], &["sweep", "--require-gpu"], &["dist", "--test=full", "--require-gpu"]]
    {
        let mut command = project.command_with_gpus();
        command.env("ROCR_VISIBLE_DEVICES", "0").arg(ROCSMITH).args(verb).arg("--gpu=gfx950");
        Run::of(&mut command)
            .exits(1)
            .says(&["for gfx950, but this machine has gfx942"])
            .did_no_work();
    }
    assert_eq!(project.files("dist"), [".rocsmith-out"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_gpu_that_stops_answering_is_retired() {
    let hangs_first =
        "if test -e /dev/dri/renderD128; then echo hung >>/dev/dri/renderD128; exit 1; fi; sleep 2";
    let project =
        Project::with_tests(&["a", "b"].map(|name| shell_test(name, hangs_first, "")).concat());
    project.plug_in(&[MI300, MI300]);
    let test = || project.run_with_gpus(&["test", "--gpu=gfx942", "--require-gpu", "--json"]);
    let report = test().succeeds().says(&["the gfx942 at renderD128 does not answer"]).json();
    let outcomes = Vec::from_iter(states(&report["tests"]).iter().map(|it| it[10..].to_string()));
    assert!(
        outcomes == ["passed, flaky", "passed"] || outcomes == ["passed", "passed, flaky"],
        "{outcomes:?}"
    );
    assert_eq!(project.read("gpus/renderD128"), format!("{MI300}\nhung\n"));

    project.append("gpus/renderD129", "hung\n");
    let report = test().exits(1).json();
    assert_eq!(
        states(&report["tests"]),
        ["a gfx942: failed, by the machine", "b gfx942: failed, by the machine"]
    );
    assert!(named(&report, "a")["device"].is_null());
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_known_failure_excuses_only_its_gpu_and_a_skip_is_no_pass() {
    let project = Project::with_tests(
        &[
            shell_test("fails", "false", "known-failures = { gfx110X = ['*'] }"),
            shell_test("skips", "exit 77", "tier = 'quick'"),
        ]
        .concat(),
    );
    project.plug_in(&["gfx1100", "gfx90a:sramecc+:xnack-"]);
    assert_eq!(
        states(&project.run_with_gpus(&["test", "--json"]).exits(1).json()["tests"]),
        [
            "fails gfx1100: failed, known",
            "fails gfx90a: failed",
            "skips gfx1100: skipped",
            "skips gfx90a: skipped"
        ]
    );
    project.run_with_gpus(&["test", "--gpu=gfx1100"]).succeeds();
    project.run_with_gpus(&["test", "--gpu=gfx1100", "--tier=quick", "--require-gpu"]).exits(1);
}
