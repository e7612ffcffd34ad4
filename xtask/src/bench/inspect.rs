//! `inspect` on Debian's librocblas4, beside decompressing it and beside `llvm-objdump`.

use std::collections::BTreeMap;
use std::path::Path;

use rocsmith_diagnostic::{Error, Result};
use rocsmith_recipe::Lock;
use rocsmith_store::{Area, Inputs, Store, hash_file, tree};
use serde::Serialize;

use super::case::{Case, Met, Target};
use super::ledger::Ledger;
use super::report::{MEGABYTE, median};
use super::repository;
use super::rig::Rig;

pub const CASES: [Case; 3] = [Case::InspectPackage, Case::InspectLibrary, Case::InspectMemory];

const PACKAGE: &str = "librocblas4";
const OWN: &str = "rocsmith";
const ROUNDS: usize = 5;

#[derive(Serialize)]
pub struct Inspection {
    pub title: String,
    pub cases: Vec<Row>,
}

#[derive(Serialize)]
pub struct Row {
    pub case: Case,
    pub rocsmith: Usage,
    pub peers: BTreeMap<String, Usage>,
    /// In the target's unit, against each round's fastest peer: the median over the rounds.
    pub result: f64,
    /// The same in processor time, which other work on the machine disturbs less.
    pub cpu_result: Option<f64>,
    #[serde(flatten)]
    pub target: Target,
    pub met: Met,
}

/// The median times of a contender's runs, and their highest peak.
#[derive(Clone, Copy, Serialize)]
pub struct Usage {
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    pub peak_bytes: f64,
}

pub fn measure(rig: &Rig<'_>, ledger: &mut Ledger, cases: &[Case]) -> Result<Inspection> {
    let stack = rig.dir.join("inspect-stack");
    let lock = stack.join("stack.lock");
    tree::remove(&stack)?;
    tree::copy(&repository().join("bench/inspect"), &stack)?;
    fs_err::copy(repository().join("packaging/stack.lock"), &lock)?;
    rig.step("inspect: download", |step| step.run(&rig.rocsmith(&stack).arg("fetch")))?;
    let pin = Lock::read(&lock)?.and_then(|mut lock| lock.packages.remove(PACKAGE));
    let pin = pin.ok_or_else(|| Error::failed(format!("{} lacks {PACKAGE}", lock.display())))?;

    let script = stack.join("measure.sh");
    let mut label = rig.label_with_executable(&Inputs::default())?;
    label.add("workload", &pin.sha256).add("script", hash_file(&script)?);
    let runs: String = ledger.find_or_measure(&label, || {
        let package = Store::open(&rig.cache)?.path(Area::Downloads, &pin.sha256);
        let work = stack.join("work");
        let runs = run_script(rig, &script, &package, &work);
        tree::remove(&work).and(runs)
    })?;
    Ok(Inspection {
        title: format!("`inspect` on Debian's {PACKAGE} {}", pin.version),
        cases: cases.iter().map(|&case| row(case, &runs)).collect::<Result<_>>()?,
    })
}

/// Both sides run in the root, so that entering it is timed for neither.
fn run_script(rig: &Rig<'_>, script: &Path, package: &Path, work: &Path) -> Result<String> {
    fs_err::create_dir(work)?;
    fs_err::copy(package, work.join("package.deb"))?;
    fs_err::copy(&rig.executable, work.join(OWN))?;
    let shell = rig.rocsmith(script.parent().unwrap_or(work)).args(["shell", "--with", "timer"]);
    let command = shell.arg("--").arg(script).args([rig.jobs, ROUNDS].map(|it| it.to_string()));
    rig.step("inspect: measure", |step| step.read(&command.dir(work)))
}

/// One contender's wall times, processor times and peaks, by round.
type Columns = [Vec<f64>; 3];

fn row(case: Case, runs: &str) -> Result<Row> {
    let mut peers = columns(runs, if case == Case::InspectLibrary { "library" } else { "package" });
    let incomplete = || Error::failed("a contender has no times").detail(runs);
    let own = peers.remove(OWN).ok_or_else(incomplete)?;
    // The load on the machine drifts, so only the times of one round are compared.
    let ratio = |column: usize| {
        let in_round = |(round, own): (usize, &f64)| {
            let times = peers.values().filter_map(|peer| peer[column].get(round).copied());
            let best = times.reduce(f64::min)?;
            Some(if case == Case::InspectLibrary { best / own } else { own / best })
        };
        let ratios = own[column].iter().enumerate().filter_map(in_round);
        median(&Vec::from_iter(ratios)).ok_or_else(incomplete)
    };
    let rocsmith = usage(&own).ok_or_else(incomplete)?;
    let (result, cpu_result) = match case {
        Case::InspectMemory => (rocsmith.peak_bytes / MEGABYTE, None),
        _ => (ratio(0)?, Some(ratio(1)?)),
    };
    let peers =
        peers.iter().filter_map(|(&name, peer)| Some((name.into(), usage(peer)?))).collect();
    let target = case.target();
    Ok(Row { case, rocsmith, peers, result, cpu_result, target, met: target.judge(result) })
}

/// By contender, from the lines that the script printed for `input`.
fn columns<'a>(runs: &'a str, input: &str) -> BTreeMap<&'a str, Columns> {
    let mut all = BTreeMap::<&str, Columns>::new();
    for line in runs.lines().filter_map(|line| line.strip_prefix(input)) {
        let mut words = line.split_whitespace();
        let columns = all.entry(words.next().unwrap_or_default()).or_default();
        columns.iter_mut().zip(words).for_each(|(column, word)| column.extend(word.parse::<f64>()));
    }
    all
}

fn usage([wall, cpu, peak]: &Columns) -> Option<Usage> {
    let peak_bytes = peak.iter().copied().reduce(f64::max)? * 1024.0;
    Some(Usage { wall_seconds: median(wall)?, cpu_seconds: median(cpu)?, peak_bytes })
}

#[cfg(test)]
mod tests {
    use super::*;

    const RUNS: &str = "\
package rocsmith 14 20 100000
package xz 10 20 9
package dpkg-deb 12 16 9
library rocsmith 0.01 0.01 5000
library llvm-objdump 2 1 900000
package rocsmith 99 20 300000
package xz 90 16 9
package rocsmith 13 20 100000
package xz 5 20 9";

    #[test]
    fn each_round_is_held_against_its_fastest_peer() {
        let results = CASES.map(|case| row(case, RUNS).unwrap());
        let expected = [
            (1.4, Some(1.25), Met::Neither),
            (200.0, Some(100.0), Met::Floor),
            (307.2, None, Met::Neither),
        ];
        assert_eq!(results.map(|row| (row.result, row.cpu_result, row.met)), expected);
        assert!(row(Case::InspectPackage, "package rocsmith 1 1 1").is_err());
    }
}
