//! The `gemmgen` command. Exit code 0: done; 1: the work failed; 2: bad input.

mod options;

use std::io::{Write, stderr, stdout};
use std::path::Path;
use std::process::ExitCode;

use gemmgen::{Description, Source};
use rocsmith_diagnostic::{Error, Event, Reporter, Result, Silent, SourceFile};
use rocsmith_target::Request;
use rocsmith_toolchain::{Choice, Compiler, Sandbox, local_gpus};

use options::{Compile, Task};

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(stderr(), "error: {error}");
            error.kind().exit_code().into()
        }
    }
}

fn run() -> Result<()> {
    let task =
        options::parse().map_err(|cause| Error::bad_input(cause).help("see `gemmgen --help`"))?;
    match task {
        Task::Help => print(options::HELP),
        Task::Version => print(concat!("gemmgen ", env!("CARGO_PKG_VERSION"), "\n")),
        Task::Emit { description } => print(&gemmgen::emit(&describe(description.as_deref())?)),
        Task::Compile(options) => compile(&options),
    }
}

fn compile(options: &Compile) -> Result<()> {
    let gpus = Request::parse(&options.gpus)?.resolve(local_gpus)?;
    gpus.check_combination()?;
    let source = match &options.source {
        Some(file) => Source::hand_written(file)?,
        None => Source::generated(describe(options.description.as_deref())?),
    };
    let choice = options.compiler.as_ref().map(Choice::of_option);
    let compiler = Compiler::find(&Sandbox::host(), choice.as_ref())?;
    if options.verbose {
        let _ = writeln!(stderr(), "compiler: {compiler}");
    }
    let reporter: &dyn Reporter = if options.verbose { &CommandPrinter } else { &Silent };
    gemmgen::compile(&source, &compiler, &gpus, &options.out, reporter)
}

fn describe(file: Option<&Path>) -> Result<Description> {
    match file {
        Some(file) => Description::parse(&SourceFile::read(file)?),
        None => Ok(Description::built_in()),
    }
}

/// Unlike `print!`, does not panic on a closed pipe.
fn print(text: &str) -> Result<()> {
    Ok(stdout().write_all(text.as_bytes())?)
}

struct CommandPrinter;

impl Reporter for CommandPrinter {
    fn report(&self, event: Event<'_>) {
        if let Event::Command(command) = event {
            let _ = writeln!(stderr(), "{command}");
        }
    }
}
