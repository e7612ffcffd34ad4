//! Where components are built: a Debian root made from `stack.lock`, or the host as it is.

mod apt;
mod archive;
mod environment;
mod fingerprint;
pub mod host;
mod locked;
mod python;
mod resolve;
mod root;

pub use environment::{Description, Environment, Kind, Settings};
pub use python::PythonTool;
pub use root::Throwaway;
