//! Holds a component's installed tree to its recipe.

use std::path::Path;

use rocsmith_diagnostic::Result;
use rocsmith_recipe::{Component, GpuFiles, Layout};
use rocsmith_target::TargetList;

use crate::{Inventory, Options, Reservation, Verdict, inspect_with};

/// Reads `tree`, where `component` is installed in `layout`, and checks that it has code for
/// exactly the GPUs that it was built for, as its `gpu-code` and `[gpu-files]` qualify them.
pub fn check_component(
    component: &Component,
    built_for: &TargetList,
    layout: Layout,
    tree: &Path,
) -> Result<(Inventory, Verdict)> {
    let mut inventory = inspect_with(tree, &Options::for_installed_tree())?;
    for entry in &component.gpu_files {
        let mut spellings = spellings(entry, component, layout);
        let is_used = |it: &Reservation| inventory.all_files.iter().any(|f| it.matches(&f.path));
        if spellings.iter().any(is_used) {
            spellings.retain(is_used);
        } else {
            // The verdict names it as the recipe does.
            spellings.truncate(1);
        }
        inventory.reserve(spellings);
    }
    let verdict = inventory.check_exact(&component.gpus_to_hold(built_for));
    Ok((inventory, verdict))
}

/// What `[gpu-files]` says of any of `paths`: the declaration for a package that holds them.
pub fn reservations_among(
    component: &Component,
    layout: Layout,
    paths: &[&str],
) -> Vec<Reservation> {
    let all = component.gpu_files.iter().flat_map(|entry| spellings(entry, component, layout));
    all.filter(|reservation| paths.iter().any(|path| reservation.matches(path))).collect()
}

/// The entry as written, then for the other library folders: packaging moves libraries from a
/// hard-coded `lib` or `lib64` to the distro's, and one pattern must hold before and after.
fn spellings(entry: &GpuFiles, component: &Component, layout: Layout) -> Vec<Reservation> {
    let written = entry.pattern.expand(|placeholder| layout.value(placeholder, &component.version));
    let folders = [layout.libdir().as_str(), "lib", "lib64"]
        .map(|folder| format!("{}/{folder}/", layout.prefix()));
    let mut patterns = vec![written.clone()];
    if let Some(rest) = folders.iter().find_map(|folder| written.strip_prefix(folder)) {
        for moved in folders.iter().map(|folder| format!("{folder}{rest}")) {
            if !patterns.contains(&moved) {
                patterns.push(moved);
            }
        }
    }
    // The recipe's reader has refused malformed patterns.
    patterns.iter().flat_map(|pattern| Reservation::new(pattern, entry.gpus.clone())).collect()
}
