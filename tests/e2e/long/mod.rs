//! One module per long part of `cargo xtask ci`.

mod distros;
mod large;
mod unprivileged;
mod upstream;
