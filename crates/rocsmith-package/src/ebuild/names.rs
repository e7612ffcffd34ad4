//! Gentoo's spelling of names and versions.

use rocsmith_recipe::{Component, Patch};

use crate::job::spell_version;
use crate::model::{Model, file_name};

pub(super) const CATEGORY: &str = "sci-libs";

pub(super) fn package(model: &Model) -> String {
    without_version_ending(model.name())
}

pub(super) fn qualified(model: &Model) -> String {
    format!("{CATEGORY}/{}", package(model))
}

/// Portage would read the end of `solver-2` or `solver-2b-r1` as a version.
pub(super) fn without_version_ending(name: String) -> String {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let Some((start, end)) = name.rsplit_once('-') else { return name };
    let forms = [Some(end), end.strip_prefix('r'), end.strip_suffix(char::is_alphabetic)];
    if forms.into_iter().flatten().any(is_number) { format!("{start}_{end}") } else { name }
}

pub(super) fn version(component: &Component) -> String {
    spell_version(&component.version, '_')
}

/// Gentoo counts packagings from 0, and does not write the first.
pub(super) fn full_version(component: &Component) -> String {
    match component.revision {
        0 | 1 => version(component),
        revision => format!("{}-r{}", version(component), revision - 1),
    }
}

/// The series, with each patch's name in `files/`.
pub(super) fn patches(component: &Component) -> Vec<(String, &Patch)> {
    let mut named: Vec<(String, &Patch)> = Vec::new();
    for patch in &component.patches {
        let is_odd = |c: char| !c.is_ascii_alphanumeric() && !"._+-".contains(c);
        let mut name = file_name(&patch.name).trim_start_matches(['.', '-']).replace(is_odd, "_");
        while name.is_empty() || named.iter().any(|(taken, _)| *taken == name) {
            name = format!("{}-{name}", named.len() + 1);
        }
        named.push((name, patch));
    }
    named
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
