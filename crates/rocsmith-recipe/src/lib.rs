//! The files of a stack, read and checked: `stack.toml`, components, patch series and the lock.
//! Nothing here starts a process or touches the network.

mod build;
mod component;
mod document;
mod graph;
mod install;
mod layout;
mod lock;
mod series;
mod source;
mod stack;
mod template;
mod version;

pub use build::{Build, BuildSystem, CargoBuild, CmakeBuild, HipDriver};
pub use component::{Component, Dependency, GpuCode};
pub use document::Located;
pub use install::{InstallFrom, InstallRule};
pub use layout::Layout;
pub use lock::{Lock, LockedPackage};
pub use series::Patch;
pub use source::Source;
pub use stack::{EnvironmentSettings, Stack};
pub use template::{Placeholder, Template};
pub use version::{Stage, Version};
