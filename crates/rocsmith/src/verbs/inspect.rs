//! `inspect` and `verify`, which need no stack.

use std::path::Path;

use rocsmith_diagnostic::Result;
use rocsmith_inspect::Reservation;

use crate::Invocation;
use crate::cli::GpuCodeVerb;
use crate::gpus::Asked;

pub(super) fn run(invocation: &Invocation<'_>, verb: &GpuCodeVerb) -> Result<()> {
    match verb {
        GpuCodeVerb::Inspect { path } => list(invocation, path),
        GpuCodeVerb::Verify { path, gpu_file } => verify(invocation, path, gpu_file),
    }
}

fn list(invocation: &Invocation<'_>, path: &Path) -> Result<()> {
    let inventory = rocsmith_inspect::inspect(path)?;
    invocation.console.answer(&inventory, &inventory)
}

fn verify(invocation: &Invocation<'_>, path: &Path, gpu_files: &[String]) -> Result<()> {
    let reservations = gpu_files.iter().map(|text| text.parse::<Reservation>());
    let reservations =
        reservations.collect::<Result<Vec<_>>>().map_err(|error| error.prefixed("--gpu-file"))?;
    let gpus = Asked::by_user(invocation)?
        .map(|mut asked| asked.resolve(invocation.console))
        .transpose()?;
    let mut inventory = rocsmith_inspect::inspect(path)?;
    inventory.reserve(reservations);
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
