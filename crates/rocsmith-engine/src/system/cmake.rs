//! CMake with Ninja, for both its HIP language and `hip::device`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rocsmith_diagnostic::Result;
use rocsmith_os::path::forward_slashes;
use rocsmith_recipe::{CmakeBuild, Layout};
use rocsmith_store::{Inputs, Key, sha256_file, tree, write_atomically};
use rocsmith_toolchain::{Process, Step, is_trimmed_by_cmake};

use super::{cmake_clashes, cmake_probes, flags, ninja};
use crate::site::Site;
use crate::{dependencies, downloads};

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

/// In the build folder.
const TRACE: &str = "rocsmith-trace.json";

/// Configures and compiles for the first layout. Returns the answers to CMake's probes.
pub(crate) fn build(site: &Site<'_>, recipe: &CmakeBuild) -> Result<String> {
    let objects = &site.objects.outside;
    let answers = site.step("configure", |step| {
        let (file, key_line) = (site.work.join(KEPT_ANSWERS), format!("# {}\n", probes_key(site)?));
        let kept = std::fs::read_to_string(&file).unwrap_or_default();
        tree::remove(&file)?;
        let run = || configure_watching_downloads(site, step, recipe);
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
    site.step("compile", |step| compile(site, step, recipe, &site.recorded_costs()))?;
    Ok(answers)
}

/// CMake writes the library folder into the config files that it installs, so each further layout
/// is configured in turn. Only code that names that folder is compiled again.
pub(crate) fn install(site: &Site<'_>, recipe: &CmakeBuild, answers: &str) -> Result<()> {
    let (objects, first) = (&site.objects.outside, site.task.layouts[0]);
    site.layout_step("install", |step| {
        if site.layout != first {
            let stale = match site.starts_afresh() {
                true => cmake_probes::restore(objects, answers).map(|()| Vec::new())?,
                false => naming_folder(&cmake_probes::read_cache(objects)?, &first.libdir()),
            };
            step.run(&site.command(configure(site, recipe, &stale)))?;
            compile(site, step, recipe, &BTreeMap::new())?;
        }
        let mut traces = Vec::new();
        let all = recipe.install_components.is_empty().then_some("");
        for part in recipe.install_components.iter().map(String::as_str).chain(all) {
            // What `cmake --install` does, which cannot be traced.
            let install = traced(site, Process::new("cmake"))
                .joined_arg("-DCMAKE_INSTALL_COMPONENT=", part)
                .arg("-P")
                .arg(site.objects.inside.join("cmake_install.cmake"));
            step.run(&site.command(install.env("DESTDIR", site.destination().inside)))?;
            traces.push(take_trace(site)?);
        }
        refuse_clashes(site, &traces)
    })
}

fn traced(site: &Site<'_>, cmake: Process) -> Process {
    let cmake = cmake.args(["--trace-expand", "--trace-format=json-v1"]);
    cmake.joined_arg("--trace-redirect=", site.objects.inside.join(TRACE))
}

/// Empty if the last command was not traced.
fn take_trace(site: &Site<'_>) -> Result<String> {
    let file = site.objects.outside.join(TRACE);
    let trace = std::fs::read(&file).unwrap_or_default();
    tree::remove(&file).map(|()| String::from_utf8_lossy(&trace).into())
}

fn refuse_clashes(site: &Site<'_>, traces: &[String]) -> Result<()> {
    let hash = |inside: &Path| {
        let file = site.outside_path(inside);
        let is_plain = file.symlink_metadata().is_ok_and(|it| it.is_file());
        (is_plain && file.starts_with(site.work)).then(|| sha256_file(&file).ok())?
    };
    cmake_clashes::refuse(traces, hash, |path| crate::install::decides(site, path))
}

/// CMake goes on after a download that failed, and often fails later for a reason that hides it.
fn configure_watching_downloads(
    site: &Site<'_>,
    step: &Step<'_>,
    recipe: &CmakeBuild,
) -> Result<()> {
    let mut cmake = configure(site, recipe, &[]);
    let suspects = downloads::suspects(&site.source.outside)?;
    if !suspects.is_empty() {
        cmake = traced(site, cmake);
    }
    for file in suspects {
        cmake = cmake.joined_arg("--trace-source=", site.source.inside.join(file));
    }
    let result = step.run(&site.command(cmake));
    let trace = take_trace(site)?;
    let cache = cmake_probes::read_cache(&site.objects.outside).unwrap_or_default();
    let is_served = |name: &str| {
        let variable = format!("FETCHCONTENT_SOURCE_DIR_{}", name.to_uppercase());
        cmake_probes::variables(&cache).any(|it| it.name == variable && !it.value.is_empty())
    };
    downloads::judge(result, &trace, is_served)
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

fn configure(site: &Site<'_>, recipe: &CmakeBuild, forget: &[String]) -> Process {
    let (drivers, layout, options) = (&site.drivers, site.layout, &site.task.options);
    let paths = [
        ("CMAKE_C_COMPILER", &drivers.c),
        ("CMAKE_CXX_COMPILER", &drivers.cxx),
        ("CMAKE_HIP_COMPILER", &drivers.hip),
        // CMake would ask clang, and an old one answers /usr/local.
        ("CMAKE_HIP_COMPILER_ROCM_ROOT", &site.compiler.rocm),
        ("ROCM_PATH", &site.compiler.rocm),
        ("hip_ROOT", &site.compiler.rocm),
        ("CMAKE_C_COMPILER_LAUNCHER", &site.launcher.program),
        ("CMAKE_CXX_COMPILER_LAUNCHER", &site.launcher.program),
        ("CMAKE_HIP_COMPILER_LAUNCHER", &site.launcher.program),
    ];
    let modules = drivers.cmake_modules.iter().map(|folder| ("CMAKE_MODULE_PATH", folder));
    // CMake copies these into files of its own language, where a backslash is an escape.
    let define = |(name, path)| format!("-D{name}={}", forward_slashes(path));
    let is_debug = !site.task.component.build.profile.is_optimised();
    let project = site.source.inside.iter().chain(recipe.dir.iter().flatten());
    Process::new("cmake")
        .args(["-G", "Ninja", "--no-warn-unused-cli"])
        .joined_arg("-S", PathBuf::from_iter(project))
        .joined_arg("-B", &site.objects.inside)
        .args(forget.iter().map(|name| format!("-U{name}")))
        .args(CMAKE_DEFAULTS)
        .args(site.cross.iter().map(|it| format!("--toolchain={}", it.cmake_toolchain().display())))
        .args(is_debug.then_some("-DCMAKE_BUILD_TYPE=Debug"))
        .joined_arg("-DCMAKE_INSTALL_PREFIX=", layout.prefix())
        .joined_arg("-DCMAKE_INSTALL_LIBDIR:PATH=", layout.libdir())
        .args(paths.into_iter().chain(modules).map(define))
        .args(CMAKE_GPU_VARIABLES.map(|name| format!("-D{name}={}", site.task.gpus.join(";"))))
        // The dynamic linker does not search /opt.
        .args(
            matches!(layout, Layout::Opt(_))
                .then(|| format!("-DCMAKE_INSTALL_RPATH=$ORIGIN/../lib;{}/lib", layout.prefix())),
        )
        .args(options.iter().map(|(name, value)| match site.expand(value) {
            value if is_trimmed_by_cmake(&value) => format!("-D{name}='{value}'"),
            value => format!("-D{name}={value}"),
        }))
        .args(flags::definitions(site, options))
}

fn compile(
    site: &Site<'_>,
    step: &Step<'_>,
    recipe: &CmakeBuild,
    costs: &BTreeMap<String, Duration>,
) -> Result<()> {
    let commands =
        std::fs::read(site.objects.outside.join("compile_commands.json")).unwrap_or_default();
    site.launcher.service.set_leading_includes(rocsmith_cc::plan_precompiles(&commands, |path| {
        site.outside_path(path)
    }));
    ninja::run(site, step, &recipe.targets, costs)
}
