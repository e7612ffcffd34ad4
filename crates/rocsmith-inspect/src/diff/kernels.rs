//! Compares the kernels of two files, GPU by GPU.

use std::collections::{BTreeMap, HashMap};

use rocsmith_offload::Resources;
use rocsmith_target::{Target, TargetList};
use serde::Serialize;

use super::pairing::Pair;
use crate::{File, Inventory};

/// Only for GPUs that both sides have. That a GPU came or went says all about its kernels.
#[derive(Debug, Default, Serialize)]
pub(super) struct KernelDiff<'a> {
    pub added: Vec<KernelOn<'a>>,
    pub removed: Vec<KernelOn<'a>>,
    pub changed: Vec<KernelChange<'a>>,
    /// The added and changed ones that spill more registers of either kind. The worst is first.
    pub new_spills: Vec<KernelChange<'a>>,
}

#[derive(Debug, Serialize)]
pub(super) struct KernelOn<'a> {
    pub name: &'a str,
    pub gpus: TargetList,
}

#[derive(Debug, Clone, Serialize)]
pub(super) struct KernelChange<'a> {
    pub name: &'a str,
    pub gpu: Target,
    /// `None` for a kernel that was added.
    pub old: Option<Resources>,
    pub new: Resources,
}

/// The kernels that spill in a release, whichever file holds them.
pub(super) struct KnownSpills<'a>(HashMap<(&'a str, Target), Vec<Resources>>);

impl<'a> KnownSpills<'a> {
    pub fn of(release: &'a Inventory) -> Self {
        let mut known = HashMap::<_, Vec<_>>::new();
        for object in release.files().flat_map(|file| file.code.code_objects()) {
            let Some(gpu) = object.gpu.target() else { continue };
            for kernel in object.kernels.iter().filter(|kernel| kernel.resources.spills() > 0) {
                known.entry((lasting_name(&kernel.name), gpu)).or_default().push(kernel.resources);
            }
        }
        KnownSpills(known)
    }

    fn explain(&self, name: &str, gpu: Target, new: Resources) -> bool {
        self.0.get(&(name, gpu)).into_iter().flatten().any(|&old| !spills_more(new, old))
    }
}

fn spills_more(new: Resources, old: Resources) -> bool {
    new.vgpr_spills > old.vgpr_spills || new.sgpr_spills > old.sgpr_spills
}

impl<'a> KernelDiff<'a> {
    /// `gpus` are each side's targets: the file's or, where it has none, the release's.
    pub fn of((old, new): Pair<'a>, gpus: [&TargetList; 2], known: &KnownSpills) -> Self {
        let mut diff = KernelDiff::default();
        let [mut added, mut removed] = [(); 2].map(|()| BTreeMap::<&str, TargetList>::new());
        for (old_gpu, gpu) in counterparts(gpus[0], gpus[1]) {
            let (before, after) = (kernels_of(old, old_gpu), kernels_of(new, gpu));
            for name in before.keys().filter(|name| !after.contains_key(*name)) {
                removed.entry(name).or_default().extend([old_gpu]);
            }
            for (name, new) in after {
                let change = KernelChange { name, gpu, old: before.get(name).copied(), new };
                let has_only_moved = change.old.is_none() && known.explain(name, old_gpu, new);
                if spills_more(new, change.old.unwrap_or_default()) && !has_only_moved {
                    diff.new_spills.push(change.clone());
                }
                match change.old {
                    None => added.entry(name).or_default().extend([gpu]),
                    Some(old) if old != new => diff.changed.push(change),
                    Some(_) => {}
                }
            }
        }
        // A spilled VGPR goes to memory. A spilled SGPR mostly goes to a VGPR, and costs far less.
        diff.new_spills.sort_by_key(|KernelChange { old, new, .. }| {
            let old = old.unwrap_or_default();
            let vector = new.vgpr_spills.saturating_sub(old.vgpr_spills);
            std::cmp::Reverse((vector, new.sgpr_spills.saturating_sub(old.sgpr_spills)))
        });
        [diff.added, diff.removed] = [added, removed].map(|kernels| {
            kernels.into_iter().map(|(name, gpus)| KernelOn { name, gpus }).collect()
        });
        diff
    }

    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty() && self.changed.is_empty()
    }
}

/// Each new target with the old one that served its devices: itself, or what it replaced, as
/// `gfx90a:xnack-` may replace `gfx90a`.
fn counterparts(old: &TargetList, new: &TargetList) -> Vec<(Target, Target)> {
    let gone = old.difference(new);
    let counterpart = |target: Target| match old.contains(target) {
        true => Some(target),
        false => gone.iter().find(|gone| gone.runs_on(target) || target.runs_on(*gone)),
    };
    new.iter().filter_map(|target| Some((counterpart(target)?, target))).collect()
}

/// Several bundles may hold a kernel of one name. The copy that spills most stands for them.
fn kernels_of(file: Option<&File>, gpu: Target) -> BTreeMap<&str, Resources> {
    let objects = file.into_iter().flat_map(|file| file.code.code_objects());
    let mut kernels = BTreeMap::<&str, Resources>::new();
    let burden = |it: &Resources| {
        [it.vgpr_spills, it.sgpr_spills, it.scratch, it.vgprs, it.agprs, it.sgprs, it.lds]
    };
    for object in objects.filter(|object| object.gpu.target() == Some(gpu)) {
        for kernel in &object.kernels {
            let kept = kernels.entry(lasting_name(&kernel.name)).or_insert(kernel.resources);
            *kept = std::cmp::max_by_key(*kept, kernel.resources, burden);
        }
    }
    kernels
}

/// With `-fgpu-rdc`, clang adds a hash of the compile to the name of a kernel that is `static`.
fn lasting_name(name: &str) -> &str {
    let marks = [".intern.", ".static."].into_iter();
    &name[..marks.filter_map(|mark| name.find(mark)).min().unwrap_or(name.len())]
}
