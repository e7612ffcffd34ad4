//! One module per long part of `cargo xtask ci`.

mod distros;
mod environments;
mod large;
mod math;
mod unprivileged;
mod upstream;
