//! The compiler's drivers, in a form that CMake, Ninja and make can call.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_recipe::HipDriver;
use rocsmith_store::{tree, write_atomically};
use rocsmith_toolchain::{Forward, Route, is_batch_file};

use super::cross;
use crate::site::Site;

/// In the build's own folder.
const FOLDER: &str = "drivers";

/// Paths are as the build sees them.
#[derive(Default)]
pub(crate) struct Drivers {
    pub(crate) c: PathBuf,
    pub(crate) cxx: PathBuf,
    pub(crate) hip: PathBuf,
    /// For `CMAKE_MODULE_PATH`, if CMake lacks something for this compiler.
    pub(crate) cmake_modules: Option<PathBuf>,
}

impl Drivers {
    pub(crate) fn provide(site: &mut Site<'_>) -> Result<Drivers> {
        let (compiler, kind) = (site.compiler.clone(), site.task.component.build.compiler);
        if site.cross.is_some() {
            return Ok(Drivers::of_cross_build(&compiler.rocm, kind));
        }
        tree::remove(&site.work.join(FOLDER))?;
        let mut folder = Folder { site, inside: None };
        // Left to itself, hipcc would take every C++ file for HIP, and build it for a GPU of its own.
        let as_clang = |args: &[&str]| Forward {
            driver: compiler.clang.clone(),
            args: args.iter().map(|arg| arg.to_string()).collect(),
            env: vec![("HIP_COMPILE_CXX_AS_HIP".into(), "0".into())],
        };
        let hip = match compiler.is_hipcc() || is_batch_file(&compiler.clang) {
            true => folder.forward("clang++", &as_clang(&[]))?,
            false => compiler.clang.clone(),
        };
        let c = match (kind, compiler.c_driver(folder.site.sandbox())) {
            (HipDriver::Gcc, _) => "gcc".into(),
            (_, Some(driver)) if !is_batch_file(&driver) => driver,
            _ => folder.forward("clang", &as_clang(&["--driver-mode=gcc"]))?,
        };
        let cxx = match (kind, compiler.hipcc(folder.site.sandbox())) {
            (HipDriver::Clang, _) => hip.clone(),
            (HipDriver::Gcc, _) => "g++".into(),
            (HipDriver::Hipcc, Some(driver)) if Route::to(&driver) == Route::Batch => {
                folder.forward("hipcc", &Forward { driver, args: Vec::new(), env: Vec::new() })?
            }
            (HipDriver::Hipcc, Some(driver)) => driver,
            (HipDriver::Hipcc, None) => {
                let (name, sdk) = (&folder.site.task.component.name, compiler.rocm.display());
                return Err(Error::failed(format!("`{name}` asks for hipcc, and {sdk} has none"))
                    .help(
                        "take `compiler` out of its recipe, or name another SDK with `--compiler`",
                    ));
            }
        };
        let cmake_modules = compiler.is_mingw().then(|| folder.mingw_modules()).transpose()?;
        Ok(Drivers { c, cxx, hip, cmake_modules })
    }

    fn of_cross_build(sdk: &Path, kind: HipDriver) -> Drivers {
        let own = |name| sdk.join("bin").join(name);
        let [c, cxx] = match kind {
            HipDriver::Clang => ["clang", "clang++"].map(own),
            HipDriver::Hipcc => ["clang", "hipcc"].map(own),
            HipDriver::Gcc => ["gcc", "g++"].map(|name| cross::tool(name).into()),
        };
        Drivers { c, cxx, hip: own("clang++"), cmake_modules: None }
    }
}

/// It is made and mounted only if something goes into it.
struct Folder<'s, 'a> {
    site: &'s mut Site<'a>,
    inside: Option<PathBuf>,
}

impl Folder<'_, '_> {
    /// The place of `name`, as rocsmith and as the build see it.
    fn entry(&mut self, name: &str) -> Result<[PathBuf; 2]> {
        let outside = self.site.work.join(FOLDER);
        fs_err::create_dir_all(&outside)?;
        let inside = self.inside.get_or_insert_with(|| self.site.mount_read_only(FOLDER, &outside));
        Ok([outside.join(name), inside.join(name)])
    }

    fn forward(&mut self, name: &str, forward: &Forward) -> Result<PathBuf> {
        let [outside, inside] = self.entry(&format!("{name}{}", std::env::consts::EXE_SUFFIX))?;
        tree::symlink(&self.site.launcher.program, &outside)?;
        forward.describe(&outside).map(|()| inside)
    }

    /// CMake includes this file for HIP with MinGW, and has none.
    fn mingw_modules(&mut self) -> Result<PathBuf> {
        let [outside, inside] = self.entry("modules")?;
        write_atomically(&outside.join("Platform/Windows-GNU-HIP-ABI.cmake"), "").map(|()| inside)
    }
}
