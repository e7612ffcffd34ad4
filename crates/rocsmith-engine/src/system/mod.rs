//! One module per build system.

pub(crate) mod cargo;
pub(crate) mod cmake;
mod ninja;
pub(crate) mod vendor;
