//! Fedora's spelling of names and versions.

use rocsmith_recipe::{Component, Distro, Role};

use crate::model::{Model, Package, Part, plain_name};

pub(super) const HIP_DEVELOPMENT: &str = "rocm-hip-devel";

/// That of the source package. It is the runtime's too, except for Python.
pub(super) fn main(model: &Model) -> String {
    let is_named = model.component.overrides(Distro::Fedora).value(None, "Name").is_some();
    match model.wheel.is_some() && !is_named {
        true => model.with_release(format!("python-{}", model.module_name())),
        false => runtime(model),
    }
}

pub(super) fn runtime(model: &Model) -> String {
    of_role(model, Role::Runtime)
}

pub(super) fn package(model: &Model, package: &Package) -> String {
    match package.part {
        Part::Files(role) => of_role(model, role),
        Part::GpuData(gpus) => format!("{}-{}", runtime(model), plain_name(gpus)),
        Part::AllGpuData => format!("{}-all-gpus", runtime(model)),
        Part::Symbols(role) => format!("{}-debuginfo", of_role(model, role)),
    }
}

/// What the data of any GPU provides.
pub(super) fn any_gpu_data(model: &Model) -> String {
    format!("{}-gpu-data", runtime(model))
}

fn of_role(model: &Model, role: Role) -> String {
    let overrides = model.component.overrides(Distro::Fedora);
    let usual = || match model.wheel {
        Some(_) => format!("python3-{}", model.module_name()),
        None => model.name(),
    };
    let stem = overrides.value(None, "Name").map_or_else(usual, String::from);
    let suffix = match role {
        Role::Runtime => "",
        Role::Tools => "-tools",
        Role::Development => "-devel",
        Role::Tests => "-test",
    };
    model.with_release(overrides.value(Some(role), "Name").map_or(stem + suffix, String::from))
}

/// The name for a dependency, which a package for another CPU must not satisfy.
pub(super) fn capability(model: &Model, needed: &Package, from_any_cpu: bool) -> String {
    let isa = if from_any_cpu || model.suits_any_cpu(needed) { "" } else { "%{?_isa}" };
    package(model, needed) + isa
}

/// By its SONAME, since each distro has its own name for the package.
pub(super) fn hip_runtime(major: &str) -> String {
    format!("libamdhip64.so.{major}()(64bit)")
}

pub(super) fn version(component: &Component) -> String {
    crate::version::upstream(&component.version, Distro::Fedora)
}
