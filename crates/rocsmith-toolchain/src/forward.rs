//! Lets this executable stand for a driver that a build system cannot call itself. CMake's HIP
//! language refuses hipcc, CMake and Ninja do not quote for a batch file, and an SDK may have no
//! C driver. A link to the executable acts as what a file beside it describes.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use rocsmith_diagnostic::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::{CompilerCall, Process};

const EXTENSION: &str = "forward.json";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Forward {
    pub driver: PathBuf,
    /// They come before the caller's.
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
}

impl Forward {
    /// Makes the executable at `link` act as this.
    pub fn describe(&self, link: &Path) -> Result<()> {
        let json = serde_json::to_vec(self).context("describing a driver")?;
        Ok(rocsmith_os::fs::write(link.with_extension(EXTENSION), json)?)
    }

    /// If this process was started through such a link, runs the driver. Call it first in `main`.
    pub fn run_if_called() -> Option<ExitCode> {
        let link = rocsmith_os::path::spelled_out(std::env::args_os().next()?);
        let description = link.with_extension(EXTENSION);
        if !link.is_absolute() || !description.is_file() {
            return None;
        }
        match Forward::run(&description) {
            Ok(code) => std::process::exit(code),
            Err(error) => {
                let _ = writeln!(std::io::stderr(), "{}: error: {error}", link.display());
                Some(ExitCode::FAILURE)
            }
        }
    }

    fn run(description: &Path) -> Result<i32> {
        let Forward { driver, args, env } =
            serde_json::from_slice(&rocsmith_os::fs::read(description)?)
                .context(description.display())?;
        let process = Process::new(driver).args(args).args(std::env::args_os().skip(1));
        let process = env.iter().fold(process, |process, (name, value)| process.env(name, value));
        let call = CompilerCall::new(process)?;
        let status = call.command().status().map_err(|cause| call.process().start_error(&cause))?;
        Ok(rocsmith_os::process::exit_code(status))
    }
}
