//! `cargo build`, offline, against vendored crates.

use std::path::Path;

use rocsmith_diagnostic::Result;
use rocsmith_recipe::{CargoBuild, Profile};
use rocsmith_store::tree;
use rocsmith_toolchain::Process;

use super::vendor;
use crate::site::Site;

/// Packaging strips the result, and keeps what it took off.
const DEBUG_INFO: [&str; 2] =
    ["--config=profile.release.debug=true", "--config=profile.release.strip=false"];

/// The results stay in `release`, where `{artifacts}` points.
const UNOPTIMISED: [&str; 2] =
    ["--config=profile.release.opt-level=0", "--config=profile.release.debug-assertions=true"];

pub(crate) fn build(site: &mut Site<'_>, recipe: &CargoBuild, crates: &Path) -> Result<()> {
    remove_earlier_artifacts(&site.objects.outside.join("release"))?;
    let config = site.mount_read_only("crates", crates).join(vendor::CONFIG);
    let build = &site.task.component.build;
    let cargo = Process::new("cargo")
        .args(["build", "--release", "--frozen", "--color=never"])
        .joined_arg("--package=", &recipe.crate_name)
        .args(recipe.features.iter().map(|feature| format!("--features={feature}")))
        .joined_arg("--config=", config)
        .args(DEBUG_INFO.iter().filter(|_| build.debug_info))
        .args(UNOPTIMISED.iter().filter(|_| build.profile == Profile::Debug))
        .joined_arg("--target-dir=", &site.objects.inside)
        .env("CARGO_HOME", site.objects.inside.join("cargo-home"));
    let lock = fs_err::read_to_string(site.source.outside.join("Cargo.lock"))?;
    let (mut started, at_most) = (0, lock.matches("[[package]]").count() as u64);
    site.step("compile", |step| {
        step.run_watching(&site.compiling_command(cargo), |line| {
            started += u64::from(line.trim_start().starts_with("Compiling "));
            step.advance(started, at_most);
        })
    })
}

/// The folder is shared, and a recipe must not be able to install what another one built.
/// Cargo puts its own results back.
fn remove_earlier_artifacts(release: &Path) -> Result<()> {
    for entry in std::fs::read_dir(release).into_iter().flatten() {
        let path = entry?.path();
        if !path.is_dir() {
            tree::remove(&path)?;
        }
    }
    Ok(())
}
