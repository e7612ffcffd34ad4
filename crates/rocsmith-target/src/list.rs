//! A set of targets, and what can be asked of one.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use rocsmith_diagnostic::{Error, Result};
use serde::{Deserialize, Serialize};

use crate::{Request, Target};

/// Targets in canonical order, without repeats.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TargetList(BTreeSet<Target>);

impl TargetList {
    pub fn iter(&self) -> impl Iterator<Item = Target> + '_ {
        self.0.iter().copied()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, target: Target) -> bool {
        self.0.contains(&target)
    }

    /// The canonical IDs with the separator that a tool expects.
    pub fn join(&self, separator: &str) -> String {
        self.iter().map(|target| target.to_string()).collect::<Vec<_>>().join(separator)
    }

    /// The members that `other` lacks.
    pub fn difference(&self, other: &TargetList) -> TargetList {
        self.0.difference(&other.0).copied().collect()
    }

    /// Whether every device that `gpu` describes finds code among these targets.
    pub fn covers(&self, gpu: Target) -> bool {
        gpu.devices().into_iter().all(|device| self.best_for(device).is_some())
    }

    /// The code that HIP picks for a device: its own, else generic, else SPIR-V.
    pub fn best_for(&self, device: Target) -> Option<Target> {
        self.iter()
            .filter(|code| code.runs_on(device))
            .min_by_key(|code| (code.processor().is_spirv(), code.processor().is_generic()))
    }

    /// The members that a component with this list of `supported` targets can be built for.
    /// A supported target without features allows every setting of them.
    pub fn restricted_to(&self, supported: &TargetList) -> TargetList {
        let allows = |allowed: Target, wanted: Target| {
            allowed.processor() == wanted.processor() && allowed.runs_on(wanted)
        };
        self.iter()
            .filter(|&wanted| {
                let mut devices = wanted.devices().into_iter();
                devices.all(|device| supported.iter().any(|allowed| allows(allowed, device)))
            })
            .collect()
    }

    /// Refuses a list that cannot go into one fat binary: all IDs of a processor must name
    /// the same features, or a device could match two of them.
    pub fn check_combination(&self) -> Result<()> {
        let named = |target: Target| (target.sramecc().is_some(), target.xnack().is_some());
        for first in self {
            let clash = self.iter().find(|&other| {
                other.processor() == first.processor() && named(other) != named(first)
            });
            if let Some(second) = clash {
                let message = format!("`{first}` and `{second}` cannot be built together");
                return Err(Error::bad_input(message).help(format!(
                    "every ID of one GPU must name the same features; plain `{}` runs with any setting",
                    first.processor().name
                )));
            }
        }
        Ok(())
    }
}

/// Parses a list to build for, where there is no device to ask for `native`.
impl FromStr for TargetList {
    type Err = Error;

    fn from_str(text: &str) -> Result<TargetList> {
        let list = Request::parse(text)?.resolve(Vec::new)?;
        list.check_combination()?;
        Ok(list)
    }
}

impl fmt::Display for TargetList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.join(", "))
    }
}

impl FromIterator<Target> for TargetList {
    fn from_iter<I: IntoIterator<Item = Target>>(targets: I) -> Self {
        TargetList(targets.into_iter().collect())
    }
}

impl Extend<Target> for TargetList {
    fn extend<I: IntoIterator<Item = Target>>(&mut self, targets: I) {
        self.0.extend(targets);
    }
}

impl<'a> IntoIterator for &'a TargetList {
    type Item = Target;
    type IntoIter = std::iter::Copied<std::collections::btree_set::Iter<'a, Target>>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.iter().copied()
    }
}
