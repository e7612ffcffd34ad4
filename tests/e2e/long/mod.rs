//! One module per long part of `cargo xtask ci`.

mod unprivileged;
mod upstream;
