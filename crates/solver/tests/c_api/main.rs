//! The shared library as C and C++ programs see it, with a stand-in for the HIP runtime.

mod choosing;
mod launching;
mod library;
mod results;
#[path = "../support/mod.rs"]
mod support;

use std::process::Command;

use support::Installation;

const DEVICE: &str = "gfx90a:sramecc+:xnack-";

fn with_kernels() -> Installation {
    let installation = Installation::new();
    installation.add_kernels("gfx90a");
    installation
}

/// `clients/drive.cpp` explains the steps. `-` is an empty word.
fn drive(installation: &Installation, steps: &str) -> Command {
    let client = installation.build_client("drive.cpp");
    let mut command = installation.emulating(&client, "gfx90a", DEVICE);
    command.args(steps.split(' ').map(|word| word.trim_start_matches('-')));
    command
}
