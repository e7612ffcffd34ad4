//! What building for Windows on Linux takes beyond Debian's packages: a HIP SDK for MinGW, and
//! Rust's standard library. The scripts in `data/windows` make both from the environment's own.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_recipe::{MINGW_PACKAGE, RUST_SOURCE_PACKAGE};
use rocsmith_store::{Area, Inputs, Key, tree, write_atomically};
use rocsmith_toolchain::{Access, Compiler, Process, Sandbox};

use crate::Environment;

/// A folder that a script completes.
struct Part {
    name: &'static str,
    label: &'static str,
    /// All that it is made from, beyond the base root.
    packages: &'static [&'static str],
    /// The script comes first.
    files: &'static [(&'static str, &'static str)],
}

macro_rules! file_in {
    ($folder:literal, $name:literal) => {
        (concat!($folder, $name), include_str!(concat!("../data/windows/", $name)))
    };
}

const HIP: Part = Part {
    name: "windows",
    label: "make a HIP SDK for Windows",
    packages: &[MINGW_PACKAGE],
    files: &[
        file_in!("", "make-hip.sh"),
        file_in!("", "clang.cfg"),
        file_in!("", "toolchain.cmake"),
        file_in!("modules/Platform/", "Windows-GNU-HIP-ABI.cmake"),
        file_in!("lib/cmake/hip/", "hip-config.cmake"),
        file_in!("lib/cmake/hip/", "hip-config-version.cmake"),
        file_in!("lib/cmake/hip-lang/", "hip-lang-config.cmake"),
    ],
};

const RUST: Part = Part {
    name: "windows-rust",
    label: "build Rust's standard library for Windows",
    packages: &["cargo", MINGW_PACKAGE, RUST_SOURCE_PACKAGE],
    files: &[file_in!("", "make-rust.sh"), file_in!("", "rustc")],
};

/// Paths are as the build sees them.
pub struct CrossTools {
    /// Its `rocm` is the SDK.
    pub compiler: Compiler,
    /// For `RUSTC_WRAPPER`, if Rust was asked for.
    pub rustc_wrapper: Option<PathBuf>,
}

impl CrossTools {
    pub const TRIPLE: &str = "x86_64-w64-mingw32";
    pub const RUST_TARGET: &str = "x86_64-pc-windows-gnu";

    /// Identifies how they are made.
    pub fn method() -> Key {
        let texts = HIP.files.iter().chain(RUST.files).map(|(_, text)| text);
        Inputs::default().add_each("file", texts).key()
    }

    pub fn cmake_toolchain(&self) -> PathBuf {
        self.compiler.rocm.join("toolchain.cmake")
    }
}

impl Environment<'_> {
    /// Adds them to `sandbox`, whose root must have the packages that they are made from.
    pub fn add_cross_tools(&self, sandbox: &mut Sandbox, with_rust: bool) -> Result<CrossTools> {
        let native = self.compiler()?;
        let gcc = format!("{}-g++", CrossTools::TRIPLE);
        sandbox.wrap(Process::new(&gcc).arg("--version")).read().map_err(|_| {
            Error::failed(format!("building for Windows takes MinGW, and there is no `{gcc}`"))
                .help(format!("install what Debian calls {MINGW_PACKAGE}, or leave out `--env`"))
        })?;
        let c_driver =
            native.c_driver(sandbox).filter(|_| !native.is_hipcc()).ok_or_else(|| {
                Error::bad_input(format!("{} cannot build for Windows", native.clang.display()))
                    .help("name a clang++ that has a clang beside it with `--compiler`")
            })?;
        let version = OsStr::new(&native.hip_version);
        let args = [native.clang.as_ref(), c_driver.as_ref(), native.rocm.as_ref(), version];
        let rocm = self.add_part(sandbox, &HIP, |script| native.steer(script.args(args)))?;
        let rust = with_rust.then(|| self.add_part(sandbox, &RUST, |it| it)).transpose()?;
        Ok(CrossTools {
            compiler: Compiler {
                clang: rocm.join("bin/clang++"),
                target: "x86_64-w64-windows-gnu".into(),
                finds_sdk_itself: true,
                rocm,
                ..native
            },
            rustc_wrapper: rust.map(|folder| folder.join("rustc")),
        })
    }

    fn add_part(
        &self,
        sandbox: &mut Sandbox,
        part: &Part,
        call: impl FnOnce(Process) -> Process,
    ) -> Result<PathBuf> {
        let mut inputs = Inputs::default();
        inputs.add("root", self.key(part.packages)?);
        inputs.add_each("file", part.files.iter().map(|(_, text)| text));
        let make = |folder: &Path| {
            for (path, text) in part.files {
                write_atomically(&folder.join(path), text)?;
                tree::set_mode(&folder.join(path), 0o755)?;
            }
            let mut sandbox = sandbox.clone();
            let script = sandbox.mount(part.name, folder, Access::Writable).join(part.files[0].0);
            let process = sandbox.wrap(call(Process::new(script)));
            self.settings.step(part.label, part.name, |step| step.run(&process))
        };
        let name = format!("{}-{}", part.name, inputs.key());
        let entry = self.settings.store.find_or_make(Area::Roots, name, make)?;
        Ok(sandbox.mount(part.name, &entry, Access::ReadOnly))
    }
}
