//! This repository, and the cargo that works in it.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::Result;
use rocsmith_toolchain::Process;

pub fn repository() -> &'static Path {
    let own = Path::new(env!("CARGO_MANIFEST_DIR"));
    own.parent().unwrap_or(own)
}

/// From its root: all that git tracks, or would.
pub fn files() -> Result<Vec<PathBuf>> {
    let git =
        Process::new("git").args(["ls-files", "-z", "--cached", "--others", "--exclude-standard"]);
    Ok(git.dir(repository()).read()?.split_terminator('\0').map(PathBuf::from).collect())
}

/// What this repository's rustc prints.
pub fn rustc(args: &[&str]) -> Result<String> {
    Process::new("rustc").args(args).dir(repository()).read()
}

pub fn cargo() -> Process {
    let cargo = Process::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    // `cargo run` describes xtask in these. Build scripts watch them, and would run again at every
    // turn between the two cargos.
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let describes_xtask =
        |name: &String| ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|it| name.starts_with(it));
    names.filter(describes_xtask).fold(cargo, Process::env_remove).dir(repository())
}

/// Not through this executable's path: a build of the workspace may have replaced that file.
pub fn xtask() -> Process {
    cargo().arg("xtask")
}
