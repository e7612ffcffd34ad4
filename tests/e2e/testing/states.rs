//! What a test is called on a machine without a GPU, and what the exit code then says.

use super::{named, shell_test, states};
use crate::harness::{Project, assert_contains};

const HOST: &str = "needs = 'host'";

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn nothing_passes_on_a_gpu_that_is_not_there() {
    let project = Project::with_tests(
        &[
            shell_test("plain", "false", ""),
            shell_test(
                "emulated",
                "test $ON = {gpus}",
                "emulation = { ON = '{gpus}' }\nneeds = ['gfx90a']",
            ),
            shell_test("skips", "echo no licence server; exit 77", HOST),
            shell_test("sees-files", "test -x {prefix}/sbin/rocminfo; test ! -e /dev/kfd", HOST),
            shell_test("slow", "false", "tier = 'full'"),
        ]
        .concat(),
    );
    let report = project.run(&["test", "--json"]).succeeds().json();
    assert_eq!(
        states(&report["tests"]),
        [
            "emulated gfx90a: emulated",
            "plain gfx1100: built-only",
            "plain gfx90a: built-only",
            "sees-files: passed",
            "skips: skipped"
        ]
    );
    assert_eq!(named(&report, "plain")["reason"], "this machine has no AMD GPU to run it on");
    assert_eq!(named(&report, "skips")["reason"], "it skipped itself: no licence server");
    assert_eq!(report, project.report("dist/test"));
    assert_contains(&project.read("dist/test/junit.xml"), &["<skipped"]);
    project.run(&["test", "--require-gpu", "--gpu=gfx1100"]).exits(1).says(&["GPU"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn failures_are_told_apart_and_only_they_are_run_again() {
    let project = Project::with_tests(
        &[
            shell_test("a-flaky", "test -e tried || ! touch tried", "needs = 'host'\nretries = 1"),
            shell_test(
                "b-full-disk",
                "cat {prefix}/sbin/rocminfo >/dev/full || test -e tried || ! touch tried",
                HOST,
            ),
            shell_test(
                "c-hangs",
                "trap \"\" TERM; sleep 600 & wait",
                "needs = 'host'\ntimeout = 1",
            ),
            shell_test(
                "d-known",
                "echo as ever; exit 3",
                "needs = 'host'\nknown-failures = { any = ['*'] }",
            ),
        ]
        .concat(),
    );
    let report = project.run(&["test", "--json"]).exits(1).json();
    assert_eq!(
        states(&report["tests"]),
        [
            "a-flaky: passed, flaky",
            "b-full-disk: failed, by the machine",
            "c-hangs: failed",
            "d-known: failed, known"
        ]
    );
    assert_eq!(named(&report, "c-hangs")["reason"], "it was killed at its time limit of 1 s");
    assert_eq!(named(&report, "d-known")["failure"]["excerpt"], "as ever");

    let again = project.run(&["test", "--rerun-failed", "--retries=1", "--json"]).exits(1);
    let again = again.never_says("a-flaky").never_says("d-known").json();
    assert_eq!(
        states(&again["tests"]),
        [
            "a-flaky: passed, flaky",
            "b-full-disk: passed, flaky",
            "c-hangs: failed",
            "d-known: failed, known"
        ]
    );
    project.run(&["test", "--rerun-failed", "--tier=quick"]).exits(2).says(&["`c-hangs` of probe"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn shards_share_the_tests_out_and_merge_again() {
    let project =
        Project::with_tests(&["a", "b"].map(|name| shell_test(name, "true", "")).concat());
    let shard = |index| {
        let (shard, out) = (format!("--shard={index}/3"), format!("--out=part{index}"));
        states(&project.run(&["test", &shard, &out, "--json"]).succeeds().json()["tests"]).len()
    };
    assert_eq!([1, 2, 3].map(shard), [2, 1, 1]);
    let merged =
        project.run(&["report", "merge", "part1/test", "part2/test", "part3/test", "--json"]);
    assert_eq!(states(&merged.succeeds().json()["tests"]).len(), 4);
    project.run(&["test", "--shard=0/3"]).exits(2).says(&["the first is 1"]);
}
