//! What was built, what ran, and what did not. Users store this as JSON: add, and never change.

use std::fmt;
use std::str::FromStr;

use rocsmith_diagnostic::{Error, Result};
use serde::{Deserialize, Serialize};

pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub format: u32,
    pub stack: String,
    /// Hashes all that was to be built and tested, so it is the same in every shard of one run.
    pub build: String,
    /// `None` for a whole run.
    pub shard: Option<Shard>,
    /// Those of the whole run, also in a shard.
    pub gpus: Vec<String>,
    /// `None` if no tests were asked for.
    pub tier: Option<String>,
    /// Whether a GPU test that did not run on a GPU fails the run.
    pub require_gpu: bool,
    /// In seconds since 1970.
    pub started: f64,
    pub seconds: f64,
    /// In build order. `test` has none.
    pub builds: Vec<Build>,
    pub tests: Vec<Test>,
    pub spans: Vec<Span>,
}

/// Part `index` of `count`, from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

/// What a result is about.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Subject {
    pub component: String,
    /// `None` for a test that needs no GPU, and so runs once for all of them.
    pub gpu: Option<String>,
    pub variant: String,
    /// `locked` or `host`.
    pub environment: String,
}

/// One component, built and verified for one GPU.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Build {
    #[serde(flatten)]
    pub subject: Subject,
    pub version: String,
    pub state: BuildState,
    /// One line. Every state but `built` has one.
    pub reason: Option<String>,
    pub failure: Option<Failure>,
    /// Its key in the cache. Empty if it was never planned.
    pub key: String,
    pub cached: bool,
    pub seconds: f64,
    pub passes_compiled: u64,
    pub passes_reused: u64,
    /// In bytes, uncompressed. `None` unless it is built.
    pub gpu_code_size: Option<u64>,
    pub installed_size: Option<u64>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BuildState {
    /// It holds the GPU code that it should, and no other.
    Built,
    Failed,
    /// It compiled, and failed the GPU-code check.
    WrongCode,
    /// Something that it needs failed.
    Blocked,
    /// Its recipe, or that of a dependency, leaves this GPU out. This is no failure.
    Unsupported,
    /// The job that should have built it was lost.
    #[default]
    NotRun,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub blame: Blame,
    /// The first error, with the lines after it.
    pub excerpt: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Blame {
    #[default]
    Component,
    /// A lost GPU or job, a full disk, too little memory: it says nothing of the component.
    Machine,
}

/// One test of a recipe, on one GPU or on none.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Test {
    #[serde(flatten)]
    pub subject: Subject,
    pub name: String,
    pub state: TestState,
    /// One line.
    pub reason: String,
    /// It failed, and then passed when it was tried again.
    pub flaky: bool,
    /// It failed, but only as its recipe says that it does.
    pub known: bool,
    pub failure: Option<Failure>,
    pub seconds: f64,
    /// The machine that it ran on, or would have.
    pub host: String,
    /// `None` unless it ran on a GPU.
    pub device: Option<Device>,
    /// Those that it ran against, with `test --from`.
    pub packages: Vec<Package>,
    /// Relative to the folder of results.
    pub log: Option<String>,
    /// Empty if the runner reports none.
    pub cases: Vec<Case>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestState {
    Passed,
    Failed,
    /// It passed with something else in the GPU's place.
    Emulated,
    /// There was no such GPU to run it on.
    BuiltOnly,
    #[default]
    Skipped,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub name: String,
    pub state: TestState,
    /// What the runner said of a failure or a skip.
    pub message: String,
    pub flaky: bool,
    /// The recipe lists it among the known failures.
    pub known: bool,
    pub seconds: f64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Device {
    /// As it calls itself: `gfx942:sramecc+:xnack-`.
    pub target: String,
    /// The product, where the runtime names it.
    pub name: Option<String>,
    /// Its render node: `renderD128`.
    pub node: String,
    pub driver: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Package {
    pub path: String,
    pub sha256: String,
}

/// One step, for the time line.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Span {
    #[serde(flatten)]
    pub subject: Subject,
    /// Such as `configure`, `compile` or `test unit`.
    pub name: String,
    pub host: String,
    /// In seconds since 1970.
    pub started: f64,
    pub seconds: f64,
    pub succeeded: bool,
}

impl Report {
    /// What the exit code says.
    pub fn succeeded(&self) -> bool {
        !self.builds.iter().any(Build::is_failure)
            && !self.tests.iter().any(|test| test.fails_run(self.require_gpu))
    }
}

impl Build {
    pub fn is_failure(&self) -> bool {
        !matches!(self.state, BuildState::Built | BuildState::Unsupported)
    }
}

impl Test {
    pub fn is_failure(&self) -> bool {
        self.state == TestState::Failed && !self.known
    }

    /// Whether it needs a GPU, and all or part of it did not run on one.
    pub fn missed_gpu(&self) -> bool {
        let was_skipped = |case: &Case| case.state == TestState::Skipped && !case.known;
        self.subject.gpu.is_some() && (!self.had_gpu() || self.cases.iter().any(was_skipped))
    }

    /// Whether any of it ran on a real GPU.
    pub fn had_gpu(&self) -> bool {
        self.subject.gpu.is_some()
            && self.device.is_some()
            && matches!(self.state, TestState::Passed | TestState::Failed)
    }

    pub fn fails_run(&self, require_gpu: bool) -> bool {
        self.is_failure() || (require_gpu && self.missed_gpu())
    }
}

impl Shard {
    /// Whether it takes the piece of work at `position`, counted from 0.
    pub fn takes(self, position: usize) -> bool {
        position % self.count + 1 == self.index
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text.split_once('/').and_then(|(index, count)| {
            Some(Shard { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        });
        numbers.filter(|shard| (1..=shard.count).contains(&shard.index)).ok_or_else(|| {
            Error::bad_input(format!("`{text}` is not a shard"))
                .help("write `2/4` for the second of four; the first is 1")
        })
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
