//! What a source names but does not hold: files kept by git-LFS or DVC, and submodules.

use std::path::Path;

use rocsmith_diagnostic::{Error, Reporter, Result};
use rocsmith_recipe::Component;
use rocsmith_store::tree;

const LFS_START: &str = "version https://git-lfs.github.com/spec/v1";
/// The sizes that a pointer can have.
const LFS_SIZES: std::ops::Range<u64> = 120..1024;
const MOST_NAMED: usize = 10;

/// The SHA-256 of the file that this one stands for.
fn lfs_hash(path: &Path) -> Option<String> {
    path.symlink_metadata().ok().filter(|it| it.is_file() && LFS_SIZES.contains(&it.len()))?;
    let text = std::fs::read_to_string(path).ok().filter(|text| text.starts_with(LFS_START))?;
    text.lines().find_map(|line| line.strip_prefix("oid sha256:")).map(String::from)
}

/// Not nothing, an empty folder or a pointer.
pub(super) fn holds_something(path: &Path) -> bool {
    match path.read_dir() {
        Ok(mut entries) => entries.next().is_some(),
        Err(_) => path.exists() && lfs_hash(path).is_none(),
    }
}

/// A build would read a pointer as data, and fail much later or ship it.
pub(super) fn refuse(component: &Component, root: &Path) -> Result<()> {
    let listing = tree::list(root)?;
    let describe = |path: &std::path::PathBuf| {
        let data = path.with_extension("");
        let is_dvc = path.extension().is_some_and(|it| it == "dvc") && !listing.contains_key(&data);
        match lfs_hash(&root.join(path)) {
            Some(hash) => Some(format!("`{}` is a git-LFS pointer to {hash}", path.display())),
            None => is_dvc.then(|| format!("`{}` is a DVC pointer", path.display())),
        }
    };
    let needed = listing.keys().filter(|path| !component.tree.does_without(path));
    let pointers = Vec::from_iter(needed.filter_map(describe));
    if pointers.is_empty() {
        return Ok(());
    }
    let message = format!(
        "{}: the source has pointers in place of {} of its files",
        component.name,
        pointers.len()
    );
    Err((pointers.iter().take(MOST_NAMED).fold(Error::failed(message), Error::detail))
        .at(component.source.place.clone())
        .help(
            "give each real file as a `[[source.extra]]` with `unpack = false`, or list those that \
             the build does without in `unneeded-pointers`",
        ))
}

/// The tarballs of forges leave submodules out.
pub(super) fn warn_of_empty_submodules(
    reporter: &dyn Reporter,
    component: &Component,
    root: &Path,
) {
    let settings = std::fs::read_to_string(root.join(".gitmodules")).unwrap_or_default();
    let entries = settings.lines().filter_map(|line| line.split_once('='));
    for (_, path) in entries.filter(|(key, _)| key.trim() == "path") {
        let folder = root.join(path.trim());
        if component.source.has_submodules && folder.is_dir() && !holds_something(&folder) {
            reporter.warn(&format!(
                "{}: the submodule `{}` is empty; pin it as a `[[source.extra]]`, or set \
                 `submodules = false`",
                component.name,
                path.trim()
            ));
        }
    }
}
