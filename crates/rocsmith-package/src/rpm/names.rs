//! Fedora's spelling of names and versions.

use rocsmith_recipe::Component;

use crate::job::spell_version;
use crate::model::{Model, Package, Role};

pub(super) const HIP_DEVELOPMENT: &str = "rocm-hip-devel";

/// What follows the component's name in that of a subpackage.
pub(super) fn suffix(role: Role) -> Option<&'static str> {
    match role {
        Role::Runtime => None,
        Role::Tools => Some("tools"),
        Role::Development => Some("devel"),
    }
}

pub(super) fn package(model: &Model, package: &Package) -> String {
    match suffix(package.role) {
        Some(suffix) => format!("{}-{suffix}", model.name()),
        None => model.name(),
    }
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
    spell_version(&component.version, '~')
}
