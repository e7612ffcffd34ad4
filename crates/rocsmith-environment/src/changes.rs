//! How one lock differs from another.

use std::collections::BTreeSet;
use std::fmt;

use rocsmith_recipe::Lock;

/// A package without a version before is new, and one without a version now has gone.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct PinChange {
    pub package: String,
    pub before: Option<String>,
    pub now: Option<String>,
}

pub(crate) fn between(old: &Lock, new: &Lock) -> Vec<PinChange> {
    let change = |name: &String| {
        let [before, now] = [old, new].map(|lock| lock.packages.get(name));
        let [before_version, now_version] = [before, now].map(|it| Some(it?.version.clone()));
        (before != now).then(|| PinChange {
            package: name.clone(),
            before: before_version,
            now: now_version,
        })
    };
    let names = BTreeSet::from_iter(old.packages.keys().chain(new.packages.keys()));
    names.into_iter().filter_map(change).collect()
}

impl fmt::Display for PinChange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [before, now] = [&self.before, &self.now].map(|it| it.as_deref().unwrap_or("(none)"));
        write!(f, "{} {before} -> {now}", self.package)
    }
}
