//! The source files that kernels come from.
//!
//! A program is either installed, as part of a library that gemmgen compiled, or compiled by a
//! tuner from its source and handed to a GPU.

use rocsmith_target::Target;

pub(crate) const GEMM_LIBRARY: &str = gemmgen::Description::DEFAULT_NAME;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Program {
    Direct,
    Columns,
    /// One kernel and its reduction.
    Gemm(gemmgen::Kernel, Target),
}

impl Program {
    /// The name that gemmgen gave the installed files that hold it.
    pub(crate) fn library(&self) -> &'static str {
        match self {
            Program::Direct => "conv_direct",
            Program::Columns => "conv_columns",
            Program::Gemm(..) => GEMM_LIBRARY,
        }
    }

    /// On one target, the name stands for one source.
    pub fn file(&self) -> String {
        match self {
            Program::Gemm(kernel, _) => format!("{}.hip", kernel.name()),
            _ => format!("{}.hip", self.library()),
        }
    }

    /// It includes nothing but HIP's headers, and holds its parameters: it needs no options.
    #[cfg(feature = "private-interface")]
    pub fn source(&self) -> String {
        let whole = |text: &str| {
            text.replace("#include \"convolution.hpp\"", include_str!("../kernels/convolution.hpp"))
        };
        match *self {
            Program::Direct => whole(include_str!("../kernels/conv_direct.hip")),
            Program::Columns => whole(include_str!("../kernels/conv_columns.hip")),
            Program::Gemm(kernel, target) => gemmgen::emit(&[kernel], target),
        }
    }
}
