//! `inspect`, `verify` and `diff`, which need no stack.

use std::path::Path;

use rocsmith_diagnostic::Result;
use rocsmith_inspect::{Detail, Diff, Inventory, Options, Regression, Reservation, inspect_with};
use rocsmith_target::TargetList;

use crate::Invocation;
use crate::cli::{Forbidden, GpuCodeVerb};
use crate::gpus::Asked;

pub(super) fn run(invocation: &Invocation<'_>, verb: &GpuCodeVerb) -> Result<()> {
    match verb {
        GpuCodeVerb::Inspect { path, kernels } => list(invocation, path, *kernels),
        GpuCodeVerb::Verify { path, gpu_file } => verify(invocation, path, gpu_file),
        GpuCodeVerb::Diff { old, new, fail_on } => diff(invocation, [old, new], fail_on),
    }
}

fn read(invocation: &Invocation<'_>, path: &Path, detail: Detail) -> Result<Inventory> {
    let threads = invocation.options.jobs.map_or_else(std::thread::available_parallelism, Ok)?;
    inspect_with(path, &Options { detail, threads: threads.get(), ..Options::default() })
}

/// Only the flag narrows a listing. GPU_TARGETS is set for builds, and would hide code unasked.
fn gpus_to_show(invocation: &Invocation<'_>) -> Result<Option<TargetList>> {
    let asked = Asked::in_words("--gpu", &invocation.options.gpu)?;
    asked.map(|mut asked| asked.resolve(invocation.console)).transpose()
}

fn list(invocation: &Invocation<'_>, path: &Path, kernels: bool) -> Result<()> {
    let gpus = if kernels { gpus_to_show(invocation)? } else { None };
    let mut inventory = read(invocation, path, Detail { kernels, ..Detail::default() })?;
    if let Some(gpus) = &gpus {
        inventory.keep_only(gpus);
    }
    invocation.console.answer(&inventory, &inventory)
}

fn verify(invocation: &Invocation<'_>, path: &Path, gpu_files: &[String]) -> Result<()> {
    let reservations = gpu_files.iter().map(|text| text.parse::<Reservation>());
    let reservations =
        reservations.collect::<Result<Vec<_>>>().map_err(|error| error.prefixed("--gpu-file"))?;
    let gpus = Asked::by_user(invocation)?
        .map(|mut asked| asked.resolve(invocation.console))
        .transpose()?;
    let mut inventory = read(invocation, path, Detail { integrity: true, ..Detail::default() })?;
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

fn diff(invocation: &Invocation<'_>, paths: [&Path; 2], fail_on: &[Forbidden]) -> Result<()> {
    let gpus = gpus_to_show(invocation)?;
    let read_side = |path| -> Result<Inventory> {
        let mut inventory = read(invocation, path, Diff::DETAIL)?;
        if let Some(gpus) = &gpus {
            inventory.keep_only(gpus);
        }
        Ok(inventory)
    };
    let (old, new) = (read_side(paths[0])?, read_side(paths[1])?);
    let diff = Diff::between(&old, &new);
    invocation.console.answer(&diff, &diff)?;
    diff.check(&Vec::from_iter(fail_on.iter().map(|kind| match kind {
        Forbidden::Gpus => Regression::Gpus,
        Forbidden::Files => Regression::Files,
        Forbidden::Kernels => Regression::Kernels,
        Forbidden::Spills => Regression::Spills,
        Forbidden::Symbols => Regression::Symbols,
    })))
}
