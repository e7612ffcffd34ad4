//! CMake with Ninja, for both its HIP language and `hip::device`.

use std::collections::BTreeMap;
use std::time::Duration;

use rocsmith_diagnostic::Result;
use rocsmith_recipe::{CmakeBuild, HipDriver, Layout};
use rocsmith_store::{Inputs, Key, tree, write_atomically};
use rocsmith_toolchain::{Process, Step};

use super::{cmake_probes, flags, ninja};
use crate::dependencies;
use crate::site::Site;

/// A recipe's own options come later on the command line, and so win.
pub const CMAKE_DEFAULTS: [&str; 9] = [
    "-DCMAKE_INSTALL_SYSCONFDIR=/etc",
    "-DCMAKE_INSTALL_LOCALSTATEDIR=/var",
    "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
    "-DCMAKE_BUILD_TYPE=Release",
    // CMake 4 refuses projects that ask for a version older than this.
    "-DCMAKE_POLICY_VERSION_MINIMUM=3.5",
    "-DCMAKE_CXX_SCAN_FOR_MODULES=OFF",
    "-DFETCHCONTENT_FULLY_DISCONNECTED=ON",
    // rocm-cmake would add links and wrapper headers for the layout of ROCm 4.
    "-DROCM_SYMLINK_LIBS=OFF",
    "-DBUILD_FILE_REORG_BACKWARD_COMPATIBILITY=OFF",
];

/// Which one a project reads depends on its age, and on how it compiles HIP.
pub const CMAKE_GPU_VARIABLES: [&str; 3] =
    ["GPU_TARGETS", "AMDGPU_TARGETS", "CMAKE_HIP_ARCHITECTURES"];

/// Beside the build folder: the answers to CMake's probes, and the key that they are good for.
const KEPT_ANSWERS: &str = "answers.txt";

pub(crate) fn build(site: &Site<'_>, recipe: &CmakeBuild) -> Result<()> {
    let [first, others @ ..] = &site.task.layouts[..] else { return Ok(()) };
    let objects = &site.objects.outside;
    let answers = site.step("configure", |step| {
        let (file, key_line) = (site.work.join(KEPT_ANSWERS), format!("# {}\n", probes_key(site)?));
        let kept = std::fs::read_to_string(&file).unwrap_or_default();
        tree::remove(&file)?;
        let run = || step.run(&site.command(configure(site, recipe, *first, &[])));
        let restored = kept
            .strip_prefix(&key_line)
            .filter(|answers| cmake_probes::restore(objects, answers).and_then(|()| run()).is_ok());
        if restored.is_none() {
            tree::empty(objects)?;
            run()?;
        }
        let answers = cmake_probes::answers(objects, restored.unwrap_or_default())?;
        write_atomically(&file, key_line.clone() + &answers).map(|()| answers)
    })?;
    site.step("compile", |step| compile(site, step, &site.recorded_costs()))?;
    site.step("install", |step| {
        install(site, step, *first)?;
        // CMake writes the library folder into the config files that it installs, so each layout
        // is configured in turn. Only code that names that folder is compiled again.
        for &layout in others {
            let stale = match layout.prefix() == first.prefix() {
                true => naming_folder(&cmake_probes::read_cache(objects)?, &first.libdir()),
                // Anything may have been derived from the prefix.
                false => cmake_probes::restore(objects, &answers).map(|()| Vec::new())?,
            };
            step.run(&site.command(configure(site, recipe, layout, &stale)))?;
            compile(site, step, &BTreeMap::new())?;
            install(site, step, layout)?;
        }
        Ok(())
    })
}

/// A probe may have included a header of a dependency.
fn probes_key(site: &Site<'_>) -> Result<Key> {
    let mut inputs = Inputs::default();
    inputs.add("configuration", site.configuration);
    let headers = site.work.join(dependencies::FOLDER).join("usr/include");
    for (path, metadata) in tree::list(&headers).unwrap_or_default() {
        inputs.add(path.to_string_lossy(), tree::describe(&headers.join(&path), &metadata)?);
    }
    Ok(inputs.key())
}

/// The variables whose value names `folder`, but not the tools: without one, CMake starts afresh.
fn naming_folder(cache: &str, folder: &str) -> Vec<String> {
    let is_tool = |name: &str| name.starts_with("CMAKE_") && !name.starts_with("CMAKE_INSTALL_");
    let variables = cmake_probes::variables(cache);
    let stale =
        variables.filter(|variable| variable.value.contains(folder) && !is_tool(variable.name));
    stale.map(|variable| variable.name.into()).collect()
}

fn configure(site: &Site<'_>, recipe: &CmakeBuild, layout: Layout, forget: &[String]) -> Process {
    let cxx = match recipe.driver {
        HipDriver::Clang => site.compiler.clang.clone(),
        HipDriver::Hipcc => site.compiler.rocm.join("bin/hipcc"),
    };
    Process::new("cmake")
        .args(["-G", "Ninja", "--no-warn-unused-cli"])
        .joined_arg("-S", &site.source.inside)
        .joined_arg("-B", &site.objects.inside)
        .args(forget.iter().map(|name| format!("-U{name}")))
        .args(CMAKE_DEFAULTS)
        .joined_arg("-DCMAKE_INSTALL_PREFIX=", layout.prefix())
        .joined_arg("-DCMAKE_INSTALL_LIBDIR:PATH=", layout.libdir())
        .joined_arg("-DCMAKE_C_COMPILER=", site.compiler.c_driver())
        .joined_arg("-DCMAKE_CXX_COMPILER=", cxx)
        .joined_arg("-DCMAKE_HIP_COMPILER=", &site.compiler.clang)
        .joined_arg("-DROCM_PATH=", &site.compiler.rocm)
        .joined_arg("-Dhip_ROOT=", &site.compiler.rocm)
        .args(["C", "CXX", "HIP"].map(|language| {
            format!("-DCMAKE_{language}_COMPILER_LAUNCHER={}", site.launcher.program.display())
        }))
        .args(CMAKE_GPU_VARIABLES.map(|name| format!("-D{name}={}", site.task.gpus.join(";"))))
        // The dynamic linker does not search /opt.
        .args(
            matches!(layout, Layout::Opt(_))
                .then(|| format!("-DCMAKE_INSTALL_RPATH=$ORIGIN/../lib;{}/lib", layout.prefix())),
        )
        .args(recipe.options.iter().map(|(name, value)| format!("-D{name}={value}")))
        .args(flags::definitions(site, recipe))
}

fn compile(site: &Site<'_>, step: &Step<'_>, costs: &BTreeMap<String, Duration>) -> Result<()> {
    let commands =
        std::fs::read(site.objects.outside.join("compile_commands.json")).unwrap_or_default();
    site.launcher.service.set_leading_includes(rocsmith_cc::plan_precompiles(&commands, |path| {
        site.outside_path(path)
    }));
    ninja::run(site, step, costs)
}

fn install(site: &Site<'_>, step: &Step<'_>, layout: Layout) -> Result<()> {
    let install = Process::new("cmake").arg("--install").arg(&site.objects.inside);
    step.run(&site.command(install.env("DESTDIR", site.installed.inside.join(layout.name()))))
}
