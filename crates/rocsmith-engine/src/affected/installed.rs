//! Compares two built trees for one GPU. A file may differ only if it is known to be harmless.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::Result;
use rocsmith_offload::{Format, read_head};
use rocsmith_os::path::forward_slashes;
use rocsmith_store::tree;
use rocsmith_target::Target;

const DOCUMENTS: [&str; 4] = ["share/doc", "share/man", "share/info", "share/licenses"];

/// A program that calls one of these has GPU code that no reader of files can see.
const RUN_TIME_CODE: [&str; 6] = [
    "hiprtcCompileProgram",
    "amd_comgr_do_action",
    "clBuildProgram",
    "hipModuleLoadData",
    "hipLibraryLoadData",
    "hsa_code_object_reader_create_from_memory",
];

#[derive(Debug, Clone)]
pub(super) struct Finding {
    pub level: Level,
    /// Otherwise the dependents' own GPU code shows all that it means for them.
    pub reaches_run_time: bool,
    pub text: String,
}

/// The later one is graver.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Same,
    Doubt,
    Differs,
    Unbuilt,
}

impl Finding {
    pub fn new(level: Level, text: String) -> Finding {
        Finding { level, reaches_run_time: level != Level::Same, text }
    }

    /// With the text of the graver one.
    pub fn and(self, other: Finding) -> Finding {
        let reaches_run_time = self.reaches_run_time || other.reaches_run_time;
        Finding { reaches_run_time, ..if other.level > self.level { other } else { self } }
    }
}

/// `None` if all that differs is harmless, or is among the paths that `skips` names.
pub(super) fn compare(
    before: &Path,
    now: &Path,
    gpu: Target,
    skips: impl Fn(&Path) -> bool,
) -> Result<Option<Finding>> {
    let listings = [(before, tree::list(before)?), (now, tree::list(now)?)];
    let mut findings = Vec::new();
    let paths = listings.iter().flat_map(|(_, listing)| listing.keys());
    for path in BTreeSet::from_iter(paths.filter(|path| !skips(path))) {
        let (mut descriptions, mut files) = (Vec::new(), Vec::new());
        for (root, listing) in &listings {
            let entry = listing.get(path).filter(|metadata| !metadata.is_dir());
            descriptions.push(entry.map(|it| tree::describe(&root.join(path), it)).transpose()?);
            files.push(entry.filter(|metadata| metadata.is_file()).map(|_| root.join(path)));
        }
        if descriptions[0] != descriptions[1] {
            findings.extend(judge(path, &files, gpu)?);
        }
    }
    Ok(findings.into_iter().reduce(Finding::and))
}

pub(super) fn holds_gpu_code(root: &Path) -> Result<bool> {
    for (path, _) in tree::list(root)?.iter().filter(|(_, metadata)| metadata.is_file()) {
        if !rocsmith_offload::read_file(&root.join(path))?.bundles.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// `files` has the regular file at `path` in each tree, if there is one. `None`: it is harmless.
fn judge(path: &Path, files: &[Option<PathBuf>], gpu: Target) -> Result<Option<Finding>> {
    let (name, present) = (forward_slashes(path), Vec::from_iter(files.iter().flatten()));
    let mut code = Vec::new();
    for file in files {
        code.push(file.as_deref().map(rocsmith_offload::device_hash).transpose()?.flatten());
    }
    if code[0] != code[1] {
        return Ok(Some(Finding::new(
            Level::Differs,
            format!("the code for {gpu} in `{name}` differs"),
        )));
    }
    let is_below = |folder: &str| path.ancestors().skip(1).any(|above| above.ends_with(folder));
    if DOCUMENTS.into_iter().any(is_below) {
        return Ok(None);
    }
    if is_below("include") {
        let text = format!("the header `{name}` differs, which GPU code may be made from");
        return Ok(Some(Finding { level: Level::Doubt, reaches_run_time: false, text }));
    }
    if Target::find_in(&name).is_some() {
        return Ok(Some(Finding::new(
            Level::Differs,
            format!("the GPU's data in `{name}` differs"),
        )));
    }
    let unknown = Finding::new(Level::Doubt, format!("`{name}` differs, which may bear on a GPU"));
    for file in &present {
        let format = Format::of(&read_head(fs_err::File::open(file)?)?);
        if format.is_none_or(Format::is_device_only) {
            return Ok(Some(unknown));
        }
        if let Some(call) = first_among(file, &RUN_TIME_CODE)? {
            let text = format!("`{name}` differs, and gets GPU code at run time with {call}");
            return Ok(Some(Finding::new(Level::Doubt, text)));
        }
    }
    Ok(present.is_empty().then_some(unknown))
}

/// Reads in pieces, since a library may be larger than the memory.
fn first_among<'w>(file: &Path, words: &[&'w str]) -> Result<Option<&'w str>> {
    const PIECE: u64 = 1 << 20;
    let overlap = words.iter().map(|word| word.len()).max().unwrap_or_default();
    let (mut file, mut bytes) = (fs_err::File::open(file)?, Vec::new());
    while (&mut file).take(PIECE).read_to_end(&mut bytes)? > 0 {
        let is_there = |word: &&&str| memchr::memmem::find(&bytes, word.as_bytes()).is_some();
        if let Some(word) = words.iter().find(is_there) {
            return Ok(Some(word));
        }
        bytes.drain(..bytes.len().saturating_sub(overlap));
    }
    Ok(None)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What is found if the file at `path` goes from `old` to `new`.
    fn finding(path: &str, old: Option<&[u8]>, new: &[u8]) -> String {
        let folder = tempfile::tempdir().unwrap();
        let [before, now] = ["before", "now"].map(|name| folder.path().join(name));
        for (root, bytes) in [(&before, old), (&now, Some(new))] {
            fs_err::create_dir(root).unwrap();
            if let Some(bytes) = bytes {
                rocsmith_store::write_atomically(&root.join(path), bytes).unwrap();
            }
        }
        let found = compare(&before, &now, "gfx90a".parse().unwrap(), |_| false).unwrap();
        found.map_or("harmless".into(), |finding| finding.text)
    }

    #[test]
    fn only_documents_and_host_programs_may_differ() {
        let program = fs_err::read("/bin/true").unwrap();
        let with = |tail: &[u8]| [&program, tail].concat();
        // The name of the call lies across two of the pieces that are read.
        let padding = vec![0; (2 << 20) - program.len() - 4];
        let compiling = with(&[&padding[..], b"hiprtcCompileProgram"].concat());
        for (path, old, new, expected) in [
            ("usr/bin/tool", Some(&program[..]), &with(b"more")[..], "harmless"),
            ("usr/share/doc/a/gfx90a.md", None, b"new", "harmless"),
            ("usr/lib/a/gfx90a.db", Some(b"same"), b"same", "harmless"),
            (
                "usr/lib/a/gfx90a.db",
                Some(b"old"),
                b"new",
                "the GPU's data in `usr/lib/a/gfx90a.db`",
            ),
            ("usr/lib/a/gfx90a/table", None, b"new", "the GPU's data"),
            ("usr/include/a.h", Some(b"old"), b"new", "the header `usr/include/a.h` differs"),
            ("usr/share/a/kernel.cl", Some(b"old"), b"new", "may bear on a GPU"),
            (
                "usr/lib/liba.so",
                Some(&program),
                &compiling,
                "at run time with hiprtcCompileProgram",
            ),
        ] {
            let found = finding(path, old, new);
            assert!(found.contains(expected), "{path}: {found}");
        }
    }
}
