//! Gentoo's spelling of names and versions.

use rocsmith_recipe::{BuildSystem, Component, Distro};

use crate::model::plain_name;

pub(super) fn category(component: &Component) -> &str {
    let usual = if component.build.is_python() { "dev-python" } else { "sci-libs" };
    component.overrides(Distro::Gentoo).value(None, "CATEGORY").unwrap_or(usual)
}

pub(super) fn package(component: &Component) -> String {
    let chosen = component.overrides(Distro::Gentoo).value(None, "PN");
    without_version_ending(chosen.map_or_else(|| plain_name(&component.name), String::from))
}

/// The one that has the build system's phases.
pub(super) fn eclass(component: &Component) -> Option<&'static str> {
    match component.build.system {
        BuildSystem::Python => Some("distutils-r1"),
        BuildSystem::Script => None,
        ref system => Some(system.name()),
    }
}

pub(super) fn qualified(component: &Component) -> String {
    format!("{}/{}", category(component), package(component))
}

/// Portage would read the end of `solver-2` or `solver-2b-r1` as a version.
pub(super) fn without_version_ending(name: String) -> String {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let Some((start, end)) = name.rsplit_once('-') else { return name };
    let forms = [Some(end), end.strip_prefix('r'), end.strip_suffix(char::is_alphabetic)];
    if forms.into_iter().flatten().any(is_number) { format!("{start}_{end}") } else { name }
}

pub(super) fn version(component: &Component) -> String {
    crate::version::upstream(&component.version, Distro::Gentoo)
}

pub(super) fn full_version(component: &Component) -> String {
    crate::version::full(&component.version, component.revision, Distro::Gentoo)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_never_ends_like_a_version() {
        let cases =
            [("blas-2", "blas_2"), ("a-2b", "a_2b"), ("a-2-r1", "a-2_r1"), ("a-2nd", "a-2nd")];
        for (name, legal) in cases {
            assert_eq!(without_version_ending(name.into()), legal);
        }
    }
}
