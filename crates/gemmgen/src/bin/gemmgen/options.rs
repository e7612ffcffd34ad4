//! The command line, as plain data.

use std::path::PathBuf;

use lexopt::prelude::*;

pub const HELP: &str = "\
Writes HIP GEMM kernels, and compiles them for chosen AMD GPUs.

Usage: gemmgen --gpu LIST --out DIR [--description FILE | --source FILE]
       gemmgen --emit-source [--gpu GPU] [--description FILE]

      --gpu LIST          GPUs to compile for, such as gfx90a,gfx1100
      --out DIR           folder for one code object and one index per GPU
      --description FILE  the kernels to write, in TOML (default: built in)
      --source FILE       compile this HIP file instead
      --compiler PATH     a clang++, a hipcc or an SDK's folder (default: HIP_PATH,
                          ROCM_PATH, PATH, the newest installed SDK)
      --emit-source       print the HIP source, and compile nothing. Without --gpu,
                          it uses no matrix instructions, and suits nvcc too
  -v, --verbose           print the compiler and each command
  -h, --help              print this text
  -V, --version           print the version
";

pub enum Task {
    Help,
    Version,
    Emit { description: Option<PathBuf>, gpus: Option<String> },
    Compile(Compile),
}

pub struct Compile {
    pub description: Option<PathBuf>,
    pub source: Option<PathBuf>,
    pub gpus: String,
    pub out: PathBuf,
    pub compiler: Option<PathBuf>,
    pub verbose: bool,
}

pub fn parse() -> Result<Task, lexopt::Error> {
    let (mut description, mut source, mut out, mut compiler) = (None, None, None, None);
    let (mut gpus, mut emit, mut verbose) = (Vec::new(), false, false);
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("gpu") => gpus.push(parser.value()?.string()?),
            Long("out") => take_path(&mut parser, "--out", &mut out)?,
            Long("description") => take_path(&mut parser, "--description", &mut description)?,
            Long("source") => take_path(&mut parser, "--source", &mut source)?,
            Long("compiler") => take_path(&mut parser, "--compiler", &mut compiler)?,
            Long("emit-source") => emit = true,
            Short('v') | Long("verbose") => verbose = true,
            Short('h') | Long("help") => return Ok(Task::Help),
            Short('V') | Long("version") => return Ok(Task::Version),
            _ => return Err(argument.unexpected()),
        }
    }
    let gpus = (!gpus.is_empty()).then(|| gpus.join(","));
    if emit {
        if source.is_some() || out.is_some() {
            return Err("`--emit-source` cannot be used with `--source` or `--out`".into());
        }
        return Ok(Task::Emit { description, gpus });
    }
    if description.is_some() && source.is_some() {
        return Err("`--description` cannot be used with `--source`".into());
    }
    let gpus = gpus.ok_or("`--gpu` is missing")?;
    let out = out.ok_or("`--out` is missing")?;
    Ok(Task::Compile(Compile { description, source, gpus, out, compiler, verbose }))
}

fn take_path(
    parser: &mut lexopt::Parser,
    option: &str,
    slot: &mut Option<PathBuf>,
) -> Result<(), lexopt::Error> {
    let path = parser.value()?;
    if path.is_empty() {
        return Err(format!("`{option}` is empty").into());
    }
    match slot.replace(path.into()) {
        Some(_) => Err(format!("`{option}` is given twice").into()),
        None => Ok(()),
    }
}
