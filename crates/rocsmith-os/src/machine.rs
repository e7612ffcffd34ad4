//! Facts about this machine and its user.

pub use crate::sys::machine::{
    TEMPORARY_VARIABLES, host_name, short_temporary_folder, usable_memory, users_cache,
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_machine_tells_its_name_and_memory() {
        assert!(!host_name().is_empty() && !host_name().contains(['\0', '\n']));
        assert!((1 << 20..1 << 50).contains(&usable_memory().unwrap()));
    }
}
