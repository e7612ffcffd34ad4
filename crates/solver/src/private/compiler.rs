//! Compiling a solution's code, which the library itself never does.

use rocsmith_diagnostic::Result;
use rocsmith_target::Target;

use crate::program;

/// What one code object is made from.
pub struct Program {
    /// On one GPU, it tells one program from another.
    pub file: String,
    /// HIP that needs no other file of solver's, and no option.
    pub source: String,
}

impl Program {
    /// A source names its target. Without the features, it is the same where it is compiled for a
    /// processor as on a GPU of that kind.
    pub(super) fn of(mut program: program::Program) -> Program {
        if let program::Program::Gemm(_, target) = &mut program {
            *target = target.without_features();
        }
        Program { file: program.file(), source: program.source() }
    }
}

pub struct Compiler(gemmgen::Compiler);

impl Compiler {
    /// The one that rocsmith and gemmgen would take.
    pub fn find() -> Result<Compiler> {
        gemmgen::find_compiler(None).map(Compiler)
    }

    pub fn compile(&self, program: &Program, target: Target) -> Result<Vec<u8>> {
        let code = gemmgen::compile_text(&self.0, &program.source, target);
        code.map_err(|error| error.prefixed(&program.file))
    }
}
