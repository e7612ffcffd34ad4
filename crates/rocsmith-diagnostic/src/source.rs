//! Text files that people write, and places in them.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{Error, Result};

/// A decoded text file. Cloning is cheap.
#[derive(Debug, Clone)]
pub struct SourceFile {
    path: Arc<Path>,
    text: Arc<str>,
}

impl SourceFile {
    pub fn new(path: impl AsRef<Path>, text: &str) -> Self {
        SourceFile { path: path.as_ref().into(), text: text.into() }
    }

    /// Reads UTF-8, or UTF-16 with a byte order mark. Line ends become `\n`.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = std::fs::read(path).map_err(|cause| {
            Error::bad_input(format!("cannot read {}: {cause}", path.display()))
        })?;
        let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
        let file = Self::new(path, &text.replace("\r\n", "\n").replace('\r', "\n"));
        match file.text.find(['\u{fffd}', '\0']) {
            Some(start) if malformed || file.text.contains('\0') => {
                Err(Error::bad_input(format!("this file is not {} text", encoding.name()))
                    .at(file.place(start..start))
                    .help("save it as UTF-8"))
            }
            _ => Ok(file),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The place of a range of bytes of [`Self::text`].
    pub fn place(&self, span: Range<usize>) -> Place {
        let start = self.text.floor_char_boundary(span.start);
        let line_start = self.text[..start].rfind('\n').map_or(0, |at| at + 1);
        let line_end = self.text[start..].find('\n').map_or(self.text.len(), |at| start + at);
        let end = self.text.floor_char_boundary(span.end.clamp(start, line_end));
        Place {
            file: self.path.to_path_buf(),
            line: self.text[..start].matches('\n').count() + 1,
            column: self.text[line_start..start].chars().count() + 1,
            width: self.text[start..end].chars().count().max(1),
            line_text: self.text[line_start..line_end].replace(char::is_control, " "),
        }
    }
}

/// A file, and a line and column that count from 1.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    pub file: PathBuf,
    pub line: usize,
    pub column: usize,
    width: usize,
    line_text: String,
}

impl Place {
    /// The line, or the part of a long one around the place, with a mark below it.
    pub(crate) fn excerpt(&self) -> String {
        const REACH: usize = 80;
        let skipped = self.column.saturating_sub(REACH);
        let shown: String = self.line_text.chars().skip(skipped).take(2 * REACH).collect();
        let indent = " ".repeat(self.column - 1 - skipped);
        format!("  | {shown}\n  | {indent}{}", "^".repeat(self.width.min(REACH)))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file.display(), self.line, self.column)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<SourceFile> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        SourceFile::read(file.path())
    }

    #[test]
    fn editors_encodings_give_the_same_text() {
        let utf16: Vec<u8> =
            "\u{feff}é = 1\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in ["é = 1\n".as_bytes(), "\u{feff}é = 1\r\n".as_bytes(), &utf16] {
            assert_eq!(read(bytes).unwrap().text(), "é = 1\n");
        }
    }

    #[test]
    fn a_legacy_code_page_is_refused_at_its_first_byte() {
        let error = read(b"a = 1\nb = \"\xe9\"\n").unwrap_err();
        let place = error.place().unwrap();
        assert_eq!((place.line, place.column), (2, 6));
    }
}
