//! One module per build system.

pub(crate) mod cargo;
pub(crate) mod cmake;
pub(crate) mod vendor;
