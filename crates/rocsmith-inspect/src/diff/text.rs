//! A diff as a short text for people. The JSON form leaves nothing out.

use std::fmt::{self, Display, Formatter};

use rocsmith_diagnostic::counted;
use rocsmith_target::TargetList;

use super::kernels::{KernelChange, KernelOn};
use super::{Change, Diff, FileDiff, GpuDiff, Sizes};
use crate::kernel_table::readable;
use crate::table::human_size;

const MAX_FILES: usize = 20;
const MAX_NAMES: usize = 5;

impl Display for Diff<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut lines = gpu_lines(&self.gpus);
        if let Change { old: Some(old), new: Some(new) } = &self.declared {
            let changes = gpu_lines(&GpuDiff::of(old, new));
            lines.extend(changes.iter().map(|line| format!("declared {line}")));
        }
        if lines.is_empty() && self.files.is_empty() {
            let files = counted(self.unchanged_files, "file");
            return write!(f, "no change in GPUs, kernels, sizes or exported symbols of {files}");
        }
        let mut sections = vec![lines, size_table(&self.sizes)];

        // What may break a user comes first, so that a cut hides the least.
        let mut files = Vec::from_iter(&self.files);
        files.sort_by_key(|file| {
            let is_whole = file.old.is_none() || file.new.is_none();
            let (kernels, symbols) = (&file.kernels, &file.symbols);
            let keeps_names = symbols.removed.is_empty() && kernels.removed.is_empty();
            (file.gpus.lost.is_empty(), keeps_names, kernels.new_spills.is_empty(), is_whole)
        });
        sections.extend(files.iter().take(MAX_FILES).map(|file| file.lines()));
        if files.len() > MAX_FILES {
            let more = counted(files.len() - MAX_FILES, "more file");
            sections.push(vec![format!("and {more}; --json lists them all")]);
        }
        let count = |side: fn(&&&FileDiff) -> bool| files.iter().filter(side).count();
        let (added, removed) = (count(|file| file.old.is_none()), count(|file| file.new.is_none()));
        let (changed, unchanged) = (files.len() - added - removed, self.unchanged_files);
        sections.push(vec![format!(
            "files: {changed} changed, {added} added, {removed} removed, {unchanged} unchanged"
        )]);
        sections.retain(|lines| !lines.is_empty());
        f.write_str(&Vec::from_iter(sections.iter().map(|lines| lines.join("\n"))).join("\n\n"))
    }
}

fn gpu_lines(gpus: &GpuDiff) -> Vec<String> {
    let replaced = gpus.removed.difference(&gpus.lost);
    let lists = [("no longer served", &gpus.lost), ("removed", &replaced), ("added", &gpus.added)];
    let line = |(change, list): (&str, &TargetList)| {
        (!list.is_empty()).then(|| format!("GPUs {change}: {list}"))
    };
    lists.into_iter().filter_map(line).collect()
}

fn size_table(sizes: &Sizes) -> Vec<String> {
    let Some(width) = sizes.keys().map(|gpu| gpu.chars().count()).max() else { return Vec::new() };
    let mut rows = vec![format!("{:width$}  {:>9}  {:>9}  CHANGE", "TARGET", "OLD", "NEW")];
    for (gpu, size) in sizes {
        let shown = |bytes| if bytes == 0 { "-".into() } else { human_size(bytes) };
        let (old, new) = (shown(size.old), shown(size.new));
        rows.push(format!("{gpu:width$}  {old:>9}  {new:>9}  {}", growth(size)));
    }
    rows
}

fn growth(&Change { old, new }: &Change<u64>) -> String {
    match (old, new) {
        _ if old == new => "none".into(),
        (0, _) => "added".into(),
        (_, 0) => "removed".into(),
        _ => format!("{:+.1}%", (new as f64 / old as f64 - 1.0) * 100.0),
    }
}

impl FileDiff<'_> {
    fn lines(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let heading = match (self.old, self.new) {
            (Some(old), Some(new)) => {
                self.describe_pair(&mut lines);
                if old == new { new.into() } else { format!("{old} -> {new}") }
            }
            (Some(old), None) => format!("{old}: removed"),
            (None, new) => format!("{}: added", new.unwrap_or_default()),
        };
        list(&mut lines, "new spill", "", &self.kernels.new_spills, spill);
        [heading].into_iter().chain(lines.iter().map(|line| format!("  {line}"))).collect()
    }

    fn describe_pair(&self, lines: &mut Vec<String>) {
        if let Change { old: Some(old), new: Some(new) } = self.soname
            && old != new
        {
            lines.push(format!("SONAME: {old} -> {new}"));
        }
        lines.extend(gpu_lines(&self.gpus));
        let resized =
            self.sizes.iter().filter(|(_, it)| it.old != it.new && it.old.min(it.new) > 0);
        let resized = Vec::from_iter(resized.map(|(gpu, size)| format!("{gpu} {}", growth(size))));
        lines.extend((!resized.is_empty()).then(|| format!("size: {}", resized.join(", "))));

        let on_gpus = |kernel: &KernelOn| format!("{} on {}", readable(kernel.name), kernel.gpus);
        list(lines, "kernel", " removed", &self.kernels.removed, on_gpus);
        list(lines, "kernel", " added", &self.kernels.added, on_gpus);
        list(lines, "exported symbol", " removed", &self.symbols.removed, |name| readable(name));
        list(lines, "exported symbol", " added", &self.symbols.added, |name| readable(name));
        if !self.kernels.changed.is_empty() {
            let changes = counted(self.kernels.changed.len(), "change");
            lines.push(format!("{changes} in a kernel's registers, LDS or scratch"));
        }
    }
}

fn spill(KernelChange { name, gpu, old, new }: &KernelChange) -> String {
    let old = old.unwrap_or_default();
    let kinds =
        [("VGPRs", old.vgpr_spills, new.vgpr_spills), ("SGPRs", old.sgpr_spills, new.sgpr_spills)];
    let risen = kinds.into_iter().filter(|(_, old, new)| new > old);
    let risen = Vec::from_iter(risen.map(|(kind, old, new)| format!("{old} -> {new} {kind}")));
    format!("{} on {gpu}: {}", readable(name), risen.join(", "))
}

fn list<T>(
    lines: &mut Vec<String>,
    noun: &str,
    verb: &str,
    items: &[T],
    show: impl Fn(&T) -> String,
) {
    if !items.is_empty() {
        lines.push(format!("{}{verb}:", counted(items.len(), noun)));
        lines.extend(items.iter().take(MAX_NAMES).map(|item| format!("  {}", show(item))));
    }
    if items.len() > MAX_NAMES {
        lines.push(format!("  and {} more", items.len() - MAX_NAMES));
    }
}
