//! Finds the licence texts that packages must carry.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_os::path::forward_slashes;
use rocsmith_recipe::Component;

const USUAL_NAMES: [&str; 5] = ["license", "licence", "copying", "copyright", "notice"];

/// The recipe's `license-files`, or else the files under the usual names in the root.
pub(super) fn license_files(component: &Component, root: &Path) -> Result<Vec<PathBuf>> {
    if !component.license_files.is_empty() {
        let existing = |file: &rocsmith_recipe::Located<PathBuf>| match root
            .join(&file.value)
            .is_file()
        {
            true => Ok(file.value.clone()),
            false => Err(Error::bad_input(format!("the source has no file `{}`", file.display()))
                .at(file.place.clone())
                .help("name it by its path from the source's root")),
        };
        return component.license_files.iter().map(existing).collect();
    }
    let mut files = usual_files(root)?;
    if let Some(parent) = component.tree.parent.as_ref().filter(|it| root.join(&it.at).is_dir()) {
        files.extend(usual_files(&root.join(&parent.at))?.iter().map(|name| parent.at.join(name)));
    }
    Ok(files)
}

pub(super) fn usual_files(root: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs_err::read_dir(root)? {
        let name = entry?.file_name();
        let lower = name.to_string_lossy().to_lowercase();
        if USUAL_NAMES.iter().any(|usual| lower.starts_with(usual)) && root.join(&name).is_file() {
            files.push(name.into());
        }
    }
    Ok(files)
}

pub(crate) fn copy_licenses(component: &Component, root: &Path, to: &Path) -> Result<()> {
    fs_err::create_dir_all(to)?;
    for file in license_files(component, root)? {
        let real = rocsmith_os::path::canonicalize(root.join(&file))?;
        // An archive's link must not put one of the host's files into a package.
        if real.starts_with(root) {
            fs_err::write(to.join(forward_slashes(&file).replace('/', "-")), fs_err::read(real)?)?;
        }
    }
    Ok(())
}
