//! `sweep` on this machine.

use std::process::Stdio;

use super::{shell_test, states};
use crate::harness::{Project, ROCSMITH, assert_contains};

/// It does not compile for gfx90a, and has code for another GPU when asked for gfx942.
const KERNEL: &str = r#"version = "1.0"
summary = "One kernel"
license = "MIT"
depends = ["probe"]
gpus = ["gfx90a", "gfx942", "gfx1100"]
[source]
path = "../src/kernel"
[build]
system = "script"
commands = [["sh", "-c", "{hip-compiler} --offload-device-only --no-gpu-bundle-output -nogpuinc -nogpulib --offload-arch=$(echo {gpus} | sed s/942/906/) -c k.hip -o k.hsaco"]]
[install]
"{datadir}/kernel/k.hsaco" = "k.hsaco"
[tests.loads]
command = ["test", "-s", "{datadir}/kernel/k.hsaco"]
[tests.once]
command = ["true"]
needs = "host"
"#;

const SOURCE: &str =
    "#ifdef __gfx90a__\n#error not for this GPU\n#endif\n__attribute__((global)) void k() {}\n";

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_sweep_goes_on_past_failures_and_shows_what_changed() {
    let project = Project::with_tests("");
    project.write("src/probe/unique", project.unique());
    project.write("components/kernel.toml", KERNEL);
    project.write("src/kernel/k.hip", SOURCE);
    project.add_notes("notes", "");
    project.edit("components/notes.toml", "[source]", "depends = ['kernel']\n[source]");
    project.plug_in(&["gfx1100"]);
    let sweep =
        || project.run_with_gpus(&["sweep", "--gpu=gfx90a,gfx942,gfx1100,gfx1201", "--json"]);
    let run = sweep().exits(1);
    assert_eq!(
        run.stderr.matches("probe 1.0 for gfx1100, gfx1201, gfx90a, gfx942: building").count(),
        1
    );
    let report = run.json();
    assert_eq!(
        states(&report["builds"])[4..],
        [
            "kernel gfx1100: built",
            "kernel gfx1201: unsupported",
            "kernel gfx90a: failed",
            "kernel gfx942: wrong-code",
            "notes gfx1100: built",
            "notes gfx1201: unsupported",
            "notes gfx90a: blocked",
            "notes gfx942: built",
        ]
    );
    let builds = &report["builds"];
    assert!((1..4).all(|lane| builds[lane]["key"] == builds[0]["key"]));
    assert!(
        builds[4]["gpu_code_size"].as_u64() > Some(1000)
            && builds[4]["gpu_code_size"] == builds[4]["installed_size"]
    );
    assert_contains(
        builds[6]["failure"]["excerpt"].as_str().unwrap(),
        &["k.hip:2:2: error: not for this GPU"],
    );
    assert_contains(builds[7]["failure"]["excerpt"].as_str().unwrap(), &["gfx906", "gfx942"]);
    let mut tests = states(&report["tests"]);
    tests.sort();
    assert_eq!(
        tests,
        ["loads gfx1100: passed", "loads gfx90a: skipped", "loads gfx942: skipped", "once: passed"]
    );
    assert_contains(&project.read("dist/sweep/index.html"), &["not for this GPU", "Stand-in"]);

    project.run(&["test", "kernel", "--gpu=gfx942"]).exits(1).says(&["gfx906"]);

    project.edit("src/kernel/k.hip", "#error", "#warning");
    assert_eq!(sweep().exits(1).json()["builds"][10]["state"], "built");
    assert_contains(&project.read("dist/sweep/summary.md").to_lowercase(), &["fixed"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn an_interrupted_sweep_goes_on_where_it_was() {
    let waits = "echo b >>/dev/dri/renderD128; grep -q go /dev/dri/renderD128 || sleep 600";
    let project = Project::with_tests(
        &(shell_test("a", "echo a >>/dev/dri/renderD128", "") + &shell_test("b", waits, "")),
    );
    project.plug_in(&["gfx1100"]);
    let mut sweep = project
        .command_with_gpus()
        .args([ROCSMITH, "sweep"])
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !project.read("gpus/renderD128").ends_with("b\n") {
        assert_eq!(sweep.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    project.run(&["sweep"]).exits(1).says(&["another sweep is writing"]);
    sweep.kill().unwrap();
    sweep.wait().unwrap();
    project.on_host("flock dist/sweep/journal.jsonl echo go >>gpus/renderD128");

    let report = project.run_with_gpus(&["sweep", "--json"]).succeeds().json();
    assert_eq!(project.read("gpus/renderD128"), "gfx1100\na\nb\ngo\nb\n");
    let mut tests = states(&report["tests"]);
    tests.sort();
    assert_eq!(
        tests,
        ["a gfx1100: passed", "a gfx90a: built-only", "b gfx1100: passed", "b gfx90a: built-only"]
    );
    project.run_with_gpus(&["sweep"]).succeeds();
    assert!(project.read("gpus/renderD128").ends_with("go\nb\na\nb\n"));
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn shards_take_lanes_of_every_variant_and_environment() {
    let project = Project::with_tests(&shell_test("once", "true", "needs = 'host'"));
    let sweep = |more: &[&str]| {
        project.run(&[&["sweep", "--variants=release,debug", "--json"], more].concat())
    };
    sweep(&["--shard=1/2", "--out=one"]).succeeds();
    sweep(&["--shard=2/2", "--shard-gpus=gfx90a", "--out=two"]).succeeds();
    let merged =
        project.run(&["report", "merge", "one/sweep", "two/sweep", "--json"]).succeeds().json();
    assert_eq!(
        (states(&merged["builds"]).len(), states(&merged["tests"])),
        (4, vec!["once: passed".to_string(); 2])
    );
    sweep(&["--shard=1/2", "--shard-gpus=gfx942"])
        .exits(2)
        .says(&["gfx942, which the sweep is not for"]);

    let mut without_rocm = project.command(ROCSMITH);
    without_rocm
        .args(["sweep", "--envs=host,locked", "--gpu=gfx90a", "--json"])
        .env("HIP_PATH", project.path("src"));
    let report = crate::harness::Run::of(&mut without_rocm).exits(1).json();
    assert_eq!(
        states(&report["builds"]),
        ["probe gfx90a: not-run, by the machine", "probe gfx90a: built"]
    );
}
