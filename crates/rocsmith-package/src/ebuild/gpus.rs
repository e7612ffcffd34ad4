//! The `amdgpu_targets_*` flags.
//!
//! The ebuild lists them itself. The eclass would switch on AMD's choice of GPUs rather than the
//! stack's, and it dies on a ROCm release that it does not know.

use std::collections::BTreeSet;

use rocsmith_recipe::{Component, GpuCode};
use rocsmith_target::TargetList;

use super::shell;
use crate::job::Job;

/// The GPUs that a component's ebuild has flags for, beyond the requested ones.
fn offered(component: &Component) -> TargetList {
    match &component.supported_gpus {
        Some(supported) => supported.value.clone(),
        None => "all".parse().unwrap_or_default(),
    }
}

/// Flags name no features.
fn processors(gpus: &TargetList) -> BTreeSet<&'static str> {
    gpus.iter().map(|gpu| gpu.processor().name).collect()
}

fn choices(job: &Job) -> BTreeSet<&'static str> {
    match job.component().gpu_code {
        GpuCode::Required => &processors(&job.built.gpus) | &processors(&offered(job.component())),
        GpuCode::None => BTreeSet::new(),
    }
}

/// `IUSE` and `REQUIRED_USE`, or nothing for a component without GPU code.
pub(super) fn variables(job: &Job) -> Vec<String> {
    let (choices, requested) = (choices(job), processors(&job.built.gpus));
    if choices.is_empty() {
        return Vec::new();
    }
    let (on, off): (Vec<&str>, Vec<&str>) =
        choices.iter().partition(|gpu| requested.contains(*gpu));
    let rows = |gpus: &[&str], default: &str| -> Vec<String> {
        let flags: Vec<_> =
            gpus.iter().map(|gpu| format!("{default}amdgpu_targets_{gpu}")).collect();
        flags.chunks(3).map(|row| row.join(" ")).collect()
    };
    let mut lines = shell::list("IUSE", [rows(&on, "+"), rows(&off, "")].concat());
    lines.push(r#"REQUIRED_USE="|| ( ${IUSE//+} )""#.into());
    lines
}

/// What makes a dependency build for the same GPUs, as far as the request goes: `[flag?,…]`.
pub(super) fn matching(job: &Job, dependency: &Component) -> String {
    if job.component().gpu_code == GpuCode::None || dependency.gpu_code == GpuCode::None {
        return String::new();
    }
    let theirs = dependency.gpus_among(&job.built.gpus).unwrap_or_default();
    let shared = &choices(job) & &(&processors(&theirs) | &processors(&offered(dependency)));
    let flags: Vec<_> = shared.iter().map(|gpu| format!("amdgpu_targets_{gpu}(-)?")).collect();
    if flags.is_empty() { String::new() } else { format!("[{}]", flags.join(",")) }
}

/// Lines that leave the chosen GPUs in `${gpus}`, separated by semicolons.
pub(super) fn selection(job: &Job) -> Vec<String> {
    let requested = &job.built.gpus;
    if job.component().gpu_code == GpuCode::None {
        // With no list at all, HIP would look for a GPU in the machine.
        return vec![format!("local gpus=\"{}\"", requested.join(";"))];
    }
    let mut lines = vec!["local gpus=$(get_amdgpu_flags)".to_string()];
    let only_offered = offered(job.component());
    let restricted = job.component().supported_gpus.is_some();
    for processor in choices(job) {
        let of = |gpus: &TargetList| -> TargetList {
            gpus.iter().filter(|gpu| gpu.processor().name == processor).collect()
        };
        let variants = match of(requested) {
            none if none.is_empty() && restricted => of(&only_offered),
            variants => variants,
        };
        if variants.iter().any(|gpu| gpu != gpu.without_features()) {
            lines.push(format!("gpus=${{gpus/{processor};/{};}}", variants.join(";")));
        }
    }
    lines.push("gpus=${gpus%;}".into());
    lines
}
