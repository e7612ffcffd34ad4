//! Finished measurements on disk, each filed under everything that would invalidate it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rocsmith_diagnostic::{Context, Result};
use rocsmith_store::{Inputs, write_atomically};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// One run of the benchmark, known by when it began: milliseconds since 1970.
pub type Sitting = u64;

pub struct Ledger {
    dir: PathBuf,
    sitting: Sitting,
    /// Whether the measurements of other sittings count. They stay on disk either way.
    resume: bool,
    sittings_used: BTreeSet<Sitting>,
}

#[derive(Serialize, Deserialize)]
struct Entry<T> {
    /// Spelled out for whoever wonders why a measurement was not reused.
    label: Inputs,
    sitting: Sitting,
    measurement: T,
}

impl Ledger {
    pub fn new(dir: PathBuf, sitting: Sitting, resume: bool) -> Self {
        Ledger { dir, sitting, resume, sittings_used: BTreeSet::new() }
    }

    pub fn has<T: DeserializeOwned>(&self, label: &Inputs) -> bool {
        self.find::<T>(label).is_some()
    }

    /// The saved measurement with this label, or else a new one, which is saved at once.
    pub fn find_or_measure<T: Serialize + DeserializeOwned>(
        &mut self,
        label: &Inputs,
        measure: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let entry = match self.find(label) {
            Some(entry) => entry,
            None => {
                let entry =
                    Entry { label: label.clone(), sitting: self.sitting, measurement: measure()? };
                let text = serde_json::to_string_pretty(&entry).context("saving a measurement")?;
                write_atomically(&self.path(label), text)?;
                entry
            }
        };
        self.sittings_used.insert(entry.sitting);
        Ok(entry.measurement)
    }

    /// How many sittings the measurements handed out so far come from.
    pub fn sittings(&self) -> usize {
        self.sittings_used.len()
    }

    /// An entry that cannot be read is measured again.
    fn find<T: DeserializeOwned>(&self, label: &Inputs) -> Option<Entry<T>> {
        let entry: Entry<T> = serde_json::from_slice(&fs_err::read(self.path(label)).ok()?).ok()?;
        (self.resume || entry.sitting == self.sitting).then_some(entry)
    }

    fn path(&self, label: &Inputs) -> PathBuf {
        self.dir.join(format!("{}.json", label.key()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn label(executable: &str) -> Inputs {
        Inputs::default().add("executable", executable).clone()
    }

    #[test]
    fn only_a_resumed_sitting_reuses_an_earlier_one_and_only_under_the_same_label() {
        let dir = tempfile::tempdir().unwrap();
        let sitting = |number, resume| Ledger::new(dir.path().into(), number, resume);
        let measure = |ledger: &mut Ledger, executable, fresh: u32| {
            ledger.find_or_measure(&label(executable), || Ok(fresh)).unwrap()
        };
        let mut first = sitting(1, false);
        assert_eq!([measure(&mut first, "a", 10), measure(&mut first, "a", 11)], [10, 10]);

        let mut resumed = sitting(2, true);
        assert_eq!((measure(&mut resumed, "a", 20), resumed.sittings()), (10, 1));
        assert_eq!((measure(&mut resumed, "b", 21), resumed.sittings()), (21, 2));

        let mut afresh = sitting(3, false);
        assert_eq!((measure(&mut afresh, "a", 30), afresh.sittings()), (30, 1));
        assert!(sitting(4, true).has::<u32>(&label("b")));
    }

    #[test]
    fn a_damaged_entry_is_measured_again() {
        let dir = tempfile::tempdir().unwrap();
        let mut ledger = Ledger::new(dir.path().into(), 1, true);
        fs_err::write(ledger.path(&label("a")), "{").unwrap();
        assert_eq!(ledger.find_or_measure(&label("a"), || Ok(7)).unwrap(), 7);
    }
}
