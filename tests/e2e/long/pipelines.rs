//! The pipelines in `ci/`, run by act, gitlab-ci-local and Groovy in a namespace without a network.

use std::process::Command;

use rocsmith_report::Report;
use rocsmith_store::tree;

use crate::affected::{add_lock, checkout};
use crate::harness::{Project, ROCSMITH, Run, assert_contains, repository};

/// A stack with a pipeline, and what its CI system keeps.
struct Site {
    project: Project,
    storage: Project,
}

/// What a run of a pipeline left.
struct Outcome {
    has_passed: bool,
    log: String,
    /// The components of the merged report, then those of the ASIC-independent job's.
    built: [String; 2],
}

impl Site {
    /// `files` are copied from `ci/` as its comments say.
    fn new(files: &[(&str, &str)]) -> Site {
        Project::new();
        let (project, storage) = (Project::plainly_named(), Project::plainly_named());
        tree::copy(&checkout().path(""), &project.path("")).unwrap();
        add_lock(&project);
        project.copy_fixture("saxpy", "src/rand");
        project.copy_fixture("hip-language", "src/rand");
        project.edit("components/rand.toml", "gpu-code = \"none\"", "");
        project
            .append("components/rand.toml", "packages = [\"git\"]\n[test]\ncommand = [\"true\"]\n");
        // So that the first run's builds are timed, and not taken from the cache.
        project.write("src/rand/unique", project.unique());
        for (from, to) in files {
            project.write(to, fs_err::read(repository().join("ci").join(from)).unwrap());
        }
        project.append(".gitignore", "/.gitlab-ci-local/\n");
        project.run(&["shell", "--with=rand", "--", "true"]).succeeds();
        project.commit(".");
        project.with_git(".", "git branch -m main; git branch target");
        fs_err::create_dir(storage.path("bin")).unwrap();
        Site { project, storage }
    }

    fn command(&self, program: &str) -> Command {
        let mut command = self.project.command("unshare");
        command.args((!rocsmith_environment::host::is_root()).then_some("--map-current-user"));
        let path =
            format!("{}:{}", self.storage.path("bin").display(), std::env::var("PATH").unwrap());
        command.args(["--net", program]).env("PATH", path).env("STORAGE", self.storage.path(""));
        command
            .env("HOME", self.storage.path("home"))
            .env("DOCKER_HOST", format!("unix://{}", self.storage.path("none").display()));
        command
    }

    fn outcome(&self, runs: &[Run], reports: [&str; 2]) -> Outcome {
        let built = |path| {
            let Ok(report) = Report::load(&self.storage.path(path)) else { return String::new() };
            let built = report.builds.iter().filter(|build| !build.is_failure());
            let mut names = Vec::from_iter(built.map(|it| {
                format!("{}@{}", it.subject.component, it.subject.gpu.as_ref().unwrap())
            }));
            names.sort();
            names.join(" ")
        };
        Outcome {
            has_passed: runs.iter().all(|run| run.code == Some(0)),
            log: runs.iter().flat_map(|run| [run.stdout.as_str(), &run.stderr]).collect(),
            built: reports.map(built),
        }
    }

    /// `pipeline` runs it for the default branch, or for a pull request against a commit.
    fn goes_through_a_week(&self, pipeline: impl Fn(Option<&str>) -> Outcome) {
        let project = &self.project;
        let target = project.with_git(".", "git rev-parse HEAD");
        let expect = |outcome: &Outcome, has_passed: bool, built: [&str; 2]| {
            assert_eq!(
                (outcome.has_passed, &outcome.built),
                (has_passed, &built.map(String::from)),
                "{}",
                outcome.log
            );
        };
        let request = |script: &str| {
            project.with_git(
                ".",
                &format!("git checkout -qB topic {target}; {script}; git commit -qam change"),
            );
            pipeline(Some(&target))
        };
        let on_both = |names: &str| {
            Vec::from_iter(names.split(' ').map(|it| format!("{it}@gfx1100 {it}@gfx90a"))).join(" ")
        };

        expect(&pipeline(None), true, [&on_both("app blas prim rand"), ""]);
        expect(&request("echo >>README.md"), true, ["", ""]);
        let mixed = request("echo >>src/rand/saxpy.hip; echo >>src/prim/docs/guide.md");
        assert_contains(&mixed.log, &["  about "]);
        let gpu = mixed.built[1].rsplit('@').next().unwrap();
        expect(&mixed, true, [&on_both("rand"), &format!("app@{gpu} blas@{gpu} prim@{gpu}")]);
        let broken =
            request("printf '#ifdef __gfx90a__\\n#error no\\n#endif\\n' >>src/rand/saxpy.hip");
        expect(&broken, false, ["rand@gfx1100", ""]);
    }
}

#[test]
#[ignore = "long: cargo xtask ci pipelines"]
fn a_host_edit_of_a_cmake_project_with_gpu_tests_needs_one_job() {
    let project = Project::saxpy("hip-language");
    project.write("src/saxpy/test.hip", "#include \"saxpy.hip\"\nint main() {}\n");
    let test = "add_executable(own test.hip)\nenable_testing()\nadd_test(own own)\n";
    project.append("src/saxpy/CMakeLists.txt", test);
    project.append("components/saxpy.toml", "[tests.own]\nrunner = \"ctest\"\n");
    project.run(&["plan"]).succeeds();
    project.commit(".");
    let jobs_after = |file, old, new| {
        project.edit(file, old, new);
        let args = ["matrix", "--since=HEAD", "--compare-code", "--format=lines"];
        project.run(&args).succeeds().stdout
    };
    let host =
        jobs_after("src/saxpy/saxpy.hip", "return hip", "\nif (count < 0) return 1;\nreturn hip");
    assert_eq!(host, "asic-independent-1 saxpy --only --gpu=gfx1100\n");
    let kernel =
        jobs_after("src/saxpy/test.hip", "int main", "__global__ void more() {}\nint main");
    assert_contains(&kernel, &["sweep-1 saxpy", "sweep-2 saxpy"]);
}

fn tool(variable: &str) -> String {
    std::env::var(variable).expect("`cargo xtask ci pipelines` installs it, and names it here")
}

fn stand_ins() -> std::path::PathBuf {
    repository().join("tests/stand-ins/pipelines")
}

#[test]
#[ignore = "long: cargo xtask ci pipelines"]
fn github_actions() {
    let site = Site::new(&[
        ("github/workflows/sweep.yml", ".github/workflows/sweep.yml"),
        ("github/actions/rocsmith/action.yml", ".github/actions/rocsmith/action.yml"),
    ]);
    let storage = &site.storage;
    tree::symlink(ROCSMITH.as_ref(), &storage.path("bin/rocsmith")).unwrap();
    site.goes_through_a_week(|target| {
        tree::remove(&storage.path("artifacts")).unwrap();
        let request = target.map(|sha| serde_json::json!({ "base": { "sha": sha } }));
        storage.write("event.json", serde_json::json!({ "pull_request": request }).to_string());
        let mut act = site.command(&tool("ACT"));
        act.arg(if target.is_some() { "pull_request" } else { "schedule" })
            .args([
                "--platform=ubuntu-24.04=-self-hosted",
                "--no-cache-server",
                "--container-daemon-socket=-",
            ])
            .args(["--artifact-server-addr=127.0.0.1", "--cache-server-addr=127.0.0.1"])
            .arg("--eventpath")
            .arg(storage.path("event.json"))
            .env("ACT_DISABLE_VERSION_CHECK", "1");
        for action in ["cache", "upload-artifact", "download-artifact"] {
            act.arg(format!(
                "--local-repository=actions/{action}@v4={}",
                stand_ins().join(action).display()
            ));
        }
        let reports = ["artifacts/report/report.json", "artifacts/asic-independent-1/report.json"];
        site.outcome(&[Run::of(&mut act)], reports)
    });
}

#[test]
#[ignore = "long: cargo xtask ci pipelines"]
fn gitlab_in_an_unprivileged_container() {
    let site = Site::new(&[
        ("gitlab/pipeline.yml", ".gitlab-ci.yml"),
        ("gitlab/rocsmith.yml", ".gitlab/rocsmith.yml"),
    ]);
    let (project, storage) = (&site.project, &site.storage);
    let entered = project.run(&["shell", "-v", "--with=rand", "--", "true"]).succeeds().stderr;
    let image = entered
        .rsplit_once("--ro-bind ")
        .unwrap()
        .1
        .split_once(" / ")
        .unwrap()
        .0
        .trim_matches('\'');
    let container = stand_ins().join("container.sh");
    let contained =
        |command: &mut Command| Run::of(command.env("IMAGE", image).env("REAL", ROCSMITH));
    contained(project.command(&container).args(["unshare", "--user", "true"])).exits(1);
    storage.write(
        "bin/rocsmith",
        format!("#!/bin/sh\nexec '{}' rocsmith \"$@\"\n", container.display()),
    );
    tree::set_mode(&storage.path("bin/rocsmith"), 0o755).unwrap();

    site.goes_through_a_week(|target| {
        let variables = match target {
            None => vec!["CI_COMMIT_BRANCH=main".into()],
            Some(sha) => vec![
                "CI_PIPELINE_SOURCE=merge_request_event".into(),
                "CI_MERGE_REQUEST_ID=1".into(),
                format!("CI_MERGE_REQUEST_DIFF_BASE_SHA={sha}"),
            ],
        };
        let run = |args: &[&str]| {
            let mut command = site.command(&tool("GITLAB_CI_LOCAL"));
            command.args(["--force-shell-executor", "--shell-isolation"]).args(args);
            command.args(variables.iter().map(|it| format!("--variable={it}")));
            contained(command.arg("--variable=ROCSMITH_IMAGE=image"))
        };
        for folder in ["dist", ".gitlab-ci-local/artifacts", ".gitlab-ci-local/builds"] {
            tree::remove(&project.path(folder)).unwrap();
        }
        // It checks the trigger against GitLab's schema, and leaves the child for us to start.
        let policy = if target.is_some() { "pull" } else { "pull-push" };
        let inherited = format!("--variable=ROCSMITH_TIMES_POLICY={policy}");
        let runs = [run(&["plan"]), run(&["--file=dist/jobs.yml", &inherited])];
        fs_err::create_dir_all(project.path("dist")).unwrap();
        tree::mirror(&project.path("dist"), &storage.path("dist")).unwrap();
        site.outcome(&runs, ["dist/sweep/report.json", "dist/asic-independent-1/sweep/report.json"])
    });
}

#[test]
#[ignore = "long: cargo xtask ci pipelines"]
fn jenkins() {
    let site = Site::new(&[("jenkins/Jenkinsfile", "Jenkinsfile")]);
    let storage = &site.storage;
    tree::symlink(ROCSMITH.as_ref(), &storage.path("bin/rocsmith")).unwrap();
    // Debian's launcher looks only for the default Java, which another may stand in for.
    let java = rocsmith_toolchain::find_program("java").unwrap().canonicalize().unwrap();
    site.goes_through_a_week(|target| {
        if storage.path("artifacts/dist/sweep").exists() {
            tree::mirror(&storage.path("artifacts"), &storage.path("earlier")).unwrap();
        }
        ["artifacts", "stash"].iter().for_each(|it| tree::remove(&storage.path(it)).unwrap());
        let mut groovy = site.command("groovy");
        groovy
            .arg(stand_ins().join("jenkins.groovy"))
            .env("JAVA_HOME", java.ancestors().nth(2).unwrap());
        groovy.env("CHANGE_TARGET", target.map_or("", |_| "target")).env("LC_ALL", "C.UTF-8");
        let reports = [
            "artifacts/dist/sweep/report.json",
            "artifacts/dist/asic-independent-1/sweep/report.json",
        ];
        site.outcome(&[Run::of(&mut groovy)], reports)
    });
}
