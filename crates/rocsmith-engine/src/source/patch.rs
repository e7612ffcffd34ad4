//! Applies a component's series with GNU patch, to a copy of its source.

use std::path::Path;

use rocsmith_diagnostic::{Error, Result};
use rocsmith_recipe::{Component, Patch};
use rocsmith_toolchain::{Access, Process, Sandbox, Step};

use crate::Builder;

pub(super) fn apply_series(
    builder: &Builder<'_>,
    component: &Component,
    source: &Path,
) -> Result<()> {
    if component.patches.is_empty() {
        return Ok(());
    }
    let sandbox = builder.environment.sandbox(&[])?;
    builder.step(&component.name, "patch", |step| {
        component.patches.iter().try_for_each(|patch| {
            apply(step, sandbox.clone(), patch, source)
                .map_err(|error| error.at(patch.place.clone()))
        })
    })
}

fn apply(step: &Step<'_>, mut sandbox: Sandbox, patch: &Patch, source: &Path) -> Result<()> {
    let base = Process::new("patch")
        // With fuzz, a hunk can land in a function that merely looks alike.
        .args(["--fuzz=0", "--force", "--no-backup-if-mismatch", "--reject-file=-"])
        .arg(format!("--strip={}", patch.strip))
        .joined_arg("--input=", sandbox.mount("patch", &patch.file, Access::ReadOnly))
        .dir(sandbox.mount("source", source, Access::Writable));
    let would_apply = |process: Process| step.run(&sandbox.wrap(process.arg("--dry-run"))).is_ok();
    // patch drops the CRs of a CRLF patch, which is right unless the source has them too.
    let has_cr = fs_err::read(&patch.file)?.contains(&b'\r');
    let command = match has_cr && would_apply(base.clone().arg("--binary")) {
        true => base.arg("--binary"),
        false => base,
    };
    if !would_apply(command.clone()) && would_apply(command.clone().arg("--reverse")) {
        return Err(Error::failed(format!("`{}` is already applied", patch.name))
            .help("remove it from the series"));
    }
    step.run(&sandbox.wrap(command)).map_err(|error| {
        Error::failed(format!("`{}` does not apply", patch.name))
            .detail(error.details().join("\n"))
            .help("make the patch again against this source; its context must match exactly")
    })
}
