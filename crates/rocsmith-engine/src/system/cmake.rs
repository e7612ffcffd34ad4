//! CMake with Ninja, for both its HIP language and `hip::device`.

use rocsmith_diagnostic::Result;
use rocsmith_recipe::{CmakeBuild, HipDriver, Layout};
use rocsmith_store::tree;
use rocsmith_toolchain::{Process, Step};

use crate::site::Site;

/// A recipe's own options come later on the command line, and so win.
const DEFAULTS: [&str; 6] = [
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
const GPU_VARIABLES: [&str; 3] = ["GPU_TARGETS", "AMDGPU_TARGETS", "CMAKE_HIP_ARCHITECTURES"];

pub(crate) fn build(site: &Site<'_>, recipe: &CmakeBuild) -> Result<()> {
    let [first, others @ ..] = Layout::ALL;
    tree::empty(&site.objects.outside)?;
    site.step("configure", |step| step.run(&site.command(configure(site, recipe, first, &[]))))?;
    site.step("compile", |step| compile(site, step))?;
    site.step("install", |step| {
        install(site, step, first)?;
        // CMake writes the library folder into the config files that it installs, so each layout
        // is configured in turn. Only code that names that folder is compiled again.
        for layout in others {
            let cache = fs_err::read(site.objects.outside.join("CMakeCache.txt"))?;
            let stale = variables_naming(&String::from_utf8_lossy(&cache), &first.libdir());
            step.run(&site.command(configure(site, recipe, layout, &stale)))?;
            compile(site, step)?;
            install(site, step, layout)?;
        }
        Ok(())
    })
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
        .args(DEFAULTS)
        .joined_arg("-DCMAKE_INSTALL_PREFIX=", Layout::PREFIX)
        .joined_arg("-DCMAKE_INSTALL_LIBDIR:PATH=", layout.libdir())
        .joined_arg("-DCMAKE_C_COMPILER=", site.compiler.c_driver())
        .joined_arg("-DCMAKE_CXX_COMPILER=", cxx)
        .joined_arg("-DCMAKE_HIP_COMPILER=", &site.compiler.clang)
        .joined_arg("-DROCM_PATH=", &site.compiler.rocm)
        .joined_arg("-Dhip_ROOT=", &site.compiler.rocm)
        .args(GPU_VARIABLES.map(|name| format!("-D{name}={}", site.task.gpus.join(";"))))
        .args(recipe.options.iter().map(|(name, value)| format!("-D{name}={value}")))
}

fn compile(site: &Site<'_>, step: &Step<'_>) -> Result<()> {
    let build = Process::new("cmake").arg("--build").arg(&site.objects.inside);
    step.run(&site.command(build.arg("--parallel").arg(site.jobs())))
}

fn install(site: &Site<'_>, step: &Step<'_>, layout: Layout) -> Result<()> {
    let install = Process::new("cmake").arg("--install").arg(&site.objects.inside);
    step.run(&site.command(install.env("DESTDIR", site.installed.inside.join(layout.name()))))
}

/// The cached variables that a project may have derived from the library folder.
fn variables_naming(cache: &str, libdir: &str) -> Vec<String> {
    let name = |line: &str| {
        let (name, value) = line.split_once('=').filter(|_| !line.starts_with(['#', '/']))?;
        let name = name.split(':').next()?;
        // Forgetting a compiler would make CMake start afresh.
        let is_tool = name.starts_with("CMAKE_") && !name.starts_with("CMAKE_INSTALL_");
        (value.contains(libdir) && !is_tool).then(|| name.into())
    };
    cache.lines().filter_map(name).collect()
}
