//! `report merge` and `report show`, which need no stack.

use std::path::Path;

use rocsmith_diagnostic::{Reporter, Result};
use rocsmith_report::Report;

use crate::Invocation;
use crate::cli::{ReportAction, ReportVerb};

pub(super) fn run(invocation: &Invocation<'_>, verb: &ReportVerb) -> Result<()> {
    let ReportVerb::Report(action) = verb;
    let (ReportAction::Merge { since, .. } | ReportAction::Show { since, .. }) = action;
    // Read first, since it may lie where the new report goes.
    let earlier = since.as_deref().map(Report::load).transpose()?;
    match action {
        ReportAction::Merge { paths, .. } => {
            let dir = invocation.out_dir()?.join("sweep");
            let report = Report::gather(paths, &dir, invocation.console)?;
            publish(invocation, &report, &dir, earlier.as_ref())?;
            report.into_result()
        }
        ReportAction::Show { path, .. } => {
            // Not `sweep`: a look at an old report must not replace the latest one.
            let dir = invocation.out_dir()?.join("report");
            let mut report = Report::load(path)?;
            report.bring_logs(&Report::locate(path)?, &dir, invocation.console)?;
            publish(invocation, &report, &dir, earlier.as_ref())
        }
    }
}

/// Writes a report's files, and prints it as the verb's answer.
pub(super) fn publish(
    invocation: &Invocation<'_>,
    report: &Report,
    dir: &Path,
    earlier: Option<&Report>,
) -> Result<()> {
    report.write(dir, earlier)?;
    invocation.console.note(&format!("wrote the report {}", dir.join("index.html").display()));
    // Only the form that is printed is made, as a report may be large.
    match invocation.options.json {
        true => invocation.console.answer(&report.json(earlier)?, ""),
        false => invocation.console.answer(&(), report.table(earlier)),
    }
}
