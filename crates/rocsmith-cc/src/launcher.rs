//! The launcher's entry: `rocsmith-cc COMPILER ARGUMENTS…`.
//! Whatever it cannot handle, for any reason, goes to the compiler untouched.

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use rocsmith_diagnostic::{Context, Error, Result};
use rocsmith_os::IS_WINDOWS;
use rocsmith_os::channel::Stream;
use rocsmith_os::process::hand_over;
use rocsmith_toolchain::{CompilerCall, Process, Quoting, Route};

use crate::client::{Client, Endpoint};
use crate::compile::{Compile, Verdict};
use crate::protocol::Fact;
use crate::schedule::SpareJobs;
use crate::service::Service;
use crate::{NAME, SOCKET_VARIABLE, driver, flags, response};

/// If this process was called as `rocsmith-cc …` or `rocsmith cc …`, acts as the launcher.
/// Call it first in `main`.
pub fn run_if_called() -> Option<ExitCode> {
    let args: Vec<OsString> = std::env::args_os().collect();
    let command = match &args[..] {
        [program, command @ ..]
            if Path::new(program).file_stem().is_some_and(|name| name == NAME) =>
        {
            command
        }
        // Options such as `--help` are left to the command's own parser.
        [_, verb, compiler, ..]
            if verb == "cc" && !compiler.as_encoded_bytes().starts_with(b"-") =>
        {
            &args[2..]
        }
        _ => return None,
    };
    Some(launch(command))
}

fn launch(command: &[OsString]) -> ExitCode {
    let spare_jobs = SpareJobs::from_env();
    let Some((compiler, args)) =
        command.split_first().filter(|(first, _)| !first.as_encoded_bytes().starts_with(b"-"))
    else {
        say(&format!("usage: {NAME} COMPILER [ARGUMENT...]\n"));
        return ExitCode::from(if command == ["--help"] { 0 } else { 2 });
    };
    let mut room = None;
    match connect() {
        Ok(client) => {
            let verdict = compile(&client, &spare_jobs, compiler, args);
            if let Err(error) = &verdict {
                client.note(Fact::Uncached { reason: error.message().into() });
            }
            client.report();
            client.wait_for_own_uploads();
            if let Ok(Verdict { messages, succeeded }) = verdict {
                say(&messages);
                return if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE };
            }
            // What goes to the compiler untouched is often the heaviest.
            let is_served = std::env::var_os(SOCKET_VARIABLE).is_some();
            if is_served && args.iter().any(|arg| arg == "-c") {
                room = client.admit(None, false).ok().map(|lease| lease.connection);
            }
        }
        Err(error) => {
            say(&format!("{NAME}: warning: compiling without the cache: {}\n", error.message()))
        }
    }
    match stand_aside(compiler, args, room) {
        Ok(code) => std::process::exit(code),
        Err(error) => say(&format!("{NAME}: error: {error}\n")),
    }
    ExitCode::FAILURE
}

/// Leaves the call to the compiler, which holds `room` while it runs. Returns its exit code.
fn stand_aside(compiler: &OsString, args: &[OsString], room: Option<Stream>) -> Result<i32> {
    // A launcher behind the compiler's name would wait for the room that this one holds.
    let process = Process::new(compiler).args(args).env_remove(SOCKET_VARIABLE);
    // What reached this program also fits any other, which need not be clang, but for cmd.exe.
    let is_batch = Route::to(process.command().get_program().as_ref()) == Route::Batch;
    let call = is_batch.then(|| CompilerCall::new(process.clone())).transpose()?;
    let mut command = call.as_ref().map_or(&process, CompilerCall::process).command();
    hand_over(&mut command, room).context(format!("cannot start {}", compiler.display()))
}

fn say(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}

fn connect() -> Result<Client> {
    Ok(Client::new(match std::env::var_os(SOCKET_VARIABLE) {
        Some(socket) => Endpoint::Socket(socket.into()),
        None => Endpoint::Own(Service::for_one_launcher()?),
    }))
}

fn compile(
    client: &Client,
    spare_jobs: &SpareJobs,
    compiler: &OsString,
    args: &[OsString],
) -> Result<Verdict> {
    // A line break could not be told from the end of a job in the driver's listing.
    let text = |arg: &OsString| {
        let text = arg.to_str().filter(|text| !text.contains('\n'));
        text.map(String::from)
            .ok_or_else(|| Error::failed("an argument that is not one line of UTF-8"))
    };
    let (compiler, mut args) =
        (text(compiler)?, args.iter().map(text).collect::<Result<Vec<_>>>()?);
    let mut seen_by_clang = args.clone();
    if compiler.to_lowercase().contains("hipcc") {
        let appended = std::env::var("HIPCC_COMPILE_FLAGS_APPEND").unwrap_or_default();
        seen_by_clang.extend(match IS_WINDOWS {
            true => response::split(Quoting::Windows, &appended),
            false => shlex::split(&appended).unwrap_or_default(),
        });
    }
    let call = flags::parse(&seen_by_clang).map_err(Error::failed)?;
    let instructions = client.hello(&call.source)?;
    args.splice(..0, instructions.prefix_map.iter().map(|map| format!("-ffile-prefix-map={map}")));

    let scratch = tempfile::Builder::new().prefix("rocsmith-cc-").tempdir()?;
    let pipeline = driver::ask(&compiler, &args, scratch.path()).map_err(Error::failed)?;
    Compile { client, instructions: &instructions, spare_jobs, scratch: scratch.path() }
        .run(&call, pipeline)
}
