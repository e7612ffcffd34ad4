//! The spec that wraps a component's finished files.

use std::collections::BTreeSet;

use super::names;
use super::preamble::{self, Spec};
use crate::job::Job;
use crate::model::{Entry, Files, Package, Part, folders_above, is_below, is_system_folder};

/// Names the folder with the files. Through the environment, its path needs no quoting.
pub(super) const FILES_VARIABLE: &str = "PACKAGE_FILES";

const LICENSES: &str = "usr/share/licenses";

pub(crate) fn render(job: &Job) -> String {
    let mut header = preamble::header(job, job.component().revision.to_string());
    header.add_one("Packager", preamble::escape(job.maintainer()));
    let mut text = private_libraries(job) + &preamble::render(job, header, Spec::Binary);
    text += &format!("\n%install\ncp -a \"${FILES_VARIABLE}/.\" \"$RPM_BUILD_ROOT\"\n");
    text.extend(job.model.packages.iter().map(|package| file_list(job, package)));
    format!("{text}\n{}", preamble::changelog(job))
}

/// What is under `/opt` must not pass for the system's own library, nor be satisfied by it.
fn private_libraries(job: &Job) -> String {
    if job.model.is_system_wide() {
        return String::new();
    }
    let packages =
        [job.model].into_iter().chain(job.foundations.clone()).flat_map(|it| &it.packages);
    let names = packages.flat_map(Package::libraries).map(|(_, name, _)| name);
    let patterns = names.map(|name| name.replace(|c: char| !c.is_ascii_alphanumeric(), "."));
    let own = Vec::from_iter(["pkgconfig".into()].into_iter().chain(patterns)).join("|");
    format!("%global __provides_exclude_from ^/opt/\n%global __requires_exclude ^({own})[(]\n")
}

/// The package's own files, and the licences.
pub(super) fn contents(job: &Job, package: &Package) -> Files {
    let name = names::package(job.model, package);
    let mut files = package.files.clone();
    files.retain(|path, entry| !(matches!(entry, Entry::Folder) && is_system_folder(path)));
    let licenses = job.model.licenses.iter().filter(|_| matches!(package.part, Part::Files(_)));
    files.extend(
        licenses.map(|(file, path)| (format!("{LICENSES}/{name}/{file}"), Entry::copy_of(path))),
    );
    files
}

/// The folders above `files` that go when the package is removed.
pub(super) fn owned_folders(files: &Files) -> BTreeSet<&str> {
    files
        .keys()
        .flat_map(|path| folders_above(path).take_while(|it| !is_system_folder(it)))
        .collect()
}

/// The finished package's list of files is checked, in case a pattern matched too much.
fn file_list(job: &Job, package: &Package) -> String {
    let files = contents(job, package);
    let mut text = format!("\n%files{}\n", preamble::section_name(job, package));
    let folders = owned_folders(&files).into_iter().map(|path| ("%dir ", path));
    let entries = files.iter().map(|(path, entry)| {
        let directive = match entry {
            Entry::Folder => "%dir ",
            _ if is_below(path, LICENSES) => "%license ",
            _ if is_below(path, "etc") => "%config(noreplace) ",
            _ => "",
        };
        (directive, path.as_str())
    });
    for (directive, path) in folders.chain(entries) {
        text += &format!("{directive}/{}\n", preamble::path_pattern(path));
    }
    text
}
