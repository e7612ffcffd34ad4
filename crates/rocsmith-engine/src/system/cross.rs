//! What the build systems need to be told when they build on Linux for Windows.
//! Making the SDK is the job of `rocsmith-environment`.

use std::ffi::OsString;

use rocsmith_diagnostic::{Error, Result};
use rocsmith_environment::CrossTools;
use rocsmith_recipe::{Build, Placeholder, Template};

use crate::site::Site;

/// The toolchain file lets CMake find libraries and headers only below these folders.
pub(crate) const ROOTS_VARIABLE: &str = "WINDOWS_ROOTS";

pub(crate) fn tool(name: &str) -> String {
    format!("{}-{name}", CrossTools::TRIPLE)
}

pub(crate) fn variables(site: &Site<'_>) -> Vec<(&'static str, OsString)> {
    let (sdk, own) = (&site.compiler.rocm, [&site.source.inside, &site.objects.inside]);
    vec![
        ("ROCM_PATH", sdk.into()),
        ("HIP_PATH", sdk.into()),
        ("CMAKE_PREFIX_PATH", sdk.into()),
        (ROOTS_VARIABLE, std::env::join_paths(own).unwrap_or_default()),
        // In place of Linux's own libraries.
        ("PKG_CONFIG_LIBDIR", sdk.join("lib/pkgconfig").into()),
    ]
}

/// Whether a command runs a program that this build makes.
pub(super) fn runs_own_program(build: &Build) -> bool {
    let commands = build.commands.iter().chain(&build.install_commands);
    commands.filter_map(|command| command.first()).any(is_artifact)
}

fn is_artifact(program: &Template) -> bool {
    program.leading() == Some(Placeholder::Artifacts)
}

/// The first word of a command. Cargo builds a program of its own for this machine too.
pub(crate) fn runnable(site: &Site<'_>, program: &Template) -> Result<String> {
    let (path, component) = (site.expand(program), site.task.component);
    if site.cross.is_none() || !is_artifact(program) {
        return Ok(path);
    }
    if component.build.is_cargo() {
        return Ok(path.replacen(&format!("/{}/", CrossTools::RUST_TARGET), "/", 1));
    }
    match site.outside_path(format!("{path}.exe").as_ref()).exists() {
        false => Ok(path),
        true => {
            Err(Error::failed(format!("`{program}` was built for Windows, and cannot run here"))
                .prefixed(&component.name)
                .help("make it a component of its own, and put that into `build-depends`"))
        }
    }
}
