//! The spec that wraps a component's finished files.

use std::collections::BTreeSet;

use super::names;
use crate::date::Date;
use crate::job::{Job, url_word};
use crate::model::{Entry, Files, Package, Role, folder_of, is_below};

/// Names the folder with the files. Through the environment, its path needs no quoting.
pub(super) const FILES_VARIABLE: &str = "PACKAGE_FILES";

const LICENSES: &str = "usr/share/licenses";
/// rpm refuses changelog entries from before 1990.
const EARLIEST_CHANGELOG: u64 = 631_152_000;

/// Folders that belong to the distro, besides those at most two levels deep.
const SYSTEM_FOLDERS: &[&str] = &[
    "usr/lib/cmake",
    "usr/lib/pkgconfig",
    "usr/lib64/cmake",
    "usr/lib64/pkgconfig",
    "usr/share/aclocal",
    "usr/share/cmake",
    "usr/share/doc",
    "usr/share/licenses",
    "usr/share/man",
    "usr/share/pkgconfig",
];

pub(crate) fn render(job: &Job) -> String {
    let (model, component) = (job.model, job.component());
    let version = names::version(component);
    let mut lines = vec![
        tag("Name", &model.name()),
        tag("Version", &version),
        tag("Release", &component.revision.to_string()),
        tag("License", &escape(&component.license)),
        tag("Packager", &escape(job.maintainer)),
    ];
    lines.extend(component.homepage.iter().map(|url| tag("URL", &escape(&url_word(url)))));
    if model.package(Role::Runtime).is_none() {
        // A spec must describe its main package, which without `%files` is not written.
        let summary = escape(&component.summary);
        lines.extend([tag("Summary", &summary), "\n%description".into(), text_line(&summary)]);
    }
    for package in &model.packages {
        lines.extend(declaration(job, package));
    }
    lines.push(format!("\n%install\ncp -a \"${FILES_VARIABLE}/.\" \"$RPM_BUILD_ROOT\""));
    for package in &model.packages {
        lines.extend(file_list(job, package));
    }
    let Date { year, month, day, weekday, .. } =
        Date::from_epoch(job.epoch.max(EARLIEST_CHANGELOG));
    let (maintainer, release) = (escape(job.maintainer), component.revision);
    lines.extend([
        "\n%changelog".into(),
        format!("* {weekday} {month} {day:02} {year} {maintainer} - {version}-{release}"),
        format!("- Package {} {}\n", component.name, component.version),
    ]);
    lines.join("\n")
}

fn declaration(job: &Job, package: &Package) -> Vec<String> {
    let mut lines = Vec::new();
    if package.role != Role::Runtime {
        lines.push(section("package", package));
    }
    lines.push(tag("Summary", &escape(&job.model.summary(package.role))));
    if is_noarch(job, package) {
        lines.push(tag("BuildArch", "noarch"));
    }
    lines.extend(requires(job, package).iter().map(|needed| tag("Requires", needed)));
    let gpus = package.gpus();
    lines.extend(gpus.iter().map(|gpu| tag("Provides", &format!("rocm-gpu({})", gpu.file_name()))));
    lines.push(section("description", package));
    lines.extend(job.model.description(package).iter().map(|line| text_line(&escape(line))));
    lines
}

/// A main package without an architecture would take it from its subpackages too.
fn is_noarch(job: &Job, package: &Package) -> bool {
    let model = job.model;
    match package.role {
        Role::Runtime => model.packages.iter().all(|package| model.suits_any_cpu(package)),
        Role::Tools | Role::Development => model.suits_any_cpu(package),
    }
}

/// rpm's generators add what is linked, and what pkg-config files name.
fn requires(job: &Job, package: &Package) -> Vec<String> {
    let noarch = is_noarch(job, package);
    let exact = |sibling| {
        format!("{} = %{{version}}-%{{release}}", names::capability(job.model, sibling, noarch))
    };
    let mut requires: Vec<String> = job.model.siblings_needed_by(package).map(exact).collect();
    for (requirement, needed) in job.needs_of(package) {
        let name = names::capability(requirement.on, needed, noarch);
        requires.push(format!("{name} >= {}", names::version(requirement.on.component)));
        requires.extend(requirement.below.iter().map(|limit| format!("{name} < {limit}~")));
    }
    if !package.gpus().is_empty() {
        requires.push(names::hip_runtime(&job.hip_release(1)));
    }
    if package.needs_hip_development {
        requires.push(names::HIP_DEVELOPMENT.into());
    }
    requires
}

/// The package's own files, and the licences.
pub(super) fn contents(job: &Job, package: &Package) -> Files {
    let name = names::package(job.model, package);
    let mut files = package.files.clone();
    files.retain(|path, entry| !(matches!(entry, Entry::Folder) && is_system_folder(path)));
    let licenses = job.model.licenses.iter();
    files.extend(
        licenses.map(|(file, path)| (format!("{LICENSES}/{name}/{file}"), Entry::copy_of(path))),
    );
    files
}

/// The folders above `files` that go when the package is removed.
pub(super) fn owned_folders(files: &Files) -> BTreeSet<&str> {
    let above = |path| std::iter::successors(Some(folder_of(path)), |path| Some(folder_of(path)));
    files.keys().flat_map(|path| above(path).take_while(|path| !is_system_folder(path))).collect()
}

fn is_system_folder(path: &str) -> bool {
    matches!(folder_of(path), "" | "usr" | "var" | "usr/share/man")
        || SYSTEM_FOLDERS.contains(&path)
}

fn file_list(job: &Job, package: &Package) -> Vec<String> {
    let files = contents(job, package);
    let mut lines = vec![section("files", package)];
    lines.extend(owned_folders(&files).iter().map(|path| format!("%dir {}", pattern(path))));
    lines.extend(files.iter().map(|(path, entry)| {
        let directive = match entry {
            Entry::Folder => "%dir ",
            _ if is_below(path, LICENSES) => "%license ",
            _ if is_below(path, "etc") => "%config(noreplace) ",
            _ => "",
        };
        format!("{directive}{}", pattern(path))
    }));
    lines
}

/// Releases of rpm disagree on how to quote a path, but in all of them `?` matches any character.
/// The finished package's list of files is checked, in case it matched too much.
fn pattern(path: &str) -> String {
    let is_special = |c: char| c.is_ascii() && !c.is_alphanumeric() && !"/._+-=@:,~".contains(c);
    format!("/{}", path.replace(is_special, "?"))
}

fn section(name: &str, package: &Package) -> String {
    match names::suffix(package.role) {
        Some(suffix) => format!("\n%{name} {suffix}"),
        None => format!("\n%{name}"),
    }
}

fn tag(name: &str, value: &str) -> String {
    format!("{:<11}{value}", format!("{name}:"))
}

/// Keeps rpm from expanding macros in `text`, or running `%(commands)`.
fn escape(text: &str) -> String {
    text.replace('%', "%%")
}

/// After expanding a line, rpm still takes `%` for a section and `#`, even indented, for a comment.
fn text_line(line: &str) -> String {
    const NO_BREAK_SPACE: char = '\u{a0}';
    match line.trim_start().starts_with(['%', '#']) {
        true => format!("{NO_BREAK_SPACE}{line}"),
        false => line.into(),
    }
}
