//! What identifies the host as a build environment. It errs toward rebuilding.

use std::path::Path;

use rocsmith_store::{Inputs, Key};
use rocsmith_toolchain::{Compiler, Process, find_program};

const PROGRAMS: [&str; 8] =
    ["cmake", "ninja", "cc", "ld", "hipcc", "strip", "dpkg-deb", "rpmbuild"];

/// Any change to the distro's packages touches one of these.
const PACKAGE_DATABASES: [&str; 5] = [
    "/var/lib/dpkg/status",
    "/usr/lib/sysimage/rpm/rpmdb.sqlite",
    "/var/lib/rpm/rpmdb.sqlite",
    "/var/cache/edb/counter",
    "/var/lib/pacman/local",
];

const VARIABLE_STARTS: [&str; 8] =
    ["HIP", "ROCM_", "HCC_", "CMAKE_", "PKG_CONFIG", "CARGO_PROFILE", "CARGO_BUILD", "DEVICE_LIB"];
const VARIABLE_ENDS: [&str; 3] = ["FLAGS", "INCLUDE_PATH", "CPATH"];

pub(crate) fn of_host(compiler: &Compiler) -> Key {
    let mut inputs = Inputs::default();
    inputs.add("compiler", &compiler.banner).add("HIP", &compiler.hip_version);
    let programs = PROGRAMS.iter().filter_map(|name| find_program(name));
    for file in programs.chain(PACKAGE_DATABASES.map(Into::into)).chain([compiler.clang.clone()]) {
        inputs.add(file.display().to_string(), stamp(&file));
    }
    // rustup's `rustc` is one file for every toolchain.
    inputs.add("rustc", Process::new("rustc").arg("--version").read().unwrap_or_default());
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy();
        let steers_builds = VARIABLE_STARTS.iter().any(|start| name.starts_with(start))
            || VARIABLE_ENDS.iter().any(|end| name.ends_with(end))
            || name == "LIBRARY_PATH";
        // make's own flags name a job server that differs in every run.
        if steers_builds && !name.ends_with("MAKEFLAGS") {
            inputs.add(name, value.display());
        }
    }
    inputs.key()
}

fn stamp(file: &Path) -> String {
    format!("{:?}", file.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok())))
}
