//! Compiles one HIP source once per GPU, and publishes the results.

use std::path::{self, Path, PathBuf};

use rocsmith_diagnostic::{Error, Event, Reporter, Result};
use rocsmith_target::{Target, TargetList};
use rocsmith_toolchain::{Compiler, CompilerCall, Process};

use crate::index::check_library_name;
use crate::{Description, Index, Tiling, emit};

/// What to compile.
#[derive(Debug, Clone)]
pub struct Source {
    library: String,
    origin: Origin,
}

#[derive(Debug, Clone)]
enum Origin {
    Generated(Description),
    HandWritten(PathBuf),
}

impl Source {
    pub fn generated(description: Description) -> Source {
        Source { library: description.name().into(), origin: Origin::Generated(description) }
    }

    /// The library is named after the file.
    pub fn hand_written(file: &Path) -> Result<Source> {
        if !file.is_file() {
            return Err(Error::bad_input(format!("there is no file {}", file.display())));
        }
        let library = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        check_library_name(&library).map_err(|error| error.prefixed(file.display()))?;
        Ok(Source { library, origin: Origin::HandWritten(path::absolute(file)?) })
    }

    fn tilings(&self) -> &[Tiling] {
        match &self.origin {
            Origin::Generated(description) => description.tilings(),
            Origin::HandWritten(_) => &[],
        }
    }

    /// The file for the compiler. A generated one is first written to `scratch`.
    fn file(&self, scratch: &Path) -> Result<PathBuf> {
        match &self.origin {
            Origin::Generated(description) => {
                let file = scratch.join(format!("{}.hip", self.library));
                fs_err::write(&file, emit(description))?;
                Ok(file)
            }
            Origin::HandWritten(file) => Ok(file.clone()),
        }
    }
}

/// Leaves a code object and an index for each GPU in `out`, or nothing if a compile fails.
/// The compiler's own messages go to standard error.
pub fn compile(
    source: &Source,
    compiler: &Compiler,
    gpus: &TargetList,
    out: &Path,
    reporter: &dyn Reporter,
) -> Result<()> {
    compiler.check_supports(gpus)?;
    let library = &source.library;
    let scratch = Scratch::inside(out)?;
    let file = source.file(&scratch.0)?;
    let mut results = Vec::new();
    for gpu in gpus {
        let index = Index::new(library, gpu, source.tilings());
        let code_object = scratch.0.join(&index.code_object);
        let command = device_pass(compiler, library, &file, gpu)?.arg("-o").arg(&code_object);
        reporter.report(Event::Command(&command.to_string()));
        let code = CompilerCall::new(command)?.process().interact()?;
        if code != 0 {
            let message = format!("compiling `{library}` for {gpu} failed (exit code {code})");
            return Err(Error::failed(message));
        }
        index.write(&scratch.0, library)?;
        let index_name = Index::file_name(library, gpu);
        // The linker marks its output executable, but to the host it is data, like the index.
        let plain = fs_err::metadata(scratch.0.join(&index_name))?.permissions();
        fs_err::set_permissions(&code_object, plain)?;
        // In this order, no reader sees an index without its code.
        results.extend([index.code_object, index_name]);
    }
    for name in results {
        fs_err::rename(scratch.0.join(&name), out.join(&name))?;
    }
    Ok(())
}

/// Runs in the source's folder and fixes the `cuid`, so that no path reaches the code object.
fn device_pass(compiler: &Compiler, library: &str, file: &Path, gpu: Target) -> Result<Process> {
    let clang = &compiler.clang;
    let folder = file.parent().unwrap_or(file);
    let mut command =
        match std::env::var_os("HIP_COMPILER_LAUNCHER").filter(|name| !name.is_empty()) {
            Some(launcher) => Process::new(launcher).arg(clang),
            None => Process::new(clang),
        };
    command = compiler
        .steer(command)
        .dir(folder)
        // The folder may be temporary, and must not keep a caching launcher from finding the result.
        .arg(format!("-ffile-prefix-map={}=.", rocsmith_os::path::canonicalize(folder)?.display()))
        .args(["-x", "hip", "-std=c++17", "-O3", "-Wall", "-Wextra"])
        .args(["--offload-device-only", "--no-gpu-bundle-output"])
        .args(rocsmith_toolchain::DEVICE_RESETS)
        .arg(format!("--offload-arch={gpu}"))
        .arg(format!("-cuid={library}"));
    if let Some(sdk) = compiler.own_folder() {
        command = command.joined_arg("--rocm-path=", sdk);
    }
    Ok(command.arg("-c").arg(file.file_name().unwrap_or_default()))
}

/// A folder that is removed when dropped. It is inside the output, so renames are atomic.
struct Scratch(PathBuf);

impl Scratch {
    fn inside(out: &Path) -> Result<Scratch> {
        let folder = path::absolute(out)?.join(format!(".gemmgen-{}", std::process::id()));
        fs_err::create_dir_all(&folder)?;
        Ok(Scratch(folder))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }
}
