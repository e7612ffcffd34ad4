//! Which builds make up each case, chosen so that as few as possible are run.

use std::collections::BTreeMap;

use rocsmith_diagnostic::Result;

use super::case::Case;
use super::ledger::Ledger;
use super::series::{Build, Contender, Gpus, is_measured, measure};

pub const FOUR: Gpus = &["gfx90a", "gfx942", "gfx1030", "gfx1100"];
const FIVE: Gpus = &["gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"];
const SUBSET: Gpus = &["gfx942", "gfx1100"];
const SWEEP: &[Gpus] = &[&["gfx90a"], &["gfx942"], &["gfx1030"], &["gfx1100"], FOUR];

/// One contender's builds for each case.
pub type Builds = BTreeMap<Case, Vec<Build>>;

/// The cases that use the plain recipe.
pub fn rocsmith(
    ledger: &mut Ledger,
    rocsmith: &mut dyn Contender,
    cases: &[Case],
) -> Result<Builds> {
    let mut builds = Builds::new();
    // These three follow one another, and the first also serves to watch memory.
    let mut series = Vec::new();
    let needs_cold = [Case::Cold, Case::Fifth, Case::Subset, Case::Memory];
    for (case, gpus, is_needed) in [
        (Case::Cold, FOUR, needs_cold.iter().any(|case| cases.contains(case))),
        (Case::Fifth, FIVE, cases.contains(&Case::Fifth)),
        (Case::Subset, SUBSET, cases.contains(&Case::Subset)),
    ] {
        if is_needed {
            series.push(gpus);
            builds.insert(case, vec![measure(ledger, rocsmith, &series)?]);
        }
    }
    if cases.contains(&Case::Sweep) {
        builds.insert(Case::Sweep, sweep(ledger, rocsmith)?);
    }
    Ok(builds)
}

/// A peer has no `precompile`, so its cold build stands for that case too.
pub fn peer(ledger: &mut Ledger, peer: &mut dyn Contender, cases: &[Case]) -> Result<Builds> {
    let wants = |case| cases.contains(&case);
    let mut builds = Builds::new();
    if ![Case::Cold, Case::Precompile, Case::Fifth, Case::Sweep].into_iter().any(wants) {
        return Ok(builds);
    }
    let has_sweep = wants(Case::Sweep) || is_measured(ledger, peer, SWEEP);
    let (to_four, mut cold) = if has_sweep {
        let sweep = sweep(ledger, peer)?;
        let cold = cold_build_in(&sweep);
        builds.insert(Case::Sweep, sweep);
        (SWEEP, cold)
    } else {
        (&[FOUR][..], Some(measure(ledger, peer, &[FOUR])?))
    };
    if wants(Case::Fifth) {
        let series = match is_measured(ledger, peer, &[FOUR, FIVE]) {
            true => vec![FOUR, FIVE],
            false => [to_four, &[FIVE]].concat(),
        };
        builds.insert(Case::Fifth, vec![measure(ledger, peer, &series)?]);
    }
    if cold.is_none() && (wants(Case::Cold) || wants(Case::Precompile)) {
        cold = Some(measure(ledger, peer, &[FOUR])?);
    }
    if let Some(cold) = cold {
        builds.extend([Case::Cold, Case::Precompile].map(|case| (case, vec![cold.clone()])));
    }
    builds.retain(|case, _| wants(*case));
    Ok(builds)
}

fn sweep(ledger: &mut Ledger, contender: &mut dyn Contender) -> Result<Vec<Build>> {
    (1..=SWEEP.len()).map(|length| measure(ledger, contender, &SWEEP[..length])).collect()
}

/// A sweep's last build is a cold one if it reused nothing. Only the first configured from scratch.
fn cold_build_in(sweep: &[Build]) -> Option<Build> {
    let (first, last) = (sweep.first()?, sweep.last()?);
    (last.work.cached == 0 && last.work.skipped == 0)
        .then(|| Build { configure_seconds: first.configure_seconds, ..last.clone() })
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;
    use rocsmith_diagnostic::Error;
    use rocsmith_store::Inputs;

    use super::super::series::Work;
    use super::*;

    /// Writes a diary: `reset`, or the number of GPUs in a build.
    #[derive(Default)]
    struct Fake {
        label: Inputs,
        holds: Vec<Gpus>,
        diary: Vec<String>,
        hits: u64,
        fails_on: Option<Gpus>,
    }

    impl Fake {
        fn named(name: &str) -> Self {
            Fake { label: Inputs::default().add("name", name).clone(), ..Fake::default() }
        }

        fn take_diary(&mut self) -> String {
            std::mem::take(&mut self.diary).join(" ")
        }
    }

    impl Contender for Fake {
        fn label(&self) -> &Inputs {
            &self.label
        }

        fn restore(&mut self, series: &[Gpus]) -> Result<bool> {
            Ok(self.holds == series)
        }

        fn reset(&mut self) -> Result<()> {
            self.holds.clear();
            self.diary.push("reset".into());
            Ok(())
        }

        fn build(&mut self, series: &[Gpus]) -> Result<Build> {
            let (gpus, earlier) = series.split_last().unwrap();
            assert_eq!(self.holds, earlier);
            if self.fails_on == Some(gpus) {
                return Err(Error::failed("interrupted"));
            }
            self.holds.push(gpus);
            self.diary.push(gpus.len().to_string());
            Ok(Build {
                configure_seconds: if earlier.is_empty() { 40.0 } else { 2.0 },
                compile_seconds: gpus.len() as f64,
                work: Work { cached: self.hits, ..Work::default() },
                ..Build::default()
            })
        }
    }

    fn sittings() -> impl FnMut() -> Ledger {
        let (dir, mut number) = (tempfile::tempdir().unwrap(), 0);
        move || {
            number += 1;
            Ledger::new(dir.path().into(), number, true)
        }
    }

    #[test]
    fn a_sweep_without_hits_gives_the_cold_build_too() {
        let (mut sitting, mut fake) = (sittings(), Fake::named("peer"));
        let builds = peer(&mut sitting(), &mut fake, Case::value_variants()).unwrap();
        assert_eq!(fake.take_diary(), "reset 1 1 1 1 4 5");
        let cold = &builds[&Case::Cold][0];
        assert_eq!((cold.configure_seconds, cold.compile_seconds), (40.0, 4.0));

        let fewer = peer(&mut sitting(), &mut fake, &[Case::Cold, Case::Fifth]).unwrap();
        assert_eq!((fake.take_diary().as_str(), fewer.len()), ("", 2));
    }

    #[test]
    fn a_hit_in_the_sweep_calls_for_a_cold_build_of_its_own() {
        let (mut sitting, mut fake) = (sittings(), Fake { hits: 1, ..Fake::named("peer") });
        peer(&mut sitting(), &mut fake, Case::value_variants()).unwrap();
        assert_eq!(fake.take_diary(), "reset 1 1 1 1 4 5 reset 4");
    }

    #[test]
    fn a_peer_runs_only_what_the_cases_need() {
        let (mut sitting, mut fake) = (sittings(), Fake::named("peer"));
        peer(&mut sitting(), &mut fake, &[Case::Subset, Case::Memory]).unwrap();
        assert_eq!(fake.take_diary(), "");
        peer(&mut sitting(), &mut fake, &[Case::Cold, Case::Fifth]).unwrap();
        assert_eq!(fake.take_diary(), "reset 4 5");
        peer(&mut sitting(), &mut fake, Case::value_variants()).unwrap();
        assert_eq!(fake.take_diary(), "reset 1 1 1 1 4");
    }

    #[test]
    fn an_interrupted_series_goes_on_or_is_replayed_if_its_state_is_lost() {
        for (is_lost, expected) in [(false, "4"), (true, "reset 1 1 1 1 4")] {
            let (mut sitting, mut fake) = (sittings(), Fake::named("peer"));
            fake.fails_on = Some(FOUR);
            assert!(peer(&mut sitting(), &mut fake, &[Case::Sweep]).is_err());

            let holds = if is_lost { Vec::new() } else { fake.holds };
            let (mut ledger, mut fake) = (sitting(), Fake { holds, ..Fake::named("peer") });
            peer(&mut ledger, &mut fake, &[Case::Sweep]).unwrap();
            assert_eq!((fake.take_diary().as_str(), ledger.sittings()), (expected, 2));
        }
    }

    #[test]
    fn a_new_rocsmith_runs_again_and_the_peers_do_not() {
        let mut sitting = sittings();
        let mut diaries = |version: &str| {
            let (mut ledger, cases) = (sitting(), Case::value_variants());
            let [mut own, mut other] = [version, "peer"].map(Fake::named);
            rocsmith(&mut ledger, &mut own, cases).unwrap();
            peer(&mut ledger, &mut other, cases).unwrap();
            [own, other].map(|mut fake| fake.take_diary())
        };
        diaries("old");
        assert_eq!(diaries("old"), ["", ""]);
        assert_eq!(diaries("new"), ["reset 4 5 2 reset 1 1 1 1 4", ""]);
    }
}
