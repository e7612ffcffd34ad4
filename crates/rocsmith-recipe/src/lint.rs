//! The `[lint]` table: the reason why a linter's finding is accepted.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Linter {
    Lintian,
    Rpmlint,
    Pkgcheck,
}

impl Linter {
    pub const ALL: [Linter; 3] = [Linter::Lintian, Linter::Rpmlint, Linter::Pkgcheck];

    pub fn name(self) -> &'static str {
        match self {
            Linter::Lintian => "lintian",
            Linter::Rpmlint => "rpmlint",
            Linter::Pkgcheck => "pkgcheck",
        }
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
pub struct LintReasons(BTreeMap<Linter, BTreeMap<String, String>>);

impl LintReasons {
    /// An empty reason is none.
    pub fn of(&self, linter: Linter, tag: &str) -> Option<&str> {
        Some(self.0.get(&linter)?.get(tag)?.trim()).filter(|reason| !reason.is_empty())
    }
}
