//! Chooses an SDK and a driver in it. Asking that driver what it can do is the job of `compiler`.

mod machine;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Place, Result};

use crate::hip_version::numbers;
use machine::tidy;
pub(crate) use machine::{DISTRO, Machine};

/// A compiler that the user asks for: a driver, its name on `PATH`, or an SDK's folder.
#[derive(Debug, Clone)]
pub struct Choice {
    pub path: PathBuf,
    /// Who asks, for messages.
    by: &'static str,
    /// What a relative path starts from.
    base: PathBuf,
    place: Option<Place>,
}

impl Choice {
    pub fn of_option(path: impl Into<PathBuf>) -> Choice {
        Choice { path: path.into(), by: "`--compiler`", base: ".".into(), place: None }
    }

    pub fn of_stack(path: impl Into<PathBuf>, stack: &Path, place: Place) -> Choice {
        Choice { path: path.into(), by: "the stack", base: stack.into(), place: Some(place) }
    }

    fn refuse(&self, cause: &str, help: &str) -> Error {
        let message = format!("{} names {}, {cause}", self.by, self.path.display());
        self.place.iter().cloned().fold(Error::bad_input(message).help(help), Error::at)
    }
}

#[derive(Debug)]
pub(crate) struct Found {
    pub(crate) driver: PathBuf,
    pub(crate) sdk: PathBuf,
    pub(crate) reason: String,
    pub(crate) passed_over: Vec<String>,
}

/// A folder that may hold an SDK, and why it is looked at.
struct Lead {
    sdk: PathBuf,
    reason: String,
}

pub(crate) fn find(machine: &Machine<'_>, choice: Option<&Choice>) -> Result<Found> {
    let leads = leads(machine);
    let usable = |lead: &Lead| {
        let driver = machine.is_sdk(&lead.sdk).then(|| machine.drivers(&lead.sdk))?;
        Some((driver.into_iter().next()?, lead.sdk.clone(), lead.reason.clone()))
    };
    let (driver, sdk, reason) = match choice {
        Some(choice) => {
            let (driver, own) = chosen(machine, choice)?;
            // A clang on its own takes HIP's headers from the SDK that would have been used.
            let usual = || leads.iter().map(|it| it.sdk.clone()).find(|it| machine.is_sdk(it));
            let above = || driver.ancestors().nth(2).filter(|_| machine.is_windows).map(Into::into);
            let sdk = own.or_else(usual).or_else(above).unwrap_or_else(|| DISTRO.into());
            (driver, sdk, format!("{} names it", choice.by))
        }
        None => leads.iter().find_map(usable).ok_or_else(|| nothing_found(machine, &leads))?,
    };
    let passed_over = passed_over(machine, &leads, &sdk, &driver);
    Ok(Found { driver, sdk, reason, passed_over })
}

/// The driver, with its SDK if it lies in one.
fn chosen(machine: &Machine<'_>, choice: &Choice) -> Result<(PathBuf, Option<PathBuf>)> {
    let is_in_root = machine.sandbox.root().is_some();
    let path = tidy(&std::path::absolute(choice.base.join(&choice.path))?);
    let is_bare = choice.path.parent() == Some(Path::new(""));
    let folders = if is_bare { machine.search_path() } else { Vec::new() };
    let mut places = folders.iter().map(|dir| dir.join(&choice.path)).chain([path.clone()]);
    if let Some(driver) = places.find_map(|place| machine.program(&place)) {
        return Ok((driver.clone(), machine.owner(&driver)));
    }
    if machine.is_folder(&path) {
        // Its `bin` stands for it too, but not just any folder below `/usr`.
        let around = path.ends_with("bin").then(|| machine.owner(&path)).flatten();
        let sdk = around.unwrap_or(path);
        let driver = machine.drivers(&sdk).into_iter().next().ok_or_else(|| {
            choice.refuse(
                "which holds no amdclang++, clang++ or hipcc",
                "name the folder that holds the SDK's `bin` and `include`, or the driver itself",
            )
        })?;
        return Ok((driver, machine.is_sdk(&sdk).then_some(sdk)));
    }
    Err(match (machine.is_file(&path), is_in_root) {
        (true, _) => choice.refuse(
            "which Windows cannot start",
            "name an .exe or a .bat; no script is given to an interpreter",
        ),
        (false, true) => choice.refuse(
            "which the locked environment does not have",
            "add its package to `toolchain` in [environment], or use this machine's with `--env host`",
        ),
        (false, false) => choice.refuse(
            if is_bare { "which is not on PATH" } else { "which does not exist" },
            "name a clang++, a hipcc, or the folder of an SDK",
        ),
    })
}

/// In the order in which they are tried.
fn leads(machine: &Machine<'_>) -> Vec<Lead> {
    let in_variable = |name: &str| {
        Some(Lead { sdk: machine.folder_in(name)?, reason: format!("{name} names it") })
    };
    let mut leads = Vec::from_iter(["HIP_PATH", "ROCM_PATH"].into_iter().filter_map(in_variable));
    leads.extend(machine.search_path().iter().filter_map(|folder| on_path(machine, folder)));
    leads.extend(installed(machine).into_iter().enumerate().map(|(rank, sdk)| {
        let which = if rank == 0 { "the newest" } else { "an older" };
        Lead { sdk, reason: format!("it is {which} installed SDK") }
    }));
    if !machine.is_windows && machine.is_sdk(DISTRO.as_ref()) {
        leads.push(Lead { sdk: DISTRO.into(), reason: "it is the distro's own".into() });
    }
    leads
}

fn on_path(machine: &Machine<'_>, folder: &Path) -> Option<Lead> {
    ["amdclang++", "hipconfig", "hipcc", "clang++"].iter().find_map(|name| {
        let program = machine.program(&folder.join(name))?;
        let sdk = machine.owner(&program)?;
        // Every distro has a `clang++`, which says nothing about which ROCm the user wants.
        let is_telling = *name != "clang++" || sdk != Path::new(DISTRO);
        let reason = format!("its `{}` is on PATH", program.file_name()?.display());
        is_telling.then_some(Lead { sdk, reason })
    })
}

/// Each folder where installers put SDKs, with what the names of those start with.
fn homes(machine: &Machine<'_>) -> Vec<(PathBuf, &'static str)> {
    match machine.is_windows {
        true => {
            let programs = machine.folder_in("ProgramFiles").unwrap_or(r"C:\Program Files".into());
            vec![(programs.join("AMD").join("ROCm"), "")]
        }
        false => vec![("/opt".into(), "rocm-"), ("/opt/rocm".into(), "core-")],
    }
}

/// The newest first.
fn installed(machine: &Machine<'_>) -> Vec<PathBuf> {
    let mut all = Vec::new();
    let usual = Path::new("/opt/rocm");
    if !machine.is_windows && machine.is_sdk(usual) {
        let by_name = || numbers(machine.real(usual).to_str()?.rsplit_once('-')?.1);
        let by_hip = || machine.version_in_files(usual).map(|it| vec![it.major, it.minor]);
        all.push((by_name().or_else(by_hip).unwrap_or_default(), usual.to_path_buf()));
    }
    for (home, start) in homes(machine) {
        let entries = std::fs::read_dir(machine.sandbox.outside_path(&home)).into_iter().flatten();
        all.extend(entries.flatten().filter_map(|entry| {
            let name = entry.file_name();
            Some((numbers(name.to_str()?.strip_prefix(start)?)?, home.join(name)))
        }));
    }
    // An uninstaller leaves its folder behind.
    all.retain(|(_, sdk)| machine.is_sdk(sdk));
    // The sort is stable, so `/opt/rocm` stays before the folder that it links to.
    all.sort_by_key(|(number, _)| Reverse(number.clone()));
    all.into_iter().map(|(_, sdk)| sdk).collect()
}

fn passed_over(machine: &Machine<'_>, leads: &[Lead], sdk: &Path, driver: &Path) -> Vec<String> {
    let others = machine.hipccs(sdk).into_iter().filter(|other| other != driver);
    let mut lines: Vec<String> =
        others.map(|other| format!("{}: another driver of this SDK", other.display())).collect();
    let mut seen = vec![machine.real(sdk)];
    for lead in leads {
        let real = machine.real(&lead.sdk);
        if !seen.contains(&real) {
            seen.push(real);
            lines.push(describe(machine, lead));
        }
    }
    lines
}

fn describe(machine: &Machine<'_>, Lead { sdk, reason }: &Lead) -> String {
    let fault = match () {
        () if !machine.is_folder(sdk) => ", but it does not exist",
        () if !machine.is_sdk(sdk) => ", but it holds no HIP",
        () if machine.drivers(sdk).is_empty() => ", but it holds no compiler",
        () => "",
    };
    format!("{}: {reason}{fault}", sdk.display())
}

fn nothing_found(machine: &Machine<'_>, leads: &[Lead]) -> Error {
    let (home, help) = match machine.is_windows {
        true => (homes(machine)[0].0.clone(), "install AMD's HIP SDK"),
        false => ("/opt/rocm*".into(), "install hipcc and the HIP headers"),
    };
    let error = Error::failed("no HIP compiler was found")
        .detail(format!("looked in HIP_PATH, ROCM_PATH, PATH and {}", home.display()))
        .help(format!("{help}, or name a compiler with `--compiler`"));
    leads.iter().fold(error, |error, lead| error.detail(describe(machine, lead)))
}
