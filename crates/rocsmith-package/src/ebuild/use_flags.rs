//! A recipe's switches as USE flags: CMake options that are on or off, and cargo features.

use rocsmith_recipe::{BuildSystem, Component, Distro};

use crate::source::script;

/// Gentoo describes these itself.
const GLOBAL: [&str; 7] = ["debug", "doc", "examples", "fortran", "openmp", "static-libs", "test"];
const VERBS: [&str; 5] = ["build", "enable", "with", "use", "clients"];

pub(super) struct UseFlag<'a> {
    pub name: String,
    pub is_on: bool,
    /// The option or feature.
    pub switch: &'a str,
}

pub(super) fn of(component: &Component) -> Vec<UseFlag<'_>> {
    let switches: Vec<(&String, bool)> = match &component.build.system {
        BuildSystem::Cargo(cargo) => (cargo.features.iter())
            // To the eclass, that flag means an unoptimised build.
            .filter(|name| flag_name(name, &component.name) != "debug")
            .map(|name| (name, true))
            .collect(),
        BuildSystem::Cmake(_) => (script::cmake_options(component, Distro::Gentoo).into_iter())
            // CMake's own are the eclass's business.
            .filter(|(name, _)| !name.starts_with("CMAKE_") && *name != "BUILD_SHARED_LIBS")
            .filter_map(|(name, value)| Some((name, as_switch(&value.to_string())?)))
            .collect(),
        BuildSystem::Python | BuildSystem::Script => Vec::new(),
    };
    let mut flags: Vec<UseFlag> = Vec::new();
    for (switch, is_on) in switches {
        let name = flag_name(switch, &component.name);
        // Of two switches that come to one flag, the second keeps the recipe's value.
        if !name.is_empty() && !flags.iter().any(|flag| flag.name == name) {
            // Portage turns this one on when the user asks for tests.
            flags.push(UseFlag { is_on: is_on && name != "test", name, switch });
        }
    }
    flags.sort_by(|a, b| a.name.cmp(&b.name));
    flags
}

impl UseFlag<'_> {
    pub fn description(&self) -> Option<String> {
        (!GLOBAL.contains(&self.name.as_str()))
            .then(|| format!("Build with upstream's {}", self.switch))
    }
}

fn as_switch(value: &str) -> Option<bool> {
    match value.to_ascii_uppercase().as_str() {
        "ON" | "TRUE" | "YES" => Some(true),
        "OFF" | "FALSE" | "NO" => Some(false),
        _ => None,
    }
}

fn flag_name(switch: &str, component: &str) -> String {
    let switch = switch.split(':').next().unwrap_or(switch).to_ascii_lowercase();
    let words = switch.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let is_filler = |word: &&str| VERBS.contains(word) || word.eq_ignore_ascii_case(component);
    match Vec::from_iter(words.skip_while(is_filler)).join("-").as_str() {
        "tests" | "testing" => "test".into(),
        "docs" | "documentation" => "doc".into(),
        "example" | "samples" => "examples".into(),
        "benchmarks" => "benchmark".into(),
        other => other.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_gets_the_flag_that_gentoo_would_give_it() {
        let cases = [
            ("BUILD_CLIENTS_TESTS", "test"),
            ("BUILD_TESTING:BOOL", "test"),
            ("ROCFFT_BUILD_OFFLINE_TUNER", "offline-tuner"),
            ("BUILD_WITH_TENSILE", "tensile"),
            ("serde/derive", "serde-derive"),
        ];
        for (option, flag) in cases {
            assert_eq!(flag_name(option, "rocfft"), flag);
        }
    }
}
