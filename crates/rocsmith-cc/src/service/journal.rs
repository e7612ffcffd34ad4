//! What the launchers of a build did.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use rocsmith_diagnostic::{Context, Result};
use rocsmith_store::{Area, Store, write_atomically};
use serde::{Deserialize, Serialize};

use crate::protocol::{Fact, Work};

const TOTALS: &str = "totals";

#[derive(Debug, Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Counts {
    /// Passes that ran.
    pub compiled: u64,
    /// Passes that came from the cache.
    pub cached: u64,
    /// Those of them that came from the remote cache.
    pub fetched: u64,
    /// Precompiled headers that were made.
    pub precompiled: u64,
    /// GPU passes of files whose object holds no GPU code.
    pub skipped: u64,
    /// Calls that went to the compiler untouched, and results that could not be kept, by reason.
    pub uncached: BTreeMap<String, u64>,
}

impl Counts {
    pub(super) fn count(&mut self, fact: &Fact) {
        match fact {
            Fact::Ran { kind: Work::Pass, .. } => self.compiled += 1,
            Fact::Ran { kind: Work::PrecompiledHeader, .. } => self.precompiled += 1,
            Fact::Cached { .. } => self.cached += 1,
            Fact::Fetched => (self.cached, self.fetched) = (self.cached + 1, self.fetched + 1),
            Fact::Skipped => self.skipped += 1,
            Fact::Uncached { reason } => *self.uncached.entry(reason.clone()).or_default() += 1,
            Fact::Ran { kind: Work::FailedHeader, .. }
            | Fact::Used { .. }
            | Fact::NotPrecompiled { .. }
            | Fact::Cost { .. } => {}
        }
    }

    /// The counts of every launcher since the cache was last cleared.
    pub fn totals(store: &Store) -> Counts {
        let json = std::fs::read(store.path(Area::Compiles, TOTALS)).unwrap_or_default();
        serde_json::from_slice(&json).unwrap_or_default()
    }

    pub(super) fn add_to_totals(self, store: &Store) -> Result<()> {
        let _guard = store.lock(Area::Compiles, TOTALS)?;
        let mut totals = Counts::totals(store);
        totals.compiled += self.compiled;
        totals.cached += self.cached;
        totals.fetched += self.fetched;
        totals.precompiled += self.precompiled;
        totals.skipped += self.skipped;
        for (reason, count) in self.uncached {
            *totals.uncached.entry(reason).or_default() += count;
        }
        write_atomically(
            &store.path(Area::Compiles, TOTALS),
            serde_json::to_vec(&totals).context("counting")?,
        )
    }
}

impl std::fmt::Display for Counts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} passes compiled, {} from the cache", self.compiled, self.cached)?;
        if self.fetched > 0 {
            write!(f, " ({} from the remote)", self.fetched)?;
        }
        for (count, what) in
            [(self.skipped, "not needed"), (self.precompiled, "headers precompiled")]
        {
            if count > 0 {
                write!(f, ", {count} {what}")?;
            }
        }
        self.uncached
            .iter()
            .try_for_each(|(reason, count)| write!(f, "; {count} not cached because of {reason}"))
    }
}

pub struct Span {
    pub name: String,
    pub start: SystemTime,
    pub took: Duration,
}

#[derive(Default)]
pub struct Journal {
    pub counts: Counts,
    pub spans: Vec<Span>,
    /// How long each output takes when nothing is cached.
    pub costs: BTreeMap<String, Duration>,
    /// Why headers could not be precompiled.
    pub precompile_errors: BTreeSet<String>,
}

impl Journal {
    pub(super) fn add(&mut self, fact: Fact) {
        self.counts.count(&fact);
        match fact {
            Fact::Ran { name, start, took, .. } => self.spans.push(Span { name, start, took }),
            Fact::Cost { output, took } => self.costs.extend([(output, took)]),
            Fact::NotPrecompiled { error, .. } => self.precompile_errors.extend([error]),
            Fact::Cached { .. }
            | Fact::Fetched
            | Fact::Used { .. }
            | Fact::Skipped
            | Fact::Uncached { .. } => {}
        }
    }
}
