//! CMake with Ninja, for both its HIP language and `hip::device`.

use std::collections::BTreeMap;
use std::time::Duration;

use rocsmith_diagnostic::{Error, Result};
use rocsmith_recipe::{CmakeBuild, HipDriver, Layout};
use rocsmith_store::{tree, write_atomically};
use rocsmith_toolchain::{Process, Step};

use super::ninja;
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

const CACHE: &str = "CMakeCache.txt";
/// Beside the build folder: CMake's cache as first configured, and the key that it is good for.
const KEPT_CACHE: &str = "configured.txt";

pub(crate) fn build(site: &Site<'_>, recipe: &CmakeBuild) -> Result<()> {
    let [first, others @ ..] = Layout::ALL;
    let read_cache = || {
        Ok::<_, Error>(
            String::from_utf8_lossy(&fs_err::read(site.objects.outside.join(CACHE))?).into_owned(),
        )
    };
    let key_line = format!("# {}\n", site.configuration);
    site.step("configure", |step| {
        let kept = std::fs::read_to_string(site.work.join(KEPT_CACHE)).unwrap_or_default();
        tree::remove(&site.work.join(KEPT_CACHE))?;
        let is_reused = kept.strip_prefix(&key_line).is_some_and(|cache| {
            // What a project derived from the GPU list must be derived again.
            let stale = variables_where(cache, |_, value| {
                value.contains("gfx") || value.contains("amdgcn")
            });
            let reconfigure = || step.run(&site.command(configure(site, recipe, first, &stale)));
            keep_only_probes(site, cache).and_then(|()| reconfigure()).is_ok()
        });
        if !is_reused {
            tree::empty(&site.objects.outside)?;
            step.run(&site.command(configure(site, recipe, first, &[])))?;
        }
        write_atomically(&site.work.join(KEPT_CACHE), key_line.clone() + &read_cache()?)
    })?;
    site.step("compile", |step| compile(site, step, &site.recorded_costs()))?;
    site.step("install", |step| {
        install(site, step, first)?;
        // CMake writes the library folder into the config files that it installs, so each layout
        // is configured in turn. Only code that names that folder is compiled again.
        for layout in others {
            // Forgetting a compiler would make CMake start afresh.
            let is_tool =
                |name: &str| name.starts_with("CMAKE_") && !name.starts_with("CMAKE_INSTALL_");
            let stale = variables_where(&read_cache()?, |name, value| {
                value.contains(&first.libdir()) && !is_tool(name)
            });
            step.run(&site.command(configure(site, recipe, layout, &stale)))?;
            compile(site, step, &BTreeMap::new())?;
            install(site, step, layout)?;
        }
        Ok(())
    })
}

/// Leaves the build folder with the answers to CMake's probes, which no launcher can cache, and
/// nothing that was built. The launcher brings back the objects that still hold. Ninja would keep
/// stale ones: it sees neither a header that shadows another nor the files of a dropped GPU.
fn keep_only_probes(site: &Site<'_>, cache: &str) -> Result<()> {
    let (objects, own) = (&site.objects.outside, site.objects.outside.join("CMakeFiles"));
    for entry in fs_err::read_dir(objects)?.chain(fs_err::read_dir(&own)?) {
        let path = entry?.path();
        let describes_compilers =
            path.parent() == Some(&own) && path.join("CMakeSystem.cmake").exists();
        if path != own && !describes_compilers {
            tree::remove(&path)?;
        }
    }
    Ok(fs_err::write(objects.join(CACHE), cache)?)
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
        .joined_arg("-DCMAKE_INSTALL_PREFIX=", Layout::PREFIX)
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
        .args(recipe.options.iter().map(|(name, value)| format!("-D{name}={value}")))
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

/// The names of the variables in CMake's cache that `is_wanted` picks by name and value.
fn variables_where(cache: &str, is_wanted: impl Fn(&str, &str) -> bool) -> Vec<String> {
    let name = |line: &str| {
        let (name, value) = line.split_once('=').filter(|_| !line.starts_with(['#', '/']))?;
        name.split(':').next().filter(|name| is_wanted(name, value)).map(String::from)
    };
    cache.lines().filter_map(name).collect()
}
