//! Runs the generated kernels against an f64 reference.

mod emulated;
mod emulator;
mod emulator_checks;
mod far_apart;
mod installed;
mod reference;
