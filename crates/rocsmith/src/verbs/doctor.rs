//! `doctor`: what was found, and the remedy for what was not. It installs and downloads nothing.

use rocsmith_diagnostic::{Error, Result};
use rocsmith_environment::chosen_compiler;
use rocsmith_environment::host::{self, Need};
use rocsmith_recipe::{Lock, Stack};
use rocsmith_target::TargetList;
use rocsmith_toolchain::{Compiler, Sandbox};
use serde::Serialize;
use serde_json::json;

use crate::Invocation;
use crate::cli::Env;

#[derive(Serialize)]
struct Check {
    name: String,
    status: Status,
    found: String,
    remedy: Option<String>,
}

#[derive(Serialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Status {
    Ok,
    /// Missing, but a build can do without it.
    Absent,
    Problem,
}

impl Check {
    fn new(name: &str, result: Result<String>, if_missing: Status) -> Check {
        let (status, found, remedy) = match result {
            Ok(found) => (Status::Ok, found, None),
            Err(error) => {
                let place = error.place().map(|place| place.to_string());
                let parts = [error.message().into()]
                    .into_iter()
                    .chain(place)
                    .chain(error.details().to_vec());
                let found =
                    parts.map(|part| part.trim().to_string()).collect::<Vec<_>>().join("; ");
                (
                    if_missing,
                    found,
                    error.next_step().filter(|_| if_missing == Status::Problem).map(String::from),
                )
            }
        };
        Check { name: name.into(), status, found, remedy }
    }
}

pub(super) fn run(invocation: &Invocation<'_>) -> Result<()> {
    let checks = checks(invocation);
    let width = checks.iter().map(|check| check.name.len()).max().unwrap_or(0);
    let mut text = String::new();
    for Check { name, status, found, remedy } in &checks {
        let mark = match status {
            Status::Ok => "ok",
            Status::Absent => "-",
            Status::Problem => "PROBLEM",
        };
        text += &format!("{mark:7} {name:width$}  {found}\n");
        text.extend(
            remedy.iter().map(|remedy| format!("{:7} {:width$}  help: {remedy}\n", "", "")),
        );
    }
    let problems = checks.iter().filter(|check| check.status == Status::Problem).count();
    invocation.console.answer(&json!({ "ok": problems == 0, "checks": checks }), text)?;
    match problems {
        0 => Ok(()),
        _ => Err(Error::failed(format!("{problems} of {} checks found a problem", checks.len()))),
    }
}

fn checks(invocation: &Invocation<'_>) -> Vec<Check> {
    use Status::{Absent, Problem};
    let is_locked = invocation.options.env == Env::Locked;
    let mut checks = vec![Check::new(
        "host",
        Ok(format!("{} on {}", host::distro(), host::architecture())),
        Problem,
    )];
    let cache = invocation.store().map(|store| store.dir().display().to_string());
    checks.push(Check::new("cache", cache, Problem));

    let mut needs = invocation.environment_needs();
    let stack = invocation.stack();
    // Not being in a stack is no fault, but a broken one is.
    let has_stack = invocation.options.stack.is_some()
        || std::env::current_dir().is_ok_and(|here| Stack::find(&here).is_ok());
    let summary = stack.as_ref().map(|stack| format!("{} in {}", stack.name, stack.dir.display()));
    checks.push(Check::new(
        "stack",
        summary.map_err(Error::clone),
        if has_stack { Problem } else { Absent },
    ));
    if let Ok(stack) = &stack {
        needs.extend(stack.components().flat_map(rocsmith_engine::host_needs));
        checks.extend(is_locked.then(|| lock_check(stack)));
    }
    if !is_locked {
        needs.extend([Need::new("cmake", "cmake"), Need::new("ninja", "ninja-build")]);
    }
    needs.sort_by_key(|need| need.debian_package);
    needs.dedup();
    for need in needs {
        let missing = || {
            Error::failed(format!("no {}", need.name))
                .help(host::how_to_install(&[need.debian_package]))
        };
        let found = need.find().map(|path| path.display().to_string()).ok_or_else(missing);
        checks.push(Check::new(need.debian_package, found, Problem));
    }
    if is_locked && rocsmith_toolchain::find_program("bwrap").is_some() {
        checks.push(Check::new(
            "user namespaces",
            host::check_namespaces().map(|()| "they work".into()),
            Problem,
        ));
    }
    if is_locked && !host::is_root() {
        checks.push(Check::new(
            "subordinate IDs",
            host::check_subordinate_ids().map(|()| "this user has them".into()),
            Problem,
        ));
    }

    checks.extend(compiler_checks(invocation, stack.as_ref().ok()));
    let gpus: TargetList = rocsmith_toolchain::local_gpus().into_iter().collect();
    let gpus = if gpus.is_empty() {
        Err(Error::failed("none; building needs none"))
    } else {
        Ok(gpus.to_string())
    };
    checks.push(Check::new("AMD GPUs", gpus, Absent));
    checks
}

/// What `--env host` would build with. The locked environment has its own compiler.
fn compiler_checks(invocation: &Invocation<'_>, stack: Option<&Stack>) -> Vec<Check> {
    let is_used = invocation.options.env == Env::Host;
    let choice = chosen_compiler(invocation.options.compiler.as_deref(), stack);
    let compiler = Compiler::find(&Sandbox::host(), choice.as_ref());
    let found = compiler.as_ref().map(Compiler::to_string).map_err(Error::clone);
    let if_missing = if is_used { Status::Problem } else { Status::Absent };
    let mut checks = vec![Check::new("host's ROCm", found, if_missing)];
    for Compiler { passed_over, misleading, .. } in compiler.iter() {
        let variables = misleading.iter().map(|name| format!("{name}: it points into another SDK"));
        let lines = passed_over.iter().cloned().chain(variables);
        checks.extend(
            lines.map(|line| Check::new("passed over", Err(Error::failed(line)), Status::Absent)),
        );
    }
    checks
}

fn lock_check(stack: &Stack) -> Check {
    let describe = |lock: Lock| {
        if !lock.has_packages() {
            return "only a host's toolchain; the first locked build pins packages".into();
        }
        let hipcc = lock.packages.get("hipcc").map_or("none", |package| &package.version);
        format!(
            "{} packages of Debian {} as of {}; hipcc {hipcc}",
            lock.packages.len(),
            lock.suite,
            lock.date
        )
    };
    match Lock::read(&stack.lock_path()).transpose() {
        Some(lock) => Check::new("lock", lock.map(describe), Status::Problem),
        None => Check::new(
            "lock",
            Err(Error::failed("none; the first build writes it")),
            Status::Absent,
        ),
    }
}
