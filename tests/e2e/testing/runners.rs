//! The real ctest, GoogleTest and cargo.

use super::{named, states};
use crate::harness::{Project, assert_contains, plain_recipe, repository};

const BUILT_WITH: &str =
    "options = { ANSWER_TESTS = true }\npackages = ['libgtest-dev']\nneeds = 'host'";

impl Project {
    /// The component `answer`. Each test is a name and its further keys.
    pub(super) fn answer(tests: &[(&str, &str)]) -> Project {
        let project = Project::new();
        let tests =
            tests.iter().map(|(name, more)| format!("[tests.{name}]\n{BUILT_WITH}\n{more}\n"));
        let recipe = plain_recipe("path = \"../src/answer\"", "") + &String::from_iter(tests);
        project.write("components/answer.toml", recipe);
        project.copy_fixture("tested", "src/answer");
        project.write("src/answer/LICENSE", fs_err::read(repository().join("LICENSE")).unwrap());
        project
    }
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn ctest_and_gtest_report_each_case() {
    let project = Project::answer(&[
        ("ctest", "runner = 'ctest'"),
        ("ctest-empty", "runner = 'ctest'\nargs = ['-R', 'nothing']"),
        (
            "gtest",
            "runner = 'gtest'\ncommand = ['{artifacts}/cases']\nknown-failures = { any = ['Broken.*'] }",
        ),
        (
            "gtest-skips",
            "runner = 'gtest'\ncommand = ['{artifacts}/cases', '--gtest_filter=Gpu.*']",
        ),
        ("partly", "command = ['{artifacts}/cases', '--gtest_filter=-Broken.*']"),
        ("wrapped", "command = ['{artifacts}/cases', '--gtest_filter=Gpu.*']"),
    ]);
    let report = project.run(&["test", "--json"]).exits(1).json();
    assert_eq!(
        states(&report["tests"]),
        [
            "ctest: failed",
            "ctest-empty: skipped",
            "gtest: failed, known",
            "gtest-skips: skipped",
            "partly: passed",
            "wrapped: skipped"
        ]
    );
    assert_eq!(
        states(&named(&report, "ctest")["cases"]),
        [
            "installed: passed",
            "reads-source: passed",
            "skips-inside: skipped",
            "lost-program: failed"
        ]
    );
    assert_eq!(states(&named(&report, "partly")["cases"]), ["Gpu.SkipsItselfWithoutOne: skipped"]);
    let gtest = named(&report, "gtest");
    assert_eq!(
        states(&gtest["cases"]),
        [
            "Answer.ComesFromTheInstalledLibrary: passed",
            "Broken.IsWrong: failed, known",
            "Gpu.SkipsItselfWithoutOne: skipped"
        ]
    );
    assert_contains(gtest["failure"]["excerpt"].as_str().unwrap(), &["cases.cpp:16", "43"]);
    assert_eq!(named(&report, "gtest-skips")["reason"], "all 1 cases were skipped: no GPU");
    assert!(project.files("dist/stage/answer").iter().all(|path| path.contains("libanswer")));
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn cargo_tests_get_their_own_dependencies_and_one_that_does_not_compile_fails() {
    let project = Project::new();
    let more = "[install]\n'{bindir}/tool' = '{artifacts}/tool'\n[tests.unit]\nrunner = 'cargo'\nneeds = 'host'";
    project.write(
        "components/tool.toml",
        plain_recipe("path = '../src'", more).replace("cmake", "cargo"),
    );
    let package =
        |name| format!("[package]\nname = '{name}'\nversion = '1.0.0'\nedition = '2021'\n");
    project.write("src/Cargo.toml", "[workspace]\nmembers = ['tool', 'aid']\n");
    project.write("src/aid/Cargo.toml", package("aid"));
    project.write("src/aid/src/lib.rs", "pub const WORD: &str = \"hello\";");
    project.write(
        "src/tool/Cargo.toml",
        package("tool") + "[dev-dependencies]\naid.path = '../aid'\n",
    );
    project.write(
        "src/tool/src/main.rs",
        r#"fn main() { print!("hello") } #[test] #[ignore = "later"] fn unit() {}"#,
    );
    project.write(
        "src/tool/tests/command.rs",
        r#"fn said() -> Vec<u8> { std::process::Command::new(env!("CARGO_BIN_EXE_tool")).output().unwrap().stdout }
           #[test] fn greets() { assert_eq!(said(), aid::WORD.as_bytes()) }
           #[test] fn is_silent() { assert!(said().is_empty(), "it talks") }"#,
    );
    project.on_host("cd src; cargo generate-lockfile --offline");
    let report = project.run(&["test", "--json"]).exits(1).json();
    let unit = named(&report, "unit");
    assert_eq!(
        states(&unit["cases"]),
        ["bin/tool::unit: skipped", "command::greets: passed", "command::is_silent: failed"]
    );
    assert_contains(unit["failure"]["excerpt"].as_str().unwrap(), &["it talks"]);

    project.write("src/aid/src/lib.rs", "");
    let report = project
        .run(&["test", "--json"])
        .exits(1)
        .says(&["tool 1.0 for gfx1100, gfx90a: cached"])
        .json();
    assert_contains(named(&report, "unit")["failure"]["excerpt"].as_str().unwrap(), &["`WORD`"]);
}
