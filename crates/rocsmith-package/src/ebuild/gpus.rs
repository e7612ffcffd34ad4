//! The `amdgpu_targets_*` flags.
//!
//! For a distro, the eclass offers them. Otherwise the ebuild lists them itself: the eclass would
//! switch on AMD's choice of GPUs rather than the stack's, and dies on a release that it does not
//! know.

use std::collections::BTreeSet;

use rocsmith_recipe::{Component, GpuCode};
use rocsmith_target::TargetList;

use crate::fields::Fields;
use crate::job::Job;

/// Whether the flags are left to the eclass.
pub(super) fn are_gentoos(job: &Job) -> bool {
    let component = job.component();
    job.choices.is_for_distro
        && component.gpu_code == GpuCode::Required
        && component.supported_gpus.is_none()
}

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

/// Adds to `IUSE` and `REQUIRED_USE`, unless the component has no GPU code.
pub(super) fn add_flags(job: &Job, fields: &mut Fields) {
    let (choices, requested) = (choices(job), processors(&job.built.gpus));
    if are_gentoos(job) {
        fields.add_one("REQUIRED_USE", "${ROCM_REQUIRED_USE}");
    } else if !choices.is_empty() {
        let (on, off): (Vec<&str>, Vec<&str>) =
            choices.iter().partition(|it| requested.contains(*it));
        let rows = |gpus: &[&str], start: &str, default: &str| {
            let flag = |gpu: &&str| format!("{default}amdgpu_targets_{gpu}");
            let row =
                |row: &[&str]| format!("{start}{}", Vec::from_iter(row.iter().map(flag)).join(" "));
            Vec::from_iter(gpus.chunks(3).map(row))
        };
        fields.add("IUSE", [rows(&on, "", "+"), rows(&off, "", "")].concat());
        let all = rows(&Vec::from_iter(choices), "\t", "");
        fields
            .add_one("REQUIRED_USE", "|| (")
            .add("REQUIRED_USE", all)
            .add_one("REQUIRED_USE", ")");
    }
}

/// What makes a dependency build for the same GPUs, as far as the request goes: `[flag?,…]`.
pub(super) fn matching(job: &Job, dependency: &Component) -> String {
    if job.component().gpu_code == GpuCode::None || dependency.gpu_code == GpuCode::None {
        return String::new();
    }
    if are_gentoos(job) && dependency.supported_gpus.is_none() {
        return "[${ROCM_USEDEP}]".into();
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
    for processor in choices(job).into_iter().filter(|_| !are_gentoos(job)) {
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
