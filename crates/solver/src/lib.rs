//! Picks, tunes and launches kernels for convolutions and matrix products on an AMD GPU.
//!
//! The public interface is the C API of `include/solver/solver.h`. The only Rust interface is
//! `private`, which is for fin and is off by default.

mod capi;
mod context;
mod db;
mod error;
mod find;
mod gpu;
mod installed;
mod interface;
mod log;
mod options;
mod own_file;
mod problem;
mod program;
mod records;
mod registry;
mod search;
mod solution;
mod solvers;
mod time;
mod tuning;

#[cfg(feature = "private-interface")]
pub mod private;
