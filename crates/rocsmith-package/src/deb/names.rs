//! Debian's spelling of names and versions.

use rocsmith_recipe::{Component, Distro, Role};

use crate::job::Job;
use crate::model::{Model, Package, Part, plain_name};
use crate::version;

pub(super) fn package(model: &Model, package: &Package) -> String {
    let runtime = || of_role(model, Role::Runtime);
    match package.part {
        Part::Files(role) => of_role(model, role),
        Part::GpuData(gpus) => format!("{}-{}", runtime(), plain_name(gpus)),
        Part::AllGpuData => format!("{}-all-gpus", runtime()),
        Part::Symbols(role) => format!("{}-dbgsym", of_role(model, role)),
    }
}

/// The virtual package that the data of any GPU provides.
pub(super) fn any_gpu_data(model: &Model) -> String {
    format!("{}-gpu-data", of_role(model, Role::Runtime))
}

fn of_role(model: &Model, role: Role) -> String {
    let chosen = model.component.overrides(Distro::Debian).value(Some(role), "Package");
    model.with_release(chosen.map_or_else(|| usual(model, role), String::from))
}

fn usual(model: &Model, role: Role) -> String {
    let name = model.name();
    let stem = name.strip_prefix("lib").filter(|stem| !stem.is_empty()).unwrap_or(&name);
    match role {
        Role::Runtime if model.wheel.is_some() => format!("python3-{}", model.module_name()),
        Role::Development => format!("lib{stem}-dev"),
        Role::Tools => format!("{name}-tools"),
        Role::Tests if model.package(Role::Runtime).is_none() => format!("lib{stem}-tests"),
        Role::Tests => format!("{}-tests", usual(model, Role::Runtime)),
        Role::Runtime => {
            let runtime = model.package(Role::Runtime);
            let libraries = runtime.map(|it| model.public_libraries(it)).unwrap_or_default();
            let namesake = libraries.iter().find(|library| {
                let base = split_soname(library).map_or(library.trim_end_matches(".so"), |s| s.0);
                plain_name(base) == format!("lib{stem}")
            });
            match namesake.or(libraries.first()) {
                Some(library) => library_package(library),
                // dpkg wants at least two characters.
                None if name.len() < 2 => format!("{name}-bin"),
                None => name,
            }
        }
    }
}

/// The name follows the SONAME, so that an incompatible release is another package.
fn library_package(soname: &str) -> String {
    let name = match soname.split_once(".so.") {
        Some((base, number)) if base.ends_with(|c: char| c.is_ascii_digit()) => {
            format!("{base}-{number}")
        }
        Some((base, number)) => format!("{base}{number}"),
        None => soname.trim_end_matches(".so").into(),
    };
    let name = name.split('.').map(plain_name).collect::<Vec<_>>().join(".");
    if name.starts_with("lib") { name } else { format!("lib{name}") }
}

/// Reads `libfoo.so.1` and `libfoo-1.2.so`, the two forms that a `shlibs` file can describe.
pub(super) fn split_soname(soname: &str) -> Option<(&str, &str)> {
    soname.rsplit_once(".so.").or_else(|| {
        let name = soname.strip_suffix(".so")?;
        let mut splits = name.rmatch_indices('-').map(|(at, _)| (&name[..at], &name[at + 1..]));
        splits.find(|(_, number)| number.starts_with(|c: char| c.is_ascii_digit()))
    })
}

pub(super) fn upstream_version(component: &Component) -> String {
    version::upstream(&component.version, Distro::Debian)
}

pub(super) fn full_version(component: &Component) -> String {
    version::full(&component.version, component.revision, Distro::Debian)
}

pub(super) fn source(model: &Model) -> String {
    let chosen = model.component.overrides(Distro::Debian).value(None, "Source");
    let name = chosen.map_or_else(|| model.name(), String::from);
    if name.len() < 2 { format!("{name}-src") } else { name }
}

pub(super) fn architecture<'a>(job: &Job<'a>, package: &Package) -> &'a str {
    if job.model.suits_any_cpu(package) { "all" } else { &job.built_on.architecture }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_package_is_named_after_its_soname() {
        let cases = [
            ("librocrand.so.1", "librocrand1"),
            ("libamdhip64.so.6", "libamdhip64-6"),
            ("libmy_Lib.so.0.3", "libmy-lib0.3"),
            ("libfoo-1.2.so", "libfoo-1.2"),
            ("libplain.so", "libplain"),
            ("_odd.so", "lib-odd"),
        ];
        for (soname, name) in cases {
            assert_eq!(library_package(soname), name);
        }
        assert_eq!(split_soname("libfoo-bar-1.2.so"), Some(("libfoo-bar", "1.2")));
        assert_eq!(split_soname("libfoo-bar.so"), None);
    }
}
