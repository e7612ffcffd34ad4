//! Lays out the shared library as its recipe does, and builds C programs against it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

const CRATE: &str = env!("CARGO_MANIFEST_DIR");
const STRICT: [&str; 3] = ["-Wall", "-Wextra", "-Werror"];

pub struct Installation(TempDir);

impl Installation {
    /// Without kernels.
    pub fn new() -> Installation {
        let installation = Installation(tempfile::tempdir().unwrap());
        fs::create_dir_all(installation.kernels()).unwrap();
        // Cargo leaves the shared library beside the test programs.
        let built = std::env::current_exe().unwrap().with_file_name("libsolver.so");
        fs::copy(built, installation.library()).unwrap();
        installation
    }

    pub fn library(&self) -> PathBuf {
        self.0.path().join("libsolver.so.0")
    }

    pub fn kernels(&self) -> PathBuf {
        self.0.path().join("solver-0/kernels")
    }

    pub fn build_client(&self, name: &str) -> PathBuf {
        let program = self.0.path().join(name);
        output_of(cc(&format!("clients/{name}.c"), &program).arg(self.library()).arg("-lm"));
        program
    }

    /// A command that finds this installation's libraries, and has no other environment.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("LD_LIBRARY_PATH", self.0.path());
        command
    }
}

fn cc(source: &str, output: &Path) -> Command {
    let mut command = Command::new("cc");
    command.args(STRICT).arg(format!("-I{CRATE}/include")).arg(format!("{CRATE}/tests/{source}"));
    command.arg("-o").arg(output);
    command
}

/// The standard output of a command that must succeed.
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
