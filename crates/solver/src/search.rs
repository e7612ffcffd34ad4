//! Finds the fastest of some configs. It knows nothing of GPUs: the caller does the timing.

use std::fmt::Display;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use crate::error::{Error, Result, Status};
use crate::log::warn;
use crate::time::Time;

/// A single run is noisy. One that comes this close to the best is repeated.
const PROMISING: f32 = 1.1;
const CAREFUL_RUNS: u16 = 10;

/// Gives a config's mean time over some runs.
pub(crate) type Timer<'a, Config> = dyn Fn(&Config, u16) -> Result<Time> + 'a;

/// A config that fails is skipped. After `limit`, the first that has not failed ends the search.
pub(crate) fn fastest<Config: Display>(
    mut configs: Vec<Config>,
    limit: Duration,
    timer: &Timer<'_, Config>,
) -> Result<(Config, Time)> {
    // Shuffled, so that a search that is cut short has sampled the whole space.
    let random = RandomState::new();
    configs.sort_by_cached_key(|config| random.hash_one(config.to_string()));

    let started = Instant::now();
    let mut best: Option<(Config, Time)> = None;
    let mut failures = Vec::new();
    for config in configs {
        if best.is_some() && started.elapsed() >= limit {
            break;
        }
        let to_beat = best.as_ref().map_or(f32::INFINITY, |(_, time)| time.milliseconds());
        // A kernel's first launch also pays for moving its code to the GPU, and for cold caches.
        let warm = timer(&config, 1).and_then(|_| timer(&config, 1));
        let timed = warm.and_then(|once| match once.milliseconds() < PROMISING * to_beat {
            true => timer(&config, CAREFUL_RUNS),
            false => Ok(once),
        });
        match timed {
            Ok(time) if time.milliseconds() < to_beat => best = Some((config, time)),
            Ok(_) => {}
            Err(error) => failures.push(error.about(format_args!("config {config}"))),
        }
    }
    survivor(best, failures)
}

/// Failures are only warnings if something else has worked. Otherwise the first is the error.
pub(crate) fn survivor<T>(worked: Option<T>, failures: Vec<Error>) -> Result<T> {
    let Some(worked) = worked else {
        let nothing = || Error::new(Status::NotApplicable, "there is nothing to time");
        return Err(failures.into_iter().next().unwrap_or_else(nothing));
    };
    failures.iter().for_each(|failure| warn(&format!("skipped {failure}")));
    Ok(worked)
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[test]
    fn a_lucky_single_run_does_not_win_and_failures_are_skipped() {
        let timer = |config: &&str, runs| match (*config, runs) {
            ("lucky", 1) => Ok(Time::Emulated(0.5)),
            ("lucky", _) => Ok(Time::Emulated(3.0)),
            ("steady", _) => Ok(Time::Emulated(1.0)),
            _ => Err(Error::invalid("no")),
        };
        // The order is random.
        for _ in 0..20 {
            let best = fastest(vec!["lucky", "broken", "steady"], Duration::MAX, &timer).unwrap();
            assert_eq!(best, ("steady", Time::Emulated(1.0)));
        }
        let error = fastest(vec!["broken"], Duration::MAX, &timer).unwrap_err();
        assert_eq!(error.to_string(), "config broken: no");
    }

    #[test]
    fn only_promising_configs_are_repeated_and_the_limit_ends_the_search() {
        let runs_with = |limit| {
            let calls = RefCell::new(Vec::new());
            // Whichever config comes first, second and third. Each starts cold.
            let times = [9.0, 1.0, 1.0, 9.0, 1.05, 1.05, 9.0, 1.2];
            let timer = |_: &u8, runs| {
                calls.borrow_mut().push(runs);
                Ok(Time::Emulated(times[calls.borrow().len() - 1]))
            };
            fastest(vec![1, 2, 3], limit, &timer).unwrap();
            calls.into_inner()
        };
        assert_eq!(runs_with(Duration::MAX), [1, 1, 10, 1, 1, 10, 1, 1]);
        assert_eq!(runs_with(Duration::ZERO), [1, 1, 10]);
    }
}
