//! `cargo xtask coverage`: the unit and end-to-end tests, with the workspace's lines counted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use rocsmith::Invocation;
use rocsmith_diagnostic::{Error, Reporter, Result};
use rocsmith_report::{Coverage, Lines};
use rocsmith_store::{tree, write_atomically};
use rocsmith_toolchain::Process;

use crate::ci;
use crate::tools::Tool;
use crate::workspace::{cargo, repository, rustc};

const FLOOR: f64 = 80.0;

#[derive(clap::Args)]
pub struct Args {
    /// The least share of lines that must run
    #[arg(long, value_name = "PERCENT", default_value_t = FLOOR)]
    fail_under: f64,
    /// Run only the tests with this in their name
    #[arg(value_name = "NAME")]
    filter: Option<String>,
}

pub fn run(invocation: &Invocation<'_>, args: &Args) -> Result<ExitCode> {
    invocation.require(&ci::test_needs())?;
    let llvm = llvm_tools(invocation.console)?;
    let folder = repository().join("target/coverage");
    tree::empty(&folder)?;

    let wrapper = repository().join("xtask/coverage/instrument.sh").to_string_lossy().into_owned();
    // As an option, unlike a variable, it does not reach the cargos that tests start.
    let test = cargo()
        .args(["test", "--workspace", "--locked", "--no-fail-fast"])
        .arg(format!("--config=build.rustc-workspace-wrapper={}", toml::Value::from(wrapper)));
    let messages = test.clone().args(["--no-run", "--message-format=json-render-diagnostics"]);
    invocation.console.note("compiling the workspace with counters");
    let programs = instrumented_files(&messages.read()?);

    // Each program merges into a few files of its own, however often it runs.
    let test = test.env("LLVM_PROFILE_FILE", folder.join("%4m.profraw")).args(&args.filter);
    let e2e = test.clone().args(["--test", "e2e", "--", "--ignored", "--skip", "long::"]);
    let codes = [test.interact()?, e2e.interact()?];

    let coverage = own_lines(&export(&llvm, &folder, &programs)?);
    write_atomically(&folder.join("lcov.info"), coverage.to_lcov())?;
    let (crates, all) = (by_crate(&coverage), coverage.lines());
    let rows = crates.iter().map(|(name, lines)| (*name, *lines)).chain([("all", all)]);
    let table = String::from_iter(rows.map(|(name, lines)| format!("{name:22}{lines}\n")));
    invocation.console.answer(&serde_json::json!({ "crates": crates, "all": all }), table)?;
    if codes != [0, 0] {
        return Err(Error::failed("tests failed").help("`cargo xtask ci unit e2e` runs them too"));
    }
    judge(all, args.fail_under, &folder).map(|()| ExitCode::SUCCESS)
}

fn judge(all: Lines, floor: f64, folder: &Path) -> Result<()> {
    if all.reach(floor) {
        return Ok(());
    }
    Err(Error::failed(format!("the tests ran {all}, which is under {floor}%"))
        .help(format!("{} has the lines that did not run", folder.join("lcov.info").display())))
}

/// The folder of those that read what this rustc writes: rustup's, or else conda-forge's.
fn llvm_tools(reporter: &dyn Reporter) -> Result<PathBuf> {
    let own = Path::new(rustc(&["--print", "target-libdir"])?.trim()).with_file_name("bin");
    if own.join("llvm-cov").exists() {
        return Ok(own);
    }
    let banner = rustc(&["-vV"])?;
    let version = banner.split_once("LLVM version: ").and_then(|(_, it)| it.split('.').next());
    let tools = Tool::CondaForge("llvm-tools", version.unwrap_or_default());
    let prefix =
        tools.install(&repository().join("target/tools"), "bin/llvm-cov".as_ref(), reporter);
    Ok(prefix.map_err(|error| error.help("run `rustup component add llvm-tools`"))?.join("bin"))
}

/// The workspace's programs and shared libraries, from cargo's messages.
fn instrumented_files(messages: &str) -> Vec<String> {
    let files = |message: serde_json::Value| {
        let is_own = message["package_id"].as_str()?.starts_with("path+");
        let names = message["filenames"].as_array()?.iter().filter_map(|it| it.as_str());
        let libraries = names.filter(|name| name.ends_with(std::env::consts::DLL_SUFFIX));
        let all = libraries.chain(message["executable"].as_str()).map(String::from);
        is_own.then(|| Vec::from_iter(all))
    };
    messages.lines().filter_map(|line| files(serde_json::from_str(line).ok()?)).flatten().collect()
}

fn export(llvm: &Path, folder: &Path, programs: &[String]) -> Result<String> {
    let (raw, merged) = (tree::list(folder)?.into_keys(), folder.join("merged.profdata"));
    // A test that kills a program may cut its file short.
    let merge = Process::new(llvm.join("llvm-profdata")).args(["merge", "--failure-mode=all"]);
    merge.args(raw).joined_arg("--output=", &merged).dir(folder).read()?;
    Process::new(llvm.join("llvm-cov"))
        .args(["export", "--format=lcov", "--skip-functions", "--skip-branches"])
        .joined_arg("--instr-profile=", merged)
        .args(programs.iter().map(|program| format!("--object={program}")))
        .read()
}

/// Without the tests' own code, which always runs.
fn own_lines(trace: &str) -> Coverage {
    let root = rocsmith_os::path::canonicalize(repository()).unwrap_or(repository().into());
    let mut coverage = Coverage::default();
    coverage.add_lcov(trace, |path| {
        let path = rocsmith_os::path::canonicalize(path).ok()?;
        let path = rocsmith_os::path::forward_slashes(path.strip_prefix(&root).ok()?);
        is_product(&path).then_some(path)
    });
    coverage
        .truncate(|file| start_of_tests(&std::fs::read_to_string(repository().join(file)).ok()?));
    coverage
}

fn is_product(path: &str) -> bool {
    let is_test = |name| matches!(name, "tests" | "tests.rs" | "benches" | "fuzz" | "target");
    !path.split('/').any(is_test)
}

/// The number of the line at which a file's closing module of tests opens.
fn start_of_tests(text: &str) -> Option<u32> {
    (1..).zip(text.lines()).find(|(_, line)| line.ends_with("mod tests {")).map(|(at, _)| at)
}

fn by_crate(coverage: &Coverage) -> BTreeMap<&str, Lines> {
    let mut crates = BTreeMap::<_, Lines>::new();
    for (file, lines) in coverage.files() {
        let name = file.trim_start_matches("crates/").split('/').next().unwrap_or(file);
        let sum = crates.entry(name).or_default();
        *sum = sum.plus(lines);
    }
    crates
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_products_lines_count() {
        let record = |file: &str, line: u32| {
            format!("SF:{}\nDA:1,1\nDA:2,0\nDA:{line},1\n", repository().join(file).display())
        };
        let files = ["xtask/src/coverage.rs", "tests/e2e/main.rs", "../elsewhere.rs"];
        let coverage = own_lines(&files.map(|file| record(file, line!())).concat());
        assert_eq!(by_crate(&coverage), [("xtask", Lines { ran: 1, total: 2 })].into());
    }

    #[test]
    fn the_gate_fails_under_the_floor() {
        let at = |ran| judge(Lines { ran, total: 1000 }, FLOOR, Path::new("out"));
        assert!(at(800).is_ok());
        let error = at(799).unwrap_err();
        assert_eq!(error.message(), "the tests ran 79.9% of 1000 lines, which is under 80%");
    }
}
