use rocsmith_diagnostic::Result;

use crate::Invocation;
use crate::cli::ReportVerb;

pub(super) fn run(_: &Invocation<'_>, verb: &ReportVerb) -> Result<()> {
    match *verb {}
}
