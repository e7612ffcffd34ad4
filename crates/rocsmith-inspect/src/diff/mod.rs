//! What changed between two releases. Its types are also the JSON document: add fields, never
//! rename them. Wording it is the job of `text`.

mod kernels;
mod pairing;
mod text;

use std::collections::{BTreeMap, BTreeSet};

use rocsmith_diagnostic::{Error, Result, counted};
use rocsmith_offload::Detail;
use rocsmith_target::TargetList;
use serde::Serialize;

use crate::{File, Inventory};
use kernels::{KernelDiff, KnownSpills};
use pairing::Pair;

/// clang names these after a hash of the compile, and no program links to them.
const GENERATED_SYMBOLS: [&str; 3] = ["__hip_cuid_", "__hip_fatbin", "__hip_gpubin_handle"];

#[derive(Debug, Serialize)]
pub struct Diff<'a> {
    gpus: GpuDiff,
    declared: Change<Option<TargetList>>,
    sizes: Sizes,
    /// Only those that differ.
    files: Vec<FileDiff<'a>>,
    unchanged_files: usize,
    /// The files that could not be read whole, on either side.
    unreadable: Vec<String>,
}

/// A kind of change that can break a release's users.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Regression {
    Gpus,
    Files,
    Kernels,
    Spills,
    Symbols,
}

#[derive(Debug, Default, Serialize)]
struct Change<T> {
    old: T,
    new: T,
}

/// Bytes of uncompressed code by GPU.
type Sizes = BTreeMap<String, Change<u64>>;

#[derive(Debug, Default, Serialize)]
struct GpuDiff {
    added: TargetList,
    removed: TargetList,
    /// By the runtime's rule, these could load the code and no longer can. A target that generic
    /// code replaced is removed but not lost. One that left a single bundle is the reverse.
    lost: TargetList,
}

#[derive(Debug, Serialize)]
struct FileDiff<'a> {
    /// The paths. `None` on the side that lacks the file.
    old: Option<&'a str>,
    new: Option<&'a str>,
    soname: Change<Option<&'a str>>,
    gpus: GpuDiff,
    sizes: Sizes,
    kernels: KernelDiff<'a>,
    symbols: SymbolDiff<'a>,
}

#[derive(Debug, Serialize)]
struct SymbolDiff<'a> {
    added: Vec<&'a str>,
    removed: Vec<&'a str>,
}

impl<'a> Diff<'a> {
    /// What both inventories must have been read with.
    pub const DETAIL: Detail = Detail { kernels: true, exports: true, integrity: false };

    pub fn between(old: &'a Inventory, new: &'a Inventory) -> Self {
        let targets = [old.targets(), new.targets()];
        let pairs = pairing::pair(old, new);
        let (total, spills) = (pairs.len(), KnownSpills::of(old));
        let all = pairs.into_iter().map(|pair| FileDiff::of(pair, &targets, &spills));
        let files: Vec<_> = all.filter(FileDiff::has_changes).collect();

        let mut gpus = GpuDiff::of(&targets[0], &targets[1]);
        gpus.lost.extend(targets[0].iter().filter(|&gpu| !targets[1].covers(gpu)));
        gpus.lost.extend(files.iter().flat_map(|file| &file.gpus.lost));
        Diff {
            gpus,
            declared: Change { old: old.declared(), new: new.declared() },
            sizes: sizes(old.files(), new.files()),
            unchanged_files: total - files.len(),
            files,
            unreadable: [old, new].into_iter().flat_map(unreadable).collect(),
        }
    }

    /// Fails on any of the `forbidden` changes, and if either side is damaged.
    pub fn check(&self, forbidden: &[Regression]) -> Result<()> {
        if !self.unreadable.is_empty() {
            let count = counted(self.unreadable.len(), "file");
            let error = Error::failed(format!("the comparison is incomplete for {count}"));
            let error = self.unreadable.iter().take(10).fold(error, Error::detail);
            return Err(error.help("`verify` says what to do about each"));
        }
        let found: Vec<_> = forbidden.iter().filter_map(|&kind| self.describe(kind)).collect();
        if found.is_empty() {
            return Ok(());
        }
        Err(Error::failed(format!("the new release {}", found.join(", and ")))
            .help("if that is meant, take it out of `--fail-on`"))
    }

    fn describe(&self, kind: Regression) -> Option<String> {
        let sum = |verb: &str, noun: &str, count: fn(&FileDiff) -> usize| {
            let total = self.files.iter().map(count).sum();
            (total > 0).then(|| format!("{verb} {}", counted(total, noun)))
        };
        match kind {
            Regression::Gpus if self.gpus.lost.is_empty() => None,
            Regression::Gpus => Some(format!("no longer serves {}", self.gpus.lost)),
            Regression::Files => sum("lacks", "file", |file| file.new.is_none().into()),
            Regression::Kernels => sum("lacks", "kernel", |file| file.kernels.removed.len()),
            Regression::Spills => sum("has", "new spill", |file| file.kernels.new_spills.len()),
            Regression::Symbols => sum("lacks", "exported symbol", |it| it.symbols.removed.len()),
        }
    }
}

impl GpuDiff {
    fn of(old: &TargetList, new: &TargetList) -> GpuDiff {
        GpuDiff { added: new.difference(old), removed: old.difference(new), ..GpuDiff::default() }
    }

    fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty() && self.lost.is_empty()
    }
}

impl<'a> FileDiff<'a> {
    fn of((old, new): Pair<'a>, of_releases: &[TargetList; 2], spills: &KnownSpills) -> Self {
        let targets = [old, new].map(|file| file.map(File::served_targets));
        let [old_gpus, new_gpus] = targets.clone().map(Option::unwrap_or_default);
        let mut gpus = GpuDiff::of(&old_gpus, &new_gpus);
        if let Some((old, new)) = old.zip(new) {
            gpus.lost.extend(old_gpus.iter().filter(|gpu| {
                gpu.devices().into_iter().any(|device| old.serves(device) && !new.serves(device))
            }));
        }
        let compared = [0, 1].map(|side| targets[side].as_ref().unwrap_or(&of_releases[side]));
        let [old_symbols, new_symbols] = [old, new].map(exports);
        let soname = |file: Option<&'a File>| file?.code.library.as_ref()?.soname.as_deref();
        FileDiff {
            old: old.map(|file| file.path.as_str()),
            new: new.map(|file| file.path.as_str()),
            soname: Change { old: soname(old), new: soname(new) },
            gpus,
            sizes: sizes(old.into_iter(), new.into_iter()),
            kernels: KernelDiff::of((old, new), compared, spills),
            symbols: SymbolDiff {
                added: new_symbols.difference(&old_symbols).copied().collect(),
                removed: old_symbols.difference(&new_symbols).copied().collect(),
            },
        }
    }

    fn has_changes(&self) -> bool {
        self.old.is_some() != self.new.is_some()
            || self.soname.old != self.soname.new
            || !self.gpus.is_empty()
            || self.sizes.values().any(|size| size.old != size.new)
            || !self.kernels.is_empty()
            || !(self.symbols.added.is_empty() && self.symbols.removed.is_empty())
    }
}

fn exports(file: Option<&File>) -> BTreeSet<&str> {
    let libraries = file.into_iter().flat_map(|file| &file.code.library);
    let names = libraries.flat_map(|library| &library.exports).map(String::as_str);
    names.filter(|name| !GENERATED_SYMBOLS.iter().any(|start| name.starts_with(start))).collect()
}

fn sizes<'f>(old: impl Iterator<Item = &'f File>, new: impl Iterator<Item = &'f File>) -> Sizes {
    let mut sizes = Sizes::new();
    for (file, is_old) in old.map(|file| (file, true)).chain(new.map(|file| (file, false))) {
        for object in file.code.code_objects() {
            let size = sizes.entry(object.gpu.to_string()).or_default();
            let total = if is_old { &mut size.old } else { &mut size.new };
            *total = total.saturating_add(object.size);
        }
    }
    sizes
}

fn unreadable(inventory: &Inventory) -> impl Iterator<Item = String> {
    inventory.files().filter_map(|file| {
        let split = file.code.kpack_split.then(|| "its GPU code is in kpack archives".into());
        Some(format!("{} in {}: {}", file.path, inventory.root, file.damage_summary().or(split)?))
    })
}
