//! One module per build system.

pub(crate) mod cargo;
pub(crate) mod cmake;
mod cmake_clashes;
mod cmake_probes;
pub(crate) mod cmake_trace;
pub(crate) mod cross;
pub(crate) mod drivers;
pub(crate) mod flags;
#[cfg(feature = "fuzzing")]
pub(crate) mod fuzzing;
mod ninja;
pub(crate) mod python;
pub(crate) mod vendor;
