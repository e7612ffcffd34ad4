//! One module per long part of `cargo xtask ci`.

mod distros;
mod environments;
mod large;
mod math;
mod remote;
mod unprivileged;
mod upstream;
