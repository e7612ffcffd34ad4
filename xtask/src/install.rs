//! Installs missing host programs with apt: directly as root, else through sudo after asking.

use std::io::IsTerminal;

use rocsmith::Console;
use rocsmith_diagnostic::{Error, Reporter, Result};
use rocsmith_environment::host;
use rocsmith_toolchain::{Process, find_program};

/// If the user declines or cannot be asked, nothing happens, and the caller explains what is missing.
pub fn on_host(console: &Console, packages: &[&str]) -> Result<()> {
    let names = packages.join(", ");
    if !host::is_root() && !may_use_sudo(console, &names)? {
        return Ok(());
    }
    console.note(&format!("installing {names} on this machine (`--no-install` forbids it)"));
    let apt = || {
        let start =
            if host::is_root() { Process::new("env") } else { Process::new("sudo").arg("env") };
        start.args([
            "DEBIAN_FRONTEND=noninteractive",
            "apt-get",
            "--quiet",
            "-o",
            "DPkg::Lock::Timeout=300",
        ])
    };
    // One unreachable third-party source fails the update, and need not stop the install.
    let update = apt().arg("update").read();
    let install = apt().args(["install", "--yes", "--no-install-recommends"]).args(packages).read();
    install.map(drop).map_err(|error| {
        let update_output = update.err().map(|error| error.details().concat()).unwrap_or_default();
        Error::failed(format!("apt could not install {names}"))
            .detail(update_output + &error.details().concat())
            .help(host::how_to_install(packages))
    })
}

fn may_use_sudo(console: &Console, names: &str) -> Result<bool> {
    if find_program("sudo").is_none() || !std::io::stdin().is_terminal() {
        return Ok(false);
    }
    console
        .note(&format!("this machine lacks {names}. Install with `sudo apt-get install`? [y/N]"));
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
