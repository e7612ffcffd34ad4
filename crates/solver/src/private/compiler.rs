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
    pub(super) fn of(program: program::Program) -> Program {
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
