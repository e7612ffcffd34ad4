//! What the linters found, and what that comes to.

use std::collections::BTreeMap;
use std::fmt;

use rocsmith_diagnostic::{Error, Result};
use rocsmith_recipe::Linter;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Report {
    pub linters: Vec<Outcome>,
}

#[derive(Debug, Serialize)]
pub struct Outcome {
    pub linter: Linter,
    /// How many it was given.
    pub packages: usize,
    /// Why it did not run.
    pub skipped: Option<String>,
    pub findings: Vec<Finding>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Finding {
    pub severity: Severity,
    pub package: String,
    pub tag: String,
    pub detail: String,
    /// Why it is accepted.
    pub reason: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    /// The package itself tells the linter to accept it.
    Overridden,
}

impl Outcome {
    fn open(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|it| it.severity == severity && it.reason.is_none()).count()
    }
}

impl Report {
    /// An error without a reason fails. If `is_strict`, so do such a warning and a skipped linter.
    pub fn verdict(&self, is_strict: bool) -> Result<()> {
        let has_failed = |it: &&Outcome| {
            it.open(Severity::Error) > 0
                || (is_strict && (it.open(Severity::Warning) > 0 || it.skipped.is_some()))
        };
        let failed: Vec<&str> =
            self.linters.iter().filter(has_failed).map(|it| it.linter.name()).collect();
        if failed.is_empty() {
            return Ok(());
        }
        Err(Error::failed(format!("the packages did not pass {}", failed.join(" and "))).help(format!(
            "mend the recipe, or write down why a finding is acceptable: `TAG = \"reason\"` under \
             `[lint.{}]`, in the component or in stack.toml",
            failed[0]
        )))
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for outcome in &self.linters {
            let name = outcome.linter.name();
            if let Some(reason) = &outcome.skipped {
                writeln!(f, "{name}: SKIPPED: {reason}")?;
                continue;
            }
            let [errors, warnings] =
                [Severity::Error, Severity::Warning].map(|it| outcome.open(it));
            let accepted = outcome.findings.len() - errors - warnings;
            writeln!(
                f,
                "{name}: {} packages, {errors} errors, {warnings} warnings, {accepted} accepted",
                outcome.packages
            )?;
            let mut by_reason = BTreeMap::<_, usize>::new();
            for Finding { severity, package, tag, detail, reason } in &outcome.findings {
                let severity = format!("{severity:?}").to_lowercase();
                match reason {
                    Some(reason) => *by_reason.entry((tag, severity, reason)).or_default() += 1,
                    None => writeln!(
                        f,
                        "  {severity}: {package}: {}",
                        format!("{tag} {detail}").trim_end()
                    )?,
                }
            }
            for ((tag, severity, reason), count) in by_reason {
                writeln!(f, "  accepted: {tag} ({count} × {severity}): {reason}")?;
            }
        }
        Ok(())
    }
}
