//! What the three kinds of source package have in common: the source and its patches as files,
//! what building takes, file lists as patterns, and a recipe's commands as shell.

pub(crate) mod extras;
pub(crate) mod listing;
pub(crate) mod patches;
pub(crate) mod script;
mod upstream;

use std::collections::BTreeSet;

use rocsmith_recipe::{BuildSystem, Component, DependencyNames, Distro, HipDriver};
use rocsmith_target::TargetList;

pub(crate) use upstream::{Upstream, pack, public_url, python_backend, rust_version};

use crate::job::Job;

/// Whether the build takes its compilers and their flags from the environment, and may compile HIP.
pub(crate) fn needs_compiler_variables(component: &Component) -> bool {
    matches!(component.build.system, BuildSystem::Script | BuildSystem::Python)
        && component.uses_hip()
}

/// Whether it is told of the distro's own compilers, which a script might not find by itself.
pub(crate) fn is_script_for_gcc(component: &Component) -> bool {
    matches!(component.build.system, BuildSystem::Script)
        && component.build.compiler == HipDriver::Gcc
}

/// Which GPUs a distro builds for.
pub(crate) enum Gpus {
    /// Its own list.
    Distros,
    /// Those of its list that are among these.
    Among(TargetList),
    /// These, since there is a package for each.
    Exactly(TargetList),
}

impl Gpus {
    pub fn of(job: &Job) -> Gpus {
        match &job.component().supported_gpus {
            _ if job.model.is_split_by_gpu() => Gpus::Exactly(job.built.gpus.clone()),
            Some(supported) => Gpus::Among(supported.value.clone()),
            None => Gpus::Distros,
        }
    }
}

/// A package from outside the stack that building takes.
pub(crate) struct Need {
    pub name: String,
    /// Otherwise it is a program that the build runs.
    pub is_library: bool,
}

/// Sorted by name. A package that `distro` has no name for is left out, with a warning.
pub(crate) fn needs(job: &Job, distro: Distro) -> Vec<Need> {
    let component = job.component();
    let recipes = job.foundations.iter().map(|model| model.component).chain([component]);
    let mut debian: BTreeSet<&str> =
        recipes.flat_map(|it| &it.build.packages).map(|name| name.as_str()).collect();
    // The locked environment always has it, so a recipe need not ask.
    debian.extend((!debian.is_empty() || !job.requirements.is_empty()).then_some("pkgconf"));
    debian.extend(match component.build.system {
        BuildSystem::Cmake(_) => &["cmake", "ninja-build", "rocm-cmake"][..],
        BuildSystem::Cargo(_) => &["cargo"],
        BuildSystem::Python => &[
            "dh-sequence-python3",
            "pybuild-plugin-pyproject",
            "python3-all",
            "python3-setuptools",
        ],
        // Debian's builders always have it.
        BuildSystem::Script if distro == Distro::Debian => &[],
        BuildSystem::Script => &["build-essential"],
    });
    debian.extend(component.tree.git_tag.as_ref().map(|_| "git"));
    if component.uses_hip() {
        debian.extend(["hipcc", "libamdhip64-dev", "pkg-rocm-tools"]);
    }
    let mut needs = Vec::new();
    for package in debian {
        let names = job.stack.dependency_names.in_distro(distro, package).unwrap_or_else(|| {
            job.warn(format!(
                "{distro:?}'s name for `{package}` is not known, so its source package lacks it; \
                 add `{package} = {{ {} = \"NAME\" }}` to {}",
                distro.name(),
                DependencyNames::FILE
            ));
            Vec::new()
        });
        let is_library = package.ends_with("-dev");
        needs.extend(names.into_iter().map(|name| Need { name, is_library }));
    }
    needs.sort_by(|a, b| a.name.cmp(&b.name));
    needs.dedup_by(|a, b| a.name == b.name);
    needs
}

/// For the distros whose tools know only crates from the registry.
pub(crate) fn warn_of_git_crates(job: &Job, distro: Distro) {
    for it in job.crates.all.iter().filter(|it| it.sha256.is_none()) {
        job.warn(format!(
            "the crate `{}` comes from git, which the {distro:?} recipe does not provide for; \
             add it there by hand",
            it.name
        ));
    }
}
