//! Warnings about what was skipped, where the call itself still succeeds.

use std::io::Write;

/// To standard error, unless `SOLVER_LOG` is `off`.
pub(crate) fn warn(message: &str) {
    if std::env::var_os("SOLVER_LOG").is_none_or(|level| level != "off") {
        // Unlike `eprintln!`, this survives a closed stream.
        let _ = std::io::stderr().write_all(format!("solver: warning: {message}\n").as_bytes());
    }
}
