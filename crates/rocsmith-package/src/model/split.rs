//! The usual conventions for which file goes into which package.

use std::collections::BTreeMap;

use rocsmith_diagnostic::Result;

use super::files::{self, Entry, Files, Kind, file_name, folder_of, is_below};
use super::{Package, Role, is_public};

const DEVELOPMENT_FOLDERS: &[&str] = &["usr/share/aclocal", "usr/share/man/man3"];
const DEVELOPMENT_ENDINGS: &[&str] = &[".a", ".la", ".cmake", ".pc"];
const PROGRAM_FOLDERS: &[&str] = &[
    "usr/bin",
    "usr/sbin",
    "usr/share/bash-completion",
    "usr/share/man/man1",
    "usr/share/man/man8",
];
const DOCUMENT_FOLDERS: &[&str] = &["usr/share/doc", "usr/share/licenses"];

/// How headers, CMake configs and pkg-config files name HIP's own, in lower case.
const HIP_MENTIONS: &[&str] =
    &["<hip/", "\"hip/", "hip::host", "hip::device", "find_dependency(hip", "-lamdhip64"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Running,
    Program,
    Development,
    Document,
}

pub(super) fn split(files: Files, libdir: &str) -> Result<Vec<Package>> {
    let purposes: Vec<Purpose> = files.keys().map(|path| purpose(&files, path, libdir)).collect();
    let has_library = files.iter().any(|(path, entry)| {
        is_public(path, libdir)
            && entry.as_file().is_some_and(|file| matches!(file.kind, Kind::Library { .. }))
    });
    let programs = if has_library { Role::Tools } else { Role::Runtime };
    // Their paths do not change with the SONAME, so they stay out of a library's own package.
    let documents = [(Purpose::Development, Role::Development), (Purpose::Program, programs)]
        .into_iter()
        .find_map(|(purpose, role)| purposes.contains(&purpose).then_some(role))
        .unwrap_or(Role::Runtime);

    let mut by_role = BTreeMap::<Role, Files>::new();
    for ((path, entry), purpose) in files.into_iter().zip(purposes) {
        let role = match purpose {
            Purpose::Running => Role::Runtime,
            Purpose::Program => programs,
            Purpose::Development => Role::Development,
            Purpose::Document => documents,
        };
        by_role.entry(role).or_default().insert(path, entry);
    }
    // A stray empty folder does not deserve a package.
    by_role.retain(|_, files| files.values().any(|entry| !matches!(entry, Entry::Folder)));
    let package = |(role, files)| {
        let needs_hip_development = role == Role::Development && builds_on_hip(&files)?;
        Ok(Package { role, files, needs_hip_development })
    };
    by_role.into_iter().map(package).collect()
}

pub(super) fn purpose(files: &Files, path: &str, libdir: &str) -> Purpose {
    let is_below_any = |folders: &[&str]| folders.iter().any(|folder| is_below(path, folder));
    let has_folder = |name| folder_of(path).split('/').any(|folder| folder == name);
    if is_below_any(DOCUMENT_FOLDERS) {
        Purpose::Document
    } else if is_below_any(PROGRAM_FOLDERS) {
        Purpose::Program
    } else if is_below_any(DEVELOPMENT_FOLDERS)
        || DEVELOPMENT_ENDINGS.iter().any(|ending| path.ends_with(ending))
        || has_folder("cmake")
        // Headers among a component's data are for kernels that it compiles while running.
        || (has_folder("include") && !is_below(path, "usr/share"))
        || (is_public(path, libdir) && is_only_for_linking(files, path))
    {
        Purpose::Development
    } else {
        Purpose::Running
    }
}

/// `libfoo.so` is needed at run time too unless its library has a SONAME that differs.
fn is_only_for_linking(files: &Files, path: &str) -> bool {
    let names_another = |kind: &Kind| match kind {
        Kind::Library { soname: Some(soname) } => soname != file_name(path),
        _ => false,
    };
    path.ends_with(".so")
        && matches!(files[path], Entry::Link(_))
        && files::resolve(files, path).is_some_and(|file| names_another(&file.kind))
}

fn builds_on_hip(files: &Files) -> Result<bool> {
    for (path, entry) in files {
        let Some(file) = entry.as_file() else { continue };
        if !file.gpus.is_empty() {
            return Ok(true);
        }
        if file.kind == Kind::Other && !DOCUMENT_FOLDERS.iter().any(|dir| is_below(path, dir)) {
            let text = file.text()?.to_ascii_lowercase();
            if HIP_MENTIONS.iter().any(|mention| text.contains(mention)) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
