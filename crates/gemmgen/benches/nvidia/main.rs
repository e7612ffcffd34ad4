//! The portable kernels on an NVIDIA GPU: checked under compute-sanitizer, and tuned beside cuBLAS.
//! `cargo bench -p gemmgen --bench nvidia [-- check|tune]`

mod cuda;
#[path = "../../tests/kernels/reference.rs"]
mod reference;
mod tuning;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, thread};

use gemmgen::{Description, Kernel, Machine};
use rocsmith_diagnostic::{Context, Error, Result};

use cuda::Cuda;

const LIBRARY: &str = "cuda.so";
const SHIPPED: &str = "shipped";

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let outcome = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] => run(&[check, tuning::tune]),
        ["check"] => run(&[check]),
        ["tune"] => run(&[tuning::tune]),
        ["solve-cases", folder] => solve_cases(Path::new(folder)),
        _ => Err(Error::bad_input("expected `check`, `tune`, or nothing for both")),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            error.kind().exit_code().into()
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(steps: &[fn(&Path) -> Result<()>]) -> Result<()> {
    if env::var_os("NVIDIA_TF32_OVERRIDE").is_some_and(|value| value != "0") {
        return Err(Error::bad_input("NVIDIA_TF32_OVERRIDE is set").help("unset it"));
    }
    let folder = tempfile::tempdir()?;
    let folder = folder.path();
    fs::write(folder.join("cuda.cu"), include_str!("cuda.cu"))?;
    let library = ["-shared", "-Xcompiler=-fPIC", "cuda.cu", "-lcublas", "-lcuda", "-o", LIBRARY];
    succeed(Command::new("nvcc").current_dir(folder).args(library))?;
    steps.iter().try_for_each(|step| step(folder))
}

/// This program is its own subject: each tool runs `solve-cases`.
fn check(folder: &Path) -> Result<()> {
    compile(folder, SHIPPED, &Description::built_in().kernels(Machine::PORTABLE)?)?;
    for tool in ["memcheck", "racecheck", "synccheck"] {
        println!("compute-sanitizer --tool {tool}");
        let mut sanitizer = Command::new("compute-sanitizer");
        sanitizer.args(["--tool", tool, "--error-exitcode", "1"]).arg(env::current_exe()?);
        succeed(sanitizer.arg("solve-cases").arg(folder))?;
    }
    Ok(())
}

fn solve_cases(folder: &Path) -> Result<()> {
    let (gpu, _) = Cuda::open(&folder.join(LIBRARY));
    let module = gpu.load(&folder.join(SHIPPED).with_extension("cubin"));
    let kernels = Description::built_in().kernels(Machine::PORTABLE)?;
    kernels.iter().for_each(|&kernel| reference::check(&module, kernel));
    println!("{} kernels agree with the f64 reference", kernels.len());
    Ok(())
}

fn compile(folder: &Path, name: &str, kernels: &[Kernel]) -> Result<PathBuf> {
    let [source, cubin] = ["cu", "cubin"].map(|ending| folder.join(name).with_extension(ending));
    fs::write(&source, gemmgen::emit(kernels, Machine::PORTABLE))?;
    let flags = ["-std=c++17", "-arch=native", "-cubin", "-o"];
    succeed(Command::new("nvcc").args(flags).args([&cubin, &source]))?;
    Ok(cubin)
}

/// On all cores. Returns each kernel's file.
fn compile_many(folder: &Path, kernels: &[Kernel]) -> Result<Vec<PathBuf>> {
    let share = kernels.len().div_ceil(thread::available_parallelism()?.get());
    thread::scope(|scope| {
        let start = |(at, some): (usize, _)| {
            let cubin = move || compile(folder, &format!("part-{at}"), some);
            (scope.spawn(cubin), some.len())
        };
        let mut files = Vec::new();
        for (job, count) in kernels.chunks(share).enumerate().map(start).collect::<Vec<_>>() {
            files.extend(vec![job.join().unwrap()?; count]);
        }
        Ok(files)
    })
}

fn succeed(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status().context(format_args!("cannot run {program}"));
    match status.map_err(|error| error.help("put the CUDA toolkit's `bin` on PATH"))? {
        status if status.success() => Ok(()),
        status => Err(Error::failed(format!("{program} failed ({status})"))),
    }
}
