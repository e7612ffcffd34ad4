//! Picks from a failed command's output the lines that say what went wrong.

use std::collections::VecDeque;

const MOST_LINES: usize = 20;
const LONGEST_LINE: usize = 300;

/// How compilers, linkers, CMake, cargo, apt, dpkg and rpm mark an error.
const MARKS_WITHIN: [&str; 4] =
    [": error:", ": fatal error:", ": error ", "undefined reference to"];
const MARKS_AT_START: [&str; 5] = ["error:", "error[", "CMake Error", "E: ", "bwrap: "];

/// The first error with what follows it, or else the end of the output.
#[derive(Default)]
pub(crate) struct Evidence {
    lines: VecDeque<String>,
    found_error: bool,
}

impl Evidence {
    pub(crate) fn see(&mut self, line: &str) {
        let is_error = MARKS_AT_START.iter().any(|mark| line.starts_with(mark))
            || MARKS_WITHIN.iter().any(|mark| line.contains(mark));
        if is_error && !self.found_error {
            self.found_error = true;
            self.lines.clear();
        }
        if self.lines.len() == MOST_LINES {
            if self.found_error {
                return;
            }
            self.lines.pop_front();
        }
        self.lines.push_back(line.chars().take(LONGEST_LINE).collect());
    }

    pub(crate) fn excerpt(self) -> String {
        Vec::from(self.lines).join("\n")
    }
}
