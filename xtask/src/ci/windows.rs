//! The commands that check the code for Windows without a Windows machine.

use std::path::Path;

use rocsmith_diagnostic::{Reporter, Result};
use rocsmith_toolchain::Process;

use crate::tools::Tool;
use crate::workspace::{repository, rustc, xtask};

const MSVC: &str = "x86_64-pc-windows-msvc";

/// Those that handle files, paths or processes on Windows.
const TESTED_UNDER_WINE: [&str; 9] = [
    "rocsmith-os",
    "rocsmith-store",
    "rocsmith-archive",
    "rocsmith-toolchain",
    "rocsmith-recipe",
    "rocsmith-remote",
    "rocsmith-cc",
    "rocsmith-environment",
    "rocsmith-engine",
];

/// Turns a cargo command that links nothing to Microsoft's ABI. The standard library is rustup's
/// if it has that target, and else conda-forge's of the same release, installed below `tools`.
pub fn for_msvc(cargo: Process, tools: &Path, reporter: &dyn Reporter) -> Result<Process> {
    let mut cargo = cargo.args(["--target", MSVC]);
    if !Path::new(rustc(&["--print", "target-libdir", "--target", MSVC])?.trim()).exists() {
        let (package, banner) = (format!("rust-std-{MSVC}"), rustc(&["--version"])?);
        let library = Tool::CondaForge(&package, banner.split(' ').nth(1).unwrap_or_default());
        let sysroot = library
            .install(tools, &Path::new("lib/rustlib").join(MSVC), reporter)
            .map_err(|error| error.help(format!("run `rustup target add {MSVC}`")))?;
        cargo = cargo.env("CARGO_ENCODED_RUSTFLAGS", format!("--sysroot={}", sysroot.display()));
    }
    if rocsmith_os::IS_WINDOWS {
        return Ok(cargo);
    }
    let suffix = MSVC.replace('-', "_");
    Ok(cargo
        .env(format!("CC_{suffix}"), "true")
        .env(format!("AR_{suffix}"), repository().join("xtask/empty-archive.sh")))
}

/// They are built in the locked environment, which has MinGW and Wine, and no network.
pub fn unit_tests(cargo: Process) -> Result<Process> {
    let vendor = cargo.args(["vendor", "--locked", "--versioned-dirs", "target/wine/crates"]);
    vendor.dir(repository()).read()?;
    let cache = std::env::var_os("ROCSMITH_CACHE_DIR");
    Ok(xtask()
        .env("ROCSMITH_CACHE_DIR", cache.unwrap_or(repository().join("target/tmp/cache").into()))
        .args(["shell", "--with", "fin,g++-mingw-w64-x86-64-win32,rust-src,wine,wine64", "--"])
        .args(["tests/cargo-under-wine.sh", "test", "--locked", "--lib", "--no-fail-fast"])
        .args(TESTED_UNDER_WINE.iter().flat_map(|name| ["--package", name])))
}
