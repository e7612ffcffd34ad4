//! One module per build system.

pub(crate) mod cargo;
pub(crate) mod cmake;
mod cmake_probes;
mod flags;
mod ninja;
pub(crate) mod vendor;
