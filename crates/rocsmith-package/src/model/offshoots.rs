//! Packages that are made from others: the data of each GPU, and debug symbols.

use std::collections::{BTreeMap, BTreeSet};

use rocsmith_recipe::Role;
use rocsmith_target::Target;

use super::{Entry, File, Files, Kind, Package, Part};
use crate::GpuSplit;

/// Here a target in a name says what a text is about.
const TEXT_FOLDERS: [&str; 4] = ["/doc/", "/include/", "/licenses/", "/man/"];

/// Moves the runtime package's per-target files into packages of their own.
pub(super) fn split_gpu_data(packages: &mut Vec<Package>, split: GpuSplit) {
    let Some(runtime) = packages.iter_mut().find(|it| it.part == Part::Files(Role::Runtime)) else {
        return;
    };
    let mut groups = BTreeMap::<&str, Files>::new();
    for (path, entry) in std::mem::take(&mut runtime.files) {
        let files = match group_of(&path, &entry, split) {
            Some(group) => groups.entry(group).or_default(),
            None => &mut runtime.files,
        };
        files.insert(path, entry);
    }
    let all = (!groups.is_empty()).then_some((Part::AllGpuData, Files::new()));
    let parts = groups.into_iter().map(|(group, files)| (Part::GpuData(group), files)).chain(all);
    packages.extend(parts.map(|(part, files)| Package::new(part, files)));
}

/// The GPU or family that alone needs this file.
fn group_of(path: &str, entry: &Entry, split: GpuSplit) -> Option<&'static str> {
    let is_text = TEXT_FOLDERS.iter().any(|folder| path.contains(folder));
    if is_text || entry.as_file().is_some_and(File::is_linked) {
        return None;
    }
    let group = |target: Target| match split {
        GpuSplit::Gpu => target.processor().name,
        GpuSplit::Family => target.processor().family(),
    };
    let groups = BTreeSet::from_iter(targets_in(path).map(|(target, _)| group(target)));
    groups.first().copied().filter(|_| groups.len() == 1)
}

/// Each target that `path` names, and where.
pub(crate) fn targets_in(path: &str) -> impl Iterator<Item = (Target, std::ops::Range<usize>)> {
    let mut start = 0;
    std::iter::from_fn(move || {
        let (target, span) = Target::find_in(&path[start..])?;
        let span = start + span.start..start + span.end;
        start = span.end;
        Some((target, span))
    })
}

/// Adds a package of debug symbols for each one that has some. Debuggers find them by build ID.
pub(super) fn add_symbols(packages: &mut Vec<Package>, prefix: &str) {
    let (mut seen, mut added) = (BTreeSet::new(), Vec::new());
    for package in packages.iter() {
        let Some(role) = package.role() else { continue };
        let symbols = |(_, file): (&str, &File)| {
            let id = file.linking.build_id.clone().filter(|_| file.linking.has_symbols)?;
            let path = format!("{prefix}/lib/debug/.build-id/{}/{}.debug", &id[..2], &id[2..]);
            let file = File { kind: Kind::Symbols, gpus: Default::default(), ..file.clone() };
            seen.insert(id).then_some((path, Entry::File(file)))
        };
        let files: Files = package.regular_files().filter_map(symbols).collect();
        added.extend((!files.is_empty()).then(|| Package::new(Part::Symbols(role), files)));
    }
    packages.extend(added);
}
