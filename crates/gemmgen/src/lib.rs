//! Writes HIP GEMM kernels from a description, and compiles them once per GPU.
//! Loading and launching them is left to the caller, who finds them through an [`Index`].

mod compile;
mod description;
mod index;
mod kernel;
mod tiling;

pub use compile::{Source, compile};
pub use description::Description;
pub use index::{Index, IndexedKernel};
pub use kernel::{Arguments, emit, kernel_name};
pub use tiling::Tiling;
