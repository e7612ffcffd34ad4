//! A peer's side: its folders, its flags, and the proof that it worked.
//! The build itself is `bench/peer.sh`.

use std::fmt;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use rocsmith_diagnostic::{Context, Error, Result};
use rocsmith_engine::{CMAKE_DEFAULTS, CMAKE_GPU_VARIABLES};
use rocsmith_recipe::{BuildSystem, Layout, Source};
use rocsmith_store::{Inputs, Store, hash_file, tree, write_atomically};
use rocsmith_toolchain::Step;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::protocol::FOUR;
use super::rig::{Rig, answer};
use super::series::{self, Build, Contender, Gpus, Work};
use super::workload::{Workload, dependencies};

const SCRIPT: &str = "peer.sh";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    /// CMake and Ninja alone
    Ninja,
    /// With ccache as the launcher
    Ccache,
    /// With sccache as the launcher
    Sccache,
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&super::name_of(self))
    }
}

pub struct Peer<'a> {
    rig: &'a Rig<'a>,
    workload: &'a Workload,
    tool: Tool,
    flags: Vec<String>,
    label: Inputs,
    /// The source, the dependencies, the build folder and the cache.
    live: PathBuf,
    /// A copy of `live` after the last finished build. An interrupted one leaves objects and cache
    /// entries behind, which would flatter its second attempt.
    checkpoint: PathBuf,
}

/// What the script saw.
#[derive(Deserialize)]
struct Outcome {
    configure_microseconds: f64,
    compile_microseconds: f64,
    objects: u64,
    /// The objects that Ninja found out of date.
    rebuilt: u64,
}

impl<'a> Peer<'a> {
    pub fn new(rig: &'a Rig<'a>, workload: &'a Workload, tool: Tool) -> Result<Self> {
        let mut flags: Vec<String> = CMAKE_DEFAULTS.map(String::from).into();
        flags.push(format!("-DCMAKE_INSTALL_PREFIX={}", Layout::PREFIX));
        flags.push(format!("-DCMAKE_INSTALL_LIBDIR:PATH={}", Layout::ALL[0].libdir()));
        if let BuildSystem::Cmake(recipe) = &workload.component.build.system {
            flags.extend(recipe.options.iter().map(|(name, value)| format!("-D{name}={value}")));
        }
        let mut label = rig.label(&workload.label);
        label.add("peer", tool).add_each("flags", &flags);
        label.add("script", hash_file(&workload.stack.join(SCRIPT))?);
        let dir = rig.dir.join(format!("peers/{}-{tool}", workload.name));
        let (live, checkpoint) = (dir.join("live"), dir.join("checkpoint"));
        Ok(Peer { rig, workload, tool, flags, label, live, checkpoint })
    }

    /// A file that the checkpoint has only once it is whole, and only if it follows `series`.
    fn seal(&self, series: &[Gpus]) -> PathBuf {
        self.checkpoint.join(series::label(self, series).key().to_string())
    }

    /// Has rocsmith build a component, and returns its installed files.
    fn stage(&self, step: &Step<'_>, name: &str) -> Result<PathBuf> {
        let rocsmith = self.rig.rocsmith(&self.workload.stack);
        let paths = step.read(&rocsmith.args(["build", name, "--gpu", FOUR[0]]))?;
        Ok(paths.lines().last().unwrap_or_default().into())
    }

    /// The upstream archive, from rocsmith's cache.
    fn archive(&self, step: &Step<'_>) -> Result<PathBuf> {
        let name = self.workload.name;
        let missing = || Error::failed(format!("rocsmith's cache has no archive of {name}"));
        let Source::Archive { sha256, .. } = &self.workload.component.source.value else {
            return Err(missing());
        };
        let find = || Store::open(&self.rig.cache)?.find_download(sha256);
        if find()?.is_none() {
            // Only a build downloads a source.
            self.stage(step, name)?;
        }
        find()?.ok_or_else(missing)
    }

    fn unpack(&self, step: &Step<'_>) -> Result<()> {
        let in_root = || self.rig.in_root(&self.workload.stack, &self.live);
        let archive = self.live.join("archive");
        fs_err::copy(self.archive(step)?, &archive)?;
        let tar = ["tar", "--extract", "--no-same-owner", "--strip-components=1", "--file=archive"];
        fs_err::create_dir(self.live.join("source"))?;
        step.run(&in_root().args(tar).arg("--directory=source"))?;
        for patch in &self.workload.component.patches {
            let apply = in_root().args(["patch", "--batch", "--directory=source"]);
            step.run(&apply.arg(format!("-p{}", patch.strip)).joined_arg("--input=", &patch.file))?;
        }
        Ok(rocsmith_os::fs::remove_file(archive)?)
    }

    fn check_library(&self, step: &Step<'_>, gpus: Gpus) -> Result<()> {
        #[derive(Deserialize)]
        struct Inspection {
            targets: Vec<String>,
        }
        let library = self.live.join(format!("objects/library/lib{}.so", self.workload.name));
        let inspect = self.rig.rocsmith(&self.workload.stack).arg("inspect");
        let Inspection { targets } =
            answer(step, inspect.arg(rocsmith_os::path::canonicalize(&library)?))?;
        if targets.len() == gpus.len() && targets.iter().all(|gpu| gpus.contains(&gpu.as_str())) {
            return Ok(());
        }
        Err(Error::failed(format!("{} does not hold the GPUs asked for", library.display()))
            .detail(format!("asked for {}, found {}", gpus.join(","), targets.join(","))))
    }
}

impl Contender for Peer<'_> {
    fn label(&self) -> &Inputs {
        &self.label
    }

    fn restore(&mut self, series: &[Gpus]) -> Result<bool> {
        let seal = self.seal(series);
        if !seal.exists() {
            return Ok(false);
        }
        tree::remove(&self.live)?;
        tree::copy(&self.checkpoint.join("files"), &self.live).map(|()| true)
    }

    fn reset(&mut self) -> Result<()> {
        tree::empty(&self.live)?;
        self.rig.step(&format!("{}: prepare {}", self.tool, self.workload.name), |step| {
            for name in dependencies(&self.workload.component) {
                tree::copy(&self.stage(step, name)?, &self.live.join("dependencies"))?;
            }
            self.unpack(step)
        })
    }

    fn build(&mut self, series: &[Gpus]) -> Result<Build> {
        let (stack, gpus) = (&self.workload.stack, series[series.len() - 1]);
        let script = (self.rig.in_root(stack, &self.live).arg("bash").arg(stack.join(SCRIPT)))
            .args([self.tool.to_string(), self.rig.jobs.to_string()])
            .args(CMAKE_GPU_VARIABLES.map(|name| format!("-D{name}={}", gpus.join(";"))))
            .args(&self.flags);
        let label = format!("{}: {} for {}", self.tool, self.workload.name, gpus.join(","));
        let build = self.rig.step(&label, |step| {
            step.run(&script)?;
            self.check_library(step, gpus)?;
            let outcome: Outcome = read_json(&self.live.join("outcome.json"))?;
            let statistics = || read_json(&self.live.join("statistics.json"));
            Ok(Build {
                gpus: gpus.iter().map(ToString::to_string).collect(),
                configure_seconds: outcome.configure_microseconds / 1e6,
                compile_seconds: outcome.compile_microseconds / 1e6,
                work: work(self.tool, &outcome, statistics)?,
                memory: None,
            })
        })?;
        tree::remove(&self.checkpoint)?;
        tree::copy(&self.live, &self.checkpoint.join("files"))?;
        write_atomically(&self.seal(series), "")?;
        Ok(build)
    }
}

/// Fails unless every compile was a hit or a miss of the peer's cache.
fn work(tool: Tool, outcome: &Outcome, statistics: impl Fn() -> Result<Value>) -> Result<Work> {
    let count = |value: &Value| value.as_u64().unwrap_or(0);
    let (cached, compiled) = match tool {
        Tool::Ninja => (0, outcome.rebuilt),
        Tool::Ccache => {
            let counters = statistics()?;
            let hits = ["direct_cache_hit", "preprocessed_cache_hit"];
            (hits.iter().map(|name| count(&counters[name])).sum(), count(&counters["cache_miss"]))
        }
        Tool::Sccache => {
            let counters = statistics()?;
            let in_all_languages = |name| {
                let counts = counters["stats"][name]["counts"].as_object();
                counts.map_or(0, |counts| counts.values().map(count).sum())
            };
            (in_all_languages("cache_hits"), in_all_languages("cache_misses"))
        }
    };
    if cached + compiled != outcome.rebuilt {
        return Err(Error::failed(format!("{tool} did not use its cache for every file"))
            .detail(format!("{} compiles, {cached} hits, {compiled} misses", outcome.rebuilt))
            .help("leave it out with `--peers`"));
    }
    let skipped = outcome.objects.saturating_sub(outcome.rebuilt);
    Ok(Work { compiled, cached, skipped, ..Work::default() })
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&fs_err::read(path)?).context(path.display())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_compile_must_be_a_hit_or_a_miss() {
        let counted = |tool, rebuilt, statistics: &Value| {
            let (configure_microseconds, compile_microseconds) = (0.0, 0.0);
            let seen =
                Outcome { configure_microseconds, compile_microseconds, objects: 9, rebuilt };
            let work = work(tool, &seen, || Ok(statistics.clone())).ok()?;
            Some((work.compiled, work.cached, work.skipped))
        };
        let ccache = json!({ "direct_cache_hit": 1, "preprocessed_cache_hit": 2, "cache_miss": 5 });
        let sccache = json!({ "stats": {
            "cache_hits": { "counts": { "HIP": 3 } },
            "cache_misses": { "counts": { "HIP": 4, "C/C++": 1 } },
        } });
        for (tool, statistics) in [(Tool::Ccache, ccache), (Tool::Sccache, sccache)] {
            assert_eq!(counted(tool, 8, &statistics), Some((5, 3, 1)));
            assert_eq!(counted(tool, 9, &statistics), None);
        }
        assert_eq!(counted(Tool::Ninja, 8, &Value::Null), Some((8, 0, 1)));
    }
}
