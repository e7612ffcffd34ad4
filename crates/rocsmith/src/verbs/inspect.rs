//! `inspect` and `verify`, which need no stack.

use std::path::Path;

use rocsmith_diagnostic::Result;

use crate::Invocation;
use crate::cli::GpuCodeVerb;
use crate::gpus::Asked;

pub(super) fn run(invocation: &Invocation<'_>, verb: &GpuCodeVerb) -> Result<()> {
    match verb {
        GpuCodeVerb::Inspect { path } => list(invocation, path),
        GpuCodeVerb::Verify { path } => verify(invocation, path),
    }
}

fn list(invocation: &Invocation<'_>, path: &Path) -> Result<()> {
    let inventory = rocsmith_inspect::inspect(path)?;
    invocation.console.answer(&inventory, &inventory)
}

fn verify(invocation: &Invocation<'_>, path: &Path) -> Result<()> {
    let gpus = Asked::by_user(invocation)?
        .map(|mut asked| asked.resolve(invocation.console))
        .transpose()?;
    let inventory = rocsmith_inspect::inspect(path)?;
    let verdict = match gpus {
        Some(gpus) => inventory.verify(&gpus),
        None => inventory.verify_declared()?,
    };
    let text = match verdict.passed() {
        true => format!("{} has all the GPU code that {} can need", path.display(), verdict.gpus()),
        false => String::new(),
    };
    invocation.console.answer(&verdict, text)?;
    verdict.into_result()
}
