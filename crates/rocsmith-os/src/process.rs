//! Processes: how they ended, what they used and loaded, and how to leave none behind.

pub use crate::sys::process::{
    Group, LOADER_VARIABLES, exit_code, hand_over, is_ninjas_only_command, shared_libraries,
    wait_with_peak_memory, was_killed_for_memory,
};
