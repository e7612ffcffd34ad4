//! The files of a stack, read and checked: `stack.toml`, components, patch series and the lock.
//! Nothing here starts a process or touches the network.

mod build;
mod claims;
mod component;
mod dependency_names;
mod distro;
mod document;
mod graph;
mod install;
mod layout;
mod lint;
mod lock;
mod series;
mod smoke_test;
mod source;
mod stack;
mod template;
mod version;

pub use build::{Build, BuildSystem, CargoBuild, CmakeBuild, HipDriver};
pub use claims::{Claim, Role};
pub use component::{Component, Dependency, GpuCode};
pub use dependency_names::DependencyNames;
pub use distro::{Distro, FieldEdit, Overrides};
pub use document::Located;
pub use install::{InstallFrom, InstallRule};
pub use layout::{Layout, RocmRelease};
pub use lint::{LintReasons, Linter};
pub use lock::{Lock, LockedPackage};
pub use series::Patch;
pub use smoke_test::SmokeTest;
pub use source::Source;
pub use stack::{EnvironmentSettings, Stack};
pub use template::{Placeholder, Template};
pub use version::{Stage, Version};
