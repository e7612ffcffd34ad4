//! The result of a check, and the error that tells a person what to do about it.

use rocsmith_diagnostic::{Error, Result, counted};
use rocsmith_target::TargetList;
use serde::Serialize;

use crate::File;

const MAX_FILES_SHOWN: usize = 10;

#[derive(Debug, Clone, Serialize)]
#[must_use]
pub struct Verdict {
    passed: bool,
    gpus: TargetList,
    faults: Vec<Fault>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Fault {
    /// The file or package at fault, or the file that is missing.
    pub path: String,
    pub kind: FaultKind,
    /// The rest of a sentence that starts with the path.
    pub problem: String,
    pub wanted: TargetList,
    /// The targets of the file or, if it is missing, of the others in its family.
    pub found: TargetList,
}

/// Causes come before what follows from them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FaultKind {
    Damaged,
    KpackSplit,
    NoGpuCode,
    Misnamed,
    MissingCode,
    MissingFile,
    ExtraCode,
    UnknownDeclaration,
    UnmatchedPattern,
}

impl Verdict {
    pub(crate) fn new(gpus: &TargetList, mut faults: Vec<Fault>) -> Self {
        faults.sort_by(|a, b| (&a.path, a.kind).cmp(&(&b.path, b.kind)));
        Verdict { passed: faults.is_empty(), gpus: gpus.clone(), faults }
    }

    pub fn passed(&self) -> bool {
        self.passed
    }

    /// The GPUs that were checked.
    pub fn gpus(&self) -> &TargetList {
        &self.gpus
    }

    /// Sorted by path.
    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    /// The error shows what was wanted and found for each file, the gravest first.
    pub fn into_result(self) -> Result<()> {
        let mut files: Vec<&[Fault]> = self.faults.chunk_by(|a, b| a.path == b.path).collect();
        files.sort_by_key(|faults| faults[0].kind);
        let Some(gravest) = files.first() else { return Ok(()) };

        let count = files.len();
        let mut error =
            Error::failed(format!("the GPU code check failed for {}", counted(count, "file")));
        for faults in files.iter().take(MAX_FILES_SHOWN) {
            error = error.detail(describe(faults));
        }
        if count > MAX_FILES_SHOWN {
            error = error.detail(format_args!("and {} more", count - MAX_FILES_SHOWN));
        }
        Err(error.help(gravest[0].next_step()))
    }
}

/// The faults of one file.
fn describe(faults: &[Fault]) -> String {
    let listed = |gpus: &TargetList| if gpus.is_empty() { "none".into() } else { gpus.to_string() };
    let Fault { path, wanted, found, .. } = &faults[0];
    let problems: String = faults.iter().map(|fault| format!("  {}\n", fault.problem)).collect();
    format!("{path}\n{problems}  wanted: {}\n  found:  {}", listed(wanted), listed(found))
}

impl Fault {
    pub(crate) fn new(path: &str, kind: FaultKind, problem: impl Into<String>) -> Fault {
        let (wanted, found) = Default::default();
        Fault { path: path.into(), kind, problem: problem.into(), wanted, found }
    }

    pub(crate) fn in_file(file: &File, kind: FaultKind, problem: impl Into<String>) -> Fault {
        Fault::new(&file.path, kind, problem).finding(file.code.targets())
    }

    pub(crate) fn wanting(self, gpus: &TargetList) -> Fault {
        Fault { wanted: gpus.clone(), ..self }
    }

    pub(crate) fn finding(self, found: TargetList) -> Fault {
        Fault { found, ..self }
    }

    /// Given no target, the compiler builds for gfx906. So it is a clue if that is all the file
    /// has, or all that it has beyond the list.
    fn shows_compiler_default(&self) -> bool {
        let unwanted = self.found.difference(&self.wanted);
        [&self.found, &unwanted].iter().any(|targets| targets.to_string() == "gfx906")
    }

    fn next_step(&self) -> &'static str {
        use FaultKind::*;
        match self.kind {
            ExtraCode if self.wanted.is_empty() => {
                "if the component is meant to hold GPU code, remove `gpu-code = \"none\"` from it"
            }
            Misnamed | MissingCode | ExtraCode if self.shows_compiler_default() => {
                "gfx906 is the compiler's default, so the project probably ignored GPU_TARGETS and \
                 CMAKE_HIP_ARCHITECTURES: make it pass each GPU as --offload-arch"
            }
            Damaged => "build or fetch it again, and keep `strip` away from GPU code objects",
            KpackSplit => "check the build as it was before the kpack split",
            NoGpuCode => {
                "check that the sources were compiled as HIP; a component that is meant to have no \
                 GPU code says `gpu-code = \"none\"`, and its packages declare no GPUs"
            }
            Misnamed => "check that the step that writes this file passes its target on",
            MissingCode => {
                "compile every source for all the GPUs, or take those off the list; a file for \
                 some GPUs only is declared in `[gpu-files]` or with `--gpu-file`"
            }
            MissingFile => {
                "check that the generator of these files was given every GPU; files for some GPUs \
                 only are declared in `[gpu-files]` or with `--gpu-file`"
            }
            UnmatchedPattern => {
                "correct the pattern, or check that its file is built and installed"
            }
            ExtraCode => "look for a GPU list that is fixed in the project's build files",
            UnknownDeclaration => "name the GPUs to check with `--gpu`",
        }
    }
}
