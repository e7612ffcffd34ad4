//! One file of a packaging folder: what the maintainer has, what rocsmith wrote last, and what it
//! would write now.

use std::collections::{BTreeMap, BTreeSet};

use rocsmith_diagnostic::Date;

use super::Change;
use crate::model::file_name;
use crate::version;

const SPEC_CHANGELOG: &str = "\n%changelog\n";

/// Once these exist, they record history that no recipe knows.
pub(super) fn is_maintainers(path: &str) -> bool {
    path.ends_with(".symbols") || path == "changelog"
}

/// Whether `own` is `original` with no more than hand edits: it has most of its lines.
pub(super) fn descends_from(own: &[u8], original: &[u8]) -> bool {
    let lines = |text| <[u8]>::split(text, |byte| *byte == b'\n').filter(|line| !line.is_empty());
    let (own, original) = (BTreeSet::from_iter(lines(own)), BTreeSet::from_iter(lines(original)));
    original.intersection(&own).count() * 4 >= original.len() * 3
}

/// What happens to the file, and its new text if it gets one. `None` if there is nothing to say.
pub(super) fn merge(
    path: &str,
    base: Option<&[u8]>,
    own: &[u8],
    new: &[u8],
    now: u64,
) -> Option<(Change, Option<Vec<u8>>)> {
    let text = |bytes| String::from_utf8_lossy(bytes);
    let (change, result) = match file_name(path) {
        "changelog" => {
            (Change::Updated, [&*debian_entry(&text(own), &text(new), now), own].concat())
        }
        "Manifest" => (Change::Updated, manifest(&text(own), &text(new))),
        "categories" => (Change::Updated, union(&text(own), &text(new))),
        _ if is_maintainers(path) => return None,
        name if name.ends_with(".spec") => spec(base, own, new, now),
        _ => lines(base, own, new),
    };
    match change {
        _ if result != own => Some((change, Some(result))),
        _ if text(own).lines().any(|line| line.starts_with("<<<<<<< ")) => {
            Some((Change::Conflict, None))
        }
        Change::Merged => Some((Change::Edited, None)),
        _ => None,
    }
}

fn lines(base: Option<&[u8]>, own: &[u8], new: &[u8]) -> (Change, Vec<u8>) {
    match base {
        _ if own == new || base == Some(own) => (Change::Updated, new.into()),
        None => (Change::Unknown, new.into()),
        Some(base) => match diffy::merge_bytes(base, own, new) {
            Ok(merged) => (Change::Merged, merged),
            Err(marked) => (Change::Conflict, marked),
        },
    }
}

/// Whether `new` is a later release than `top`, or a later packaging of it.
fn is_news(top: &str, new: &str) -> bool {
    version::order(top).zip(version::order(new)).is_none_or(|(top, new)| top < new)
}

/// `entry` with the epoch of `top` before its version, without which it would sort lower.
fn with_epoch(entry: &str, top: &str, new: &str) -> String {
    let epoch = top.split_once(':').map(|(epoch, _)| format!("{epoch}:")).unwrap_or_default();
    entry.replacen(new, &format!("{epoch}{new}"), 1)
}

/// What goes on top of the maintainer's changelog, which may be nothing.
fn debian_entry(own: &str, new: &str, now: u64) -> Vec<u8> {
    let version = |text| Some(str::split_once(text, '(')?.1.split_once(')')?.0);
    let (top, version) = (version(own).unwrap_or_default(), version(new).unwrap_or_default());
    let entry = new.rsplit_once(">  ").filter(|_| is_news(top, version)).map(|(entry, _)| {
        format!("{}>  {}\n\n", with_epoch(entry, top, version), Date::from_epoch(now).rfc_2822())
    });
    entry.unwrap_or_default().into()
}

fn spec(base: Option<&[u8]>, own: &[u8], new: &[u8], now: u64) -> (Change, Vec<u8>) {
    fn split(text: &[u8]) -> (&[u8], &[u8]) {
        let mark = SPEC_CHANGELOG.as_bytes();
        let at = text.windows(mark.len()).position(|window| window == mark);
        at.map_or((text, &[]), |at| (&text[..at], &text[at + mark.len()..]))
    }
    let ((own_body, own_log), (new_body, new_log)) = (split(own), split(new));
    let (change, body) = lines(base.map(|base| split(base).0), own_body, new_body);
    let (own_text, new_text) = (String::from_utf8_lossy(own_log), String::from_utf8_lossy(new_log));
    let version = |log| str::lines(log).next()?.split_whitespace().last();
    let (top, version) = (version(&own_text).unwrap_or(""), version(&new_text).unwrap_or(""));
    let is_wanted = !own_text.contains("%autochangelog") && is_news(top, version);
    // `* Sat Jan 01 2000 ` stands before the rest.
    let entry = new_text.splitn(6, ' ').last().filter(|_| is_wanted).map(|rest| {
        let Date { year, month, day, weekday, .. } = Date::from_epoch(now);
        format!("* {weekday} {month} {day:02} {year} {}\n", with_epoch(rest, top, version))
    });
    let entry = entry.unwrap_or_default();
    (change, [&body, SPEC_CHANGELOG.as_bytes(), entry.as_bytes(), own_log].concat())
}

/// Earlier ebuilds still need their lines.
fn manifest(own: &str, new: &str) -> Vec<u8> {
    let by_file = |line| (str::split(line, ' ').take(2).collect::<Vec<_>>(), format!("{line}\n"));
    let lines = BTreeMap::from_iter(own.lines().chain(new.lines()).map(by_file));
    String::from_iter(lines.into_values()).into()
}

fn union(own: &str, new: &str) -> Vec<u8> {
    let added = new.lines().filter(|line| !own.lines().any(|known| known == *line));
    String::from_iter(own.lines().chain(added).map(|line| format!("{line}\n"))).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changelog_that_is_ahead_of_the_recipe_gets_no_entry() {
        assert!(!is_news("6.4.3-5", "6.4.3-1") && !is_news("1:6.4.3+dfsg-1~bpo1", "6.4.3-1"));
        assert!(is_news("6.4.3-1", "6.4.3-2") && is_news("6.4.3-5", "6.4.4-1"));
        assert!(!is_news("6.4.10-1", "6.4.9-1") && !is_news("7.0-1", "7.0~rc1-1"));
    }

    #[test]
    fn a_new_entry_keeps_the_epoch() {
        let entry = debian_entry("a (2:1.0-3) sid", "a (1.1-1) sid\n -- M <m@x>  date", 0);
        assert!(entry.starts_with(b"a (2:1.1-1) sid\n -- M <m@x>  Thu, 01 Jan 1970"));
    }
}
