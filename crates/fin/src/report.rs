//! Failures as text: for standard error, and for the output file.

use std::fmt::Display;
use std::io::{Write, stderr};

use rocsmith_diagnostic::Error;

/// A compiler may say far more than belongs in a column of a table.
const LONGEST_REASON: usize = 1000;

pub fn warn(message: impl Display) {
    let _ = writeln!(stderr(), "warning: {message}");
}

pub(crate) fn one_line(error: &Error) -> String {
    let details = error.details().iter().map(|detail| format!(": {detail}"));
    let help = error.next_step().map(|help| format!(" ({help})"));
    let text: String =
        [error.message().to_owned()].into_iter().chain(details).chain(help).collect();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Tuna puts a reason into SQL as it is, and takes one with the word `Legacy` for a pass.
pub(crate) fn safe_reason(reason: &str) -> String {
    let safe = |character| match character {
        '\'' => '`',
        '\\' => '/',
        ' '..='~' => character,
        _ => '?',
    };
    reason.replace("Legacy", "legacy").chars().map(safe).take(LONGEST_REASON).collect()
}
