//! Finds the GPU code in a file, a folder or a package, and judges it against a list of GPUs.
//! Reading a single file's bytes is the job of `rocsmith-offload`.
//!
//! [`inspect`] does all the I/O. The [`Inventory`] that it returns is plain data, and so is each
//! [`Verdict`] on it and the [`Diff`] of two.

mod component;
mod diff;
mod family;
mod inventory;
mod json;
mod kernel_table;
mod package;
mod reservation;
mod rules;
mod table;
mod verdict;
mod walk;

pub use component::{check_component, reservations_among};
pub use diff::{Diff, Regression};
pub use inventory::{File, Inventory, Package};
pub use reservation::Reservation;
pub use rocsmith_offload::Detail;
pub use verdict::{Fault, FaultKind, Verdict};
pub use walk::{Options, inspect, inspect_with};
