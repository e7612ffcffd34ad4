//! The run's one budget of jobs: a GNU jobserver, which ninja, make, cargo and the launcher all
//! draw on. Each component holds one token while it builds.

use std::path::Path;

use rocsmith_diagnostic::{Context, Result};
use rocsmith_os::jobserver::{MOST_TOKENS, Tokens};
use rocsmith_toolchain::{Access, Sandbox};

pub(crate) struct Jobs {
    tokens: Tokens,
    pub(crate) total: usize,
}

/// Goes back when dropped.
pub(crate) struct Token<'a>(&'a Jobs);

impl Jobs {
    pub(crate) fn create(folder: &Path, total: usize) -> Result<Jobs> {
        let total = total.min(MOST_TOKENS);
        Ok(Jobs {
            tokens: Tokens::create(folder, total).context("cannot make a jobserver")?,
            total,
        })
    }

    /// The value of `MAKEFLAGS` by which commands in `sandbox` find the tokens.
    pub(crate) fn make_flags(&self, sandbox: &mut Sandbox) -> String {
        let address = self.tokens.address(|file| sandbox.mount("jobs", file, Access::WhileItLasts));
        format!(" -j{} --jobserver-auth={address}", self.total)
    }

    pub(crate) fn wait_for_one(&self) -> Result<Token<'_>> {
        self.tokens.take_one()?;
        Ok(Token(self))
    }

    /// Every token that is free now, for a tool that can only be told a number.
    pub(crate) fn take_free(&self) -> Result<Vec<Token<'_>>> {
        Ok((0..self.tokens.take_free()?).map(|_| Token(self)).collect())
    }
}

impl Drop for Token<'_> {
    fn drop(&mut self) {
        self.0.tokens.give_back();
    }
}

/// Whether the first number in a tool's `--version` is at least `major.minor`.
pub(crate) fn is_at_least(version_text: &str, major: u32, minor: u32) -> bool {
    let word =
        version_text.split_whitespace().find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    let mut numbers = word.unwrap_or_default().split('.').map(|number| number.parse().unwrap_or(0));
    (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)) >= (major, minor)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_are_counted_and_come_back() {
        let dir = tempfile::tempdir().unwrap();
        let jobs = Jobs::create(dir.path(), 3).unwrap();
        let own = jobs.wait_for_one().unwrap();
        let rest = jobs.take_free().unwrap();
        assert_eq!((rest.len(), jobs.take_free().unwrap().len()), (2, 0));
        drop((own, rest));
        assert_eq!(jobs.take_free().unwrap().len(), 3);
    }

    #[test]
    fn versions_compare_by_number() {
        assert!(is_at_least("1.13.2\n", 1, 13) && is_at_least("GNU Make 4.4.1\n", 4, 4));
        assert!(!is_at_least("1.9.0", 1, 13) && !is_at_least("GNU Make 4.3", 4, 4));
    }
}
