//! Finds the HIP compiler, and runs commands: in a Debian root, or on the host.
//! Making that root is the job of `rocsmith-environment`.

mod compiler;
mod device;
mod distro_flags;
mod failure;
mod process;
mod sandbox;
mod step;

pub use compiler::{Compiler, parse_hip_version};
pub use device::local_gpus;
pub use distro_flags::{CMAKE_FLAG_VARIABLES, DEVICE_RESETS, Hardening, host_only};
pub use process::{Process, find_program};
pub use sandbox::{Access, Sandbox};
pub use step::Step;
