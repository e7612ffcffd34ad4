//! The HIP runtime, loaded when first needed: a program that uses this crate builds and
//! starts without ROCm. No other crate calls the runtime.

mod device;
mod error;
mod loader;
mod module;
mod runtime;

pub use device::Device;
pub use error::{Error, Result};
pub use module::{Function, Grid, Module, Stream};
pub use runtime::Runtime;
