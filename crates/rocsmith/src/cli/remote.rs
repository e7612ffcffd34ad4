//! The options of the shared cache.

#[derive(clap::Args, Clone)]
pub struct RemoteOptions {}
