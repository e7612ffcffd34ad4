//! An inventory as a short table for people. The JSON form leaves nothing out.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use crate::{File, Inventory, kernel_table};

const MAX_FILES: usize = 20;

/// Ends without a line break.
impl Display for Inventory {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut files: Vec<&File> = self.files().collect();
        // What is wrong comes first, then what is large, so that a cut hides the least.
        files.sort_by_key(|file| (file.code.damage.is_empty(), u64::MAX - code_size(file)));
        let mut lines = Vec::new();
        if files.is_empty() {
            lines.push("no GPU code".into());
        } else {
            lines.extend(file_rows(&files));
            lines.extend(gpu_rows(&files));
        }
        for package in self.packages.iter().filter(|package| package.declares_gpus()) {
            let known = package.declared.iter().map(|gpu| gpu.to_string());
            let names: Vec<_> = known.chain(package.declared_unknown.iter().cloned()).collect();
            lines.push(format!("{} declares {}", package.path, names.join(", ")));
        }
        f.write_str(&lines.join("\n"))?;
        if self.detail.kernels {
            kernel_table::write(f, self)?;
        }
        Ok(())
    }
}

fn file_rows(files: &[&File]) -> Vec<String> {
    let shown = &files[..files.len().min(MAX_FILES)];
    let width = shown.iter().map(|file| file.path.chars().count()).fold(4, usize::max);
    let mut rows = vec![format!("{:width$}  BUNDLES  {:>9}  TARGETS", "FILE", "SIZE")];
    for file in shown {
        let (bundles, size) = (file.code.bundles.len(), human_size(code_size(file)));
        let mut gpus: Vec<_> = file.code.targets().iter().map(|gpu| gpu.to_string()).collect();
        gpus.extend(file.unknown_gpus());
        if file.code.kpack_split {
            gpus.push("(in kpack archives)".into());
        }
        let row = format!("{:width$}  {bundles:7}  {size:>9}  {}", file.path, gpus.join(", "));
        rows.push(row.trim_end().into());
        rows.extend(file.damage_summary().map(|damage| format!("  damaged: {damage}")));
    }
    if files.len() > shown.len() {
        rows.push(format!("and {} more files; --json lists them all", files.len() - shown.len()));
    }
    rows
}

#[derive(Default)]
struct GpuTotal<'a> {
    files: BTreeSet<&'a str>,
    size: u64,
    forms: BTreeSet<String>,
}

fn gpu_rows(files: &[&File]) -> Vec<String> {
    let mut totals = BTreeMap::<String, GpuTotal>::new();
    for file in files {
        for object in file.code.code_objects() {
            let total = totals.entry(object.gpu.to_string()).or_default();
            total.files.insert(&file.path);
            total.size = total.size.saturating_add(object.size);
            total.forms.insert(object.version.map_or(object.kind.to_string(), |v| format!("v{v}")));
        }
    }
    let Some(width) = totals.keys().map(|gpu| gpu.chars().count()).max() else { return Vec::new() };
    let mut rows = vec![String::new(), format!("{:width$}  FILES  {:>9}  CODE", "TARGET", "SIZE")];
    rows.extend(totals.into_iter().map(|(gpu, total)| {
        let (size, forms) = (human_size(total.size), Vec::from_iter(total.forms).join(", "));
        format!("{gpu:width$}  {:5}  {size:>9}  {forms}", total.files.len())
    }));
    rows
}

fn code_size(file: &File) -> u64 {
    file.code.code_objects().map(|object| object.size).fold(0, u64::saturating_add)
}

pub(crate) fn human_size(bytes: u64) -> String {
    let units = [(1e9, "GB"), (1e6, "MB"), (1e3, "kB")];
    match units.into_iter().find(|(unit, _)| bytes as f64 >= *unit) {
        Some((unit, name)) => format!("{:.1} {name}", bytes as f64 / unit),
        None => format!("{bytes} B"),
    }
}
