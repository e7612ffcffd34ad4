use rocsmith_diagnostic::Result;

use crate::Invocation;
use crate::cli::AffectedVerb;

pub(super) fn run(_: &Invocation<'_>, verb: &AffectedVerb) -> Result<()> {
    match *verb {}
}
