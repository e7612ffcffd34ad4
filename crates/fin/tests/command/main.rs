//! The command, called as Tuna calls it.

mod compiling;
mod db_test;
mod evaluating;
mod protocol;
#[allow(dead_code)]
#[path = "../../../solver/tests/stand_in/mod.rs"]
mod stand_in;
mod tuner;
