//! The `[test]` table: one command that shows that the installed component works.

use rocsmith_diagnostic::Result;
use serde::Deserialize;
use toml::Spanned;

use crate::document::Document;
use crate::{Placeholder, Template};

#[derive(Debug, Clone)]
pub struct SmokeTest {
    /// A program and its arguments, as they are once installed. It is never empty.
    pub command: Vec<Template>,
    pub needs_gpu: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct RawSmokeTest {
    command: Spanned<Vec<Spanned<String>>>,
    needs_gpu: Option<bool>,
}

impl RawSmokeTest {
    pub(crate) fn read(&self, document: &Document) -> Result<SmokeTest> {
        Ok(SmokeTest {
            command: document.command(&self.command, Placeholder::INSTALLED)?,
            needs_gpu: self.needs_gpu.unwrap_or(true),
        })
    }
}
