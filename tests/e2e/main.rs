//! Tests through the real command. Those that need the locked environment are ignored by plain
//! `cargo test`; `cargo xtask ci` runs them, and `--full` adds those in `long`.

mod bad_input;
mod binary_packages;
mod budget;
mod caching;
mod cargo_workspace;
mod compile_once;
mod dependencies;
mod environment;
mod harness;
mod in_tree_stack;
mod launcher;
mod long;
mod offload;
mod refresh;
mod repositories;
mod reproducible;
mod small_stack;
mod source_packages;
mod sources;
mod structure;
mod target_lists;
mod versions;
