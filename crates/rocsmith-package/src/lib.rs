//! Turns built components into packages: one neutral model, and one module per format.
//! Building them is the job of `rocsmith-engine`, of which this crate knows nothing.

mod bench;
mod date;
mod deb;
mod dist;
mod ebuild;
mod entry;
mod format;
mod gpu_code;
mod input;
mod job;
mod manifest;
mod model;
mod parallel;
mod publish;
mod rpm;
mod tarball;
#[cfg(test)]
mod tests;

pub use dist::Dist;
pub use format::{Format, TOOLS};
pub use input::{Built, BuiltOn, Pristine, PristineSource, Workshop};
pub use manifest::{Artifact, Manifest};
