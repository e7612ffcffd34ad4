//! The commands that CMake says it ran.

use serde::Deserialize;

#[derive(Deserialize)]
pub(crate) struct Call {
    pub(crate) cmd: String,
    pub(crate) args: Vec<String>,
    pub(crate) file: String,
    pub(crate) line: u64,
}

/// Reads the format `json-v1`.
pub(crate) fn calls(trace: &str) -> Vec<Call> {
    trace.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

impl Call {
    pub(crate) fn is(&self, command: &str) -> bool {
        self.cmd.eq_ignore_ascii_case(command)
    }

    /// The arguments that follow the first of `keywords`, with lists opened.
    pub(crate) fn after<'a>(&'a self, keywords: &[&str]) -> impl Iterator<Item = &'a str> {
        let words = self.args.iter().flat_map(|it| it.split(';'));
        words.skip_while(|word| !keywords.contains(word)).skip(1)
    }
}
