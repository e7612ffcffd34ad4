//! The HIP runtime, loaded when first needed: a program that uses this crate builds and
//! starts without ROCm. No other crate calls the runtime.

mod device;
mod error;
mod loader;
mod memory;
mod module;
mod runtime;
mod stopwatch;

pub use device::{Device, Properties};
pub use error::{Error, Result};
pub use memory::Buffer;
pub use module::{Function, Grid, Module, Stream};
pub use runtime::Runtime;
pub use stopwatch::Stopwatch;
