//! Turns built components into packages: one neutral model, and one module per format.
//! Building them is the job of `rocsmith-engine`, of which this crate knows nothing.

mod dist;
mod format;
mod input;
mod manifest;

pub use dist::Dist;
pub use format::{Format, TOOLS};
pub use input::{Built, BuiltOn, Pristine, PristineSource, Workshop};
pub use manifest::{Artifact, Manifest};
