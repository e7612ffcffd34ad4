//! `matrix`: its jobs, their balance, and their forms. `long::pipelines` runs the pipelines.

use rocsmith_report::{Build, BuildState, FORMAT, Report, Subject};
use serde_json::Value;

use super::{checkout, recipe};
use crate::harness::{Project, assert_contains};

const FOUR_GPUS: &str = "--gpu=gfx906,gfx90a,gfx942,gfx1100";

#[track_caller]
fn lines(project: &Project, args: &[&str]) -> Vec<String> {
    let run = project.run(&[&["matrix", "--format=lines"], args].concat()).succeeds();
    run.stdout.lines().map(String::from).collect()
}

#[test]
fn a_change_gets_shards_for_its_sweep_and_one_job_for_the_rest() {
    let project = checkout();
    assert_eq!(lines(&project, &["--since=HEAD"]), [""; 0]);
    let everything = lines(&project, &["--shards=1"]);
    assert_eq!(
        everything,
        [
            "sweep-1 prim blas app rand --only --gpu=gfx1100,gfx90a --shard=1/1 --shard-gpus=gfx1100,gfx90a"
        ]
    );
    for none in [String::new(), "0".repeat(40)] {
        assert_eq!(lines(&project, &["--shards=1", "--since", &none]), everything);
    }

    project.append("src/blas/kernel.h", "edited");
    project.append("src/rand/docs/guide.md", "edited");
    assert_eq!(
        lines(&project, &["--since=HEAD", "--shards=9", "--env=host"]),
        [
            "sweep-1 blas app --only --gpu=gfx1100,gfx90a --shard=1/2 --shard-gpus=gfx1100 --env=host",
            "sweep-2 blas app --only --gpu=gfx1100,gfx90a --shard=2/2 --shard-gpus=gfx90a --env=host",
            "asic-independent-1 rand --only --gpu=gfx1100 --env=host",
        ]
    );
    let only = lines(&project, &["--since=HEAD", "app", "--only", "--gpu=gfx942"]);
    assert_eq!(only, ["sweep-1 app --only --gpu=gfx942 --shard=1/1 --shard-gpus=gfx942"]);
}

#[test]
fn each_job_has_a_gpu_that_its_components_support() {
    let project = checkout();
    project.write(
        "components/prim.toml",
        recipe("prim", "gpus = [\"gfx942\"]\nhost-only = [\"docs\"]"),
    );
    project.write(
        "components/rand.toml",
        recipe("rand", "gpus = [\"gfx90a\"]\nhost-only = [\"docs\"]"),
    );
    project.commit(".");
    assert_eq!(lines(&project, &[FOUR_GPUS]).len(), 2);
    project.on_host("echo | tee -a src/{prim,rand}/docs/guide.md");
    assert_eq!(
        lines(&project, &["--since=HEAD", FOUR_GPUS]),
        [
            "asic-independent-1 prim blas app --only --gpu=gfx942",
            "asic-independent-2 rand --only --gpu=gfx90a"
        ]
    );
    project.run(&["matrix", "--gpu=gfx906"]).exits(2).says(&["no chosen component supports"]);
}

#[test]
fn a_change_to_one_variant_or_to_the_default_components_is_seen() {
    let project = checkout();
    project.append(
        "stack.toml",
        "default-components = [\"prim\"]\n[variants.fast]\noptions = { A = \"1\" }\n",
    );
    project.commit(".");
    project.edit("stack.toml", "\"1\"", "\"2\"");
    let run = project.run(&["matrix", "--since=HEAD"]).succeeds();
    assert_eq!(run.says(&["lacks them: app, blas, rand"]).stdout, "there is no job to run\n");
    let both = lines(&project, &["--since=HEAD", "--variants=release,fast"]);
    assert_contains(&both[0], &["sweep-1 prim --only", "--variants=release,fast"]);
    project.run(&["matrix", "--variants=fsat"]).exits(2).says(&["did you mean `fast`?"]);

    project.edit("stack.toml", "[\"prim\"]", "[\"prim\", \"rand\"]");
    assert_contains(&lines(&project, &["--since=HEAD"])[0], &["sweep-1 rand --only"]);
}

#[test]
fn shards_are_balanced_by_the_builds_that_were_not_cached() {
    let project = checkout();
    let build = |(gpu, seconds, cached): (&str, f64, bool)| Build {
        subject: Subject { component: "rand".into(), gpu: Some(gpu.into()), ..Subject::default() },
        state: BuildState::Built,
        seconds,
        cached,
        ..Build::default()
    };
    let store = |file, builds: &[(&str, f64, bool)]| {
        let builds = builds.iter().copied().map(build).collect();
        let report = Report { format: FORMAT, builds, ..Report::default() };
        project.write(file, serde_json::to_vec(&report).unwrap());
    };
    store(
        "dist/old.json",
        &[("gfx906", 10.0, false), ("gfx90a", 20.0, false), ("gfx942", 90.0, false)],
    );
    store("dist/new.json", &[("gfx942", 0.1, true)]);
    let jobs = |more: &[&str]| {
        let args = [&["matrix", "rand", "--json", "--shards=2", FOUR_GPUS], more].concat();
        let jobs = project.run(&args).succeeds().json()["jobs"].take();
        Vec::from_iter(
            jobs.as_array().unwrap().iter().map(|it| format!("{} {}", it["gpus"], it["seconds"])),
        )
    };
    assert_eq!(jobs(&[]), [r#"["gfx1100","gfx90a"] null"#, r#"["gfx906","gfx942"] null"#]);
    // gfx1100 has no record, and counts as the mean of the others.
    assert_eq!(
        jobs(&["--times=dist/old.json", "--times=dist/new.json"]),
        [r#"["gfx942"] 90.0"#, r#"["gfx1100","gfx906","gfx90a"] 70.0"#]
    );
    project.run(&["matrix", "--times=dist/new.json"]).succeeds().says(&["all GPUs count alike"]);
    project.run(&["matrix", "--times=README.md"]).exits(2).says(&["README.md"]);
    project.run(&["matrix", "--times=nowhere.json"]).exits(2).says(&["nowhere.json"]);
}

#[test]
fn github_and_gitlab_get_something_valid_even_for_no_job() {
    let project = checkout();
    let print = |args: &[&str]| project.run(&[&["matrix"], args].concat()).succeeds().stdout;
    assert_eq!(print(&["--since=HEAD", "--format=github"]), "{\"include\":[]}\n");
    assert_contains(
        &print(&["--since=HEAD", "--format=gitlab"]),
        &["\nuntouched:\n", "when: always"],
    );

    let matrix = print(&["rand", "--format=github"]);
    assert_eq!(matrix.lines().count(), 1);
    let second = &serde_json::from_str::<Value>(&matrix).unwrap()["include"][1];
    assert_eq!([&second["name"], &second["kind"], &second["gpus"]], ["sweep-2", "sweep", "gfx90a"]);
    let child = print(&["--format=gitlab", "--include=a: \"b\".yml"]);
    assert_contains(
        &child,
        &[r#"local: "a: \"b\".yml""#, "\nsweep-2:\n  extends: .rocsmith", "\nreport:\n"],
    );

    project.run(&["matrix", "--format=github", "--json"]).exits(2).says(&["a format of its own"]);
    project.run(&["matrix", "--include=a.yml"]).exits(2).says(&["only for GitLab"]);
    project.run(&["matrix", "--shards=0"]).exits(2);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn the_jobs_run_and_their_shards_make_a_whole_sweep() {
    let project = Project::notes();
    let mut shards = Vec::new();
    for line in lines(&project, &["--shards=2", "--gpu=gfx90a,gfx942,gfx1100"]) {
        let (name, args) = line.split_once(' ').unwrap();
        let out = format!("--out=dist/{name}");
        project.run(&[vec!["sweep", &out], args.split(' ').collect()].concat()).succeeds();
        shards.push(format!("dist/{name}/sweep"));
    }
    project.run(&["report", "merge", &shards[0], &shards[1]]).succeeds();
    let report = Report::load(&project.path("dist/sweep")).unwrap();
    assert_eq!(Vec::from_iter(report.builds.iter().map(|it| it.state)), [BuildState::Built; 3]);
}
