//! Writes HIP GEMM kernels from a description, and compiles them once per GPU.
//! A [`Kernel`] also says how to launch it. Doing so is left to the caller, who finds its code
//! through an [`Index`].

mod compile;
mod config;
mod description;
mod index;
mod kernel;
mod launch;
mod layout;
mod machine;
mod operation;
mod spills;

pub use compile::{Source, compile, compile_text, find_compiler};
pub use config::Config;
pub use description::Description;
pub use index::{Index, IndexedKernel};
pub use kernel::{ELEMENTS, Kernel, emit};
pub use launch::{Arguments, Launch, Operands, Shape, are_apart};
pub use machine::Machine;
pub use operation::{DataType, Operation};
pub use rocsmith_toolchain::Compiler;
