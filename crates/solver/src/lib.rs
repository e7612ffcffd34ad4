//! Says which kernels can compute a convolution, and launches them on an AMD GPU.
//!
//! The public interface is the C API of `include/solver/solver.h`. The only Rust interface is
//! `private`, which is for fin and is off by default.

mod capi;
mod context;
mod convolution;
#[allow(dead_code)] // Until the solvers use it.
mod db;
mod error;
mod gpu;
mod installed;
mod interface;
mod own_file;
mod registry;
mod solution;
mod solvers;

#[cfg(feature = "private-interface")]
pub mod private;
