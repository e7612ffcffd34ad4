//! The text of a database: one record a line, `KEY=ID:VALUES;ID:VALUES`.
//!
//! A change is made to the text itself and not to what was understood of it, so whatever another
//! program or a later version wrote there stays.

use std::collections::HashMap;
use std::io;

use rocsmith_diagnostic::{StoredFormat, without_byte_order_mark};

use super::names::Kind;
use super::{FindEntry, invalid};

const FORMAT: StoredFormat = StoredFormat { program: "solver", newest: 1 };
/// Starts a line that names the format. MIOpen's files have none, and are of the first.
const FORMAT_LINE: &[u8] = b"# format ";

/// What a record says of one solver.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Item {
    pub id: String,
    pub values: String,
}

impl Item {
    pub fn new(id: &str, values: &str) -> Item {
        Item { id: id.into(), values: values.into() }
    }

    pub fn parse(text: &[u8], kind: Kind) -> Option<Item> {
        let (id, values) = split_once(text, b':')?;
        Some(Item::new(part(id)?, part(values)?)).filter(|item| item.is_well_formed(kind))
    }

    pub fn is_well_formed(&self, kind: Kind) -> bool {
        is_part(&self.id)
            && is_part(&self.values)
            && (kind == Kind::Perf || FindEntry::parse(&self.id, &self.values).is_some())
    }
}

/// What a reader makes of a file.
#[derive(Debug, Default)]
pub struct Records {
    pub by_key: HashMap<String, Vec<Item>>,
    /// The numbers of the lines of which some or all was skipped.
    pub malformed_lines: Vec<usize>,
}

pub struct Text {
    /// Without their ends, and not always UTF-8.
    lines: Vec<Vec<u8>>,
    line_end: &'static [u8],
}

impl Text {
    /// Takes what editors and PowerShell make of ASCII: a byte order mark, UTF-16, CRLF.
    /// A file of a later format is refused, and so neither read nor written.
    pub fn decode(bytes: &[u8]) -> io::Result<Text> {
        let bytes = without_byte_order_mark(bytes).ok_or_else(|| invalid("it is broken UTF-16"))?;
        let mut lines: Vec<Vec<u8>> = Vec::new();
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            let line = line.strip_suffix(b"\n").unwrap_or(line);
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            lines.extend(line.split(|&byte| byte == b'\r').map(without_marks).map(Vec::from));
        }
        for found in lines.iter().filter_map(|line| stated_format(line)) {
            FORMAT.check(found, "it").map_err(|error| invalid(error.message()))?;
        }
        let first = bytes.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        Ok(Text { lines, line_end: if first.ends_with(b"\r\n") { b"\r\n" } else { b"\n" } })
    }

    pub fn encode(&self) -> Vec<u8> {
        let parts = Vec::from_iter(self.lines.iter().flat_map(|line| [line, self.line_end]));
        let bytes = parts.concat();
        // A line of UTF-16 that has moved to the top would pass for the mark of the whole file.
        let is_plain = without_byte_order_mark(&bytes).is_some_and(|it| *it == *bytes);
        if is_plain { bytes } else { [self.line_end, &bytes].concat() }
    }

    /// Each with the number of its line and its key. `None` stands for malformed text.
    pub fn items(&self, kind: Kind) -> impl Iterator<Item = (usize, &str, Option<Item>)> {
        let is_record =
            |line: &[u8]| !line.trim_ascii().is_empty() && stated_format(line).is_none();
        let lines = (1..).zip(&self.lines).filter(move |(_, line)| is_record(line));
        lines.flat_map(move |(number, line)| {
            let (key, texts) = split_record(line).unwrap_or(("", vec![b""]));
            texts.into_iter().map(move |text| (number, key, Item::parse(text, kind)))
        })
    }

    /// Lines with one key, as in two files that were joined, add up. The first of an ID counts.
    pub fn records(&self, kind: Kind) -> Records {
        let mut records = Records::default();
        for (number, key, item) in self.items(kind) {
            let Some(item) = item else {
                records.malformed_lines.push(number);
                continue;
            };
            let record = records.by_key.entry(key.into()).or_default();
            if record.iter().all(|earlier| earlier.id != item.id) {
                record.push(item);
            }
        }
        records.malformed_lines.dedup();
        records
    }

    /// Replaces whatever the record says of this item's solver.
    pub fn set(&mut self, key: &str, item: &Item) {
        self.unset(key, &item.id);
        let text = format!("{}:{}", item.id, item.values);
        let record = self.lines.iter_mut().find_map(|line| {
            let (_, mut texts) = split_record(line).filter(|(found, _)| *found == key)?;
            texts.push(text.as_bytes());
            Some((join_record(key, &texts), line))
        });
        match record {
            Some((longer, line)) => *line = longer,
            None => self.lines.push(join_record(key, &[text.as_bytes()])),
        }
    }

    /// Removes whatever the record says of this solver.
    pub fn unset(&mut self, key: &str, id: &str) {
        self.remove(key, |text| {
            split_once(text, b':').and_then(|(found, _)| part(found)) == Some(id)
        });
    }

    /// A line goes with its last item.
    pub fn remove(&mut self, key: &str, is_unwanted: impl Fn(&[u8]) -> bool) {
        self.lines.retain_mut(|line| {
            let Some((_, mut texts)) = split_record(line).filter(|(found, _)| *found == key) else {
                return true;
            };
            texts.retain(|text| !is_unwanted(text));
            let is_kept = !texts.is_empty();
            *line = join_record(key, &texts);
            is_kept
        });
    }
}

/// Whether it can be a key, an ID or values, and be read back as it is.
pub fn is_part(text: &str) -> bool {
    let is_allowed = |byte| matches!(byte, b' '..=b'~') && !b";:=".contains(&byte);
    !text.is_empty() && text.trim_ascii() == text && text.bytes().all(is_allowed)
}

/// Files that were joined have their marks of UTF-8 in the middle.
fn without_marks(mut line: &[u8]) -> &[u8] {
    while let Some(rest) = line.strip_prefix("\u{feff}".as_bytes()) {
        line = rest;
    }
    line
}

fn part(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes.trim_ascii()).ok().filter(|text| is_part(text))
}

/// The key, and the text of each item.
fn split_record(line: &[u8]) -> Option<(&str, Vec<&[u8]>)> {
    let (key, rest) = split_once(line, b'=')?;
    let texts = rest.split(|&byte| byte == b';').filter(|text| !text.trim_ascii().is_empty());
    Some((part(key)?, texts.collect()))
}

fn join_record(key: &str, texts: &[&[u8]]) -> Vec<u8> {
    [key.as_bytes(), b"=", &texts.join(&b';')].concat()
}

fn split_once(bytes: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let at = bytes.iter().position(|&byte| byte == separator)?;
    Some((&bytes[..at], &bytes[at + 1..]))
}

fn stated_format(line: &[u8]) -> Option<u64> {
    part(line.strip_prefix(FORMAT_LINE)?)?.parse().ok()
}
