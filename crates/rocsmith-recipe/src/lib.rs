//! The files of a stack, read and checked: `stack.toml`, components, patch series and the lock.
//! Nothing here starts a process or touches the network.

mod build;
mod build_table;
mod claims;
mod component;
mod dependency_names;
mod distro;
mod document;
mod environment;
mod graph;
mod install;
mod layout;
mod lint;
mod lock;
mod series;
mod settings;
mod setup;
mod smoke_test;
mod source;
mod source_tree;
mod stack;
mod subproject;
mod template;
mod version;

pub use build::{Build, BuildSystem, CargoBuild, CmakeBuild, GpuOptions, HipDriver};
pub use claims::{Claim, Role};
pub use component::{Component, Dependency, GpuCode, check_name, parse_license};
pub use dependency_names::DependencyNames;
pub use distro::{Distro, FieldEdit, Overrides};
pub use document::{Located, debian_name, inner_path};
pub use environment::{EnvironmentSettings, Repository, Tarball};
pub use install::{InstallFrom, InstallRule};
pub use layout::{Layout, RocmRelease};
pub use lint::{LintReasons, Linter};
pub use lock::{HostToolchain, Lock, LockedPackage};
pub use series::Patch;
pub use settings::Values;
pub use setup::{Platform, Profile, Setup};
pub use smoke_test::SmokeTest;
pub use source::{Origin, Source, download_url, file_url};
pub use source_tree::{Extra, Parent, SourceTree, Substitution};
pub use stack::Stack;
pub use template::{Placeholder, Template};
pub use version::{Stage, Version};
