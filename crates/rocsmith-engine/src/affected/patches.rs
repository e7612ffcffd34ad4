//! Which files a patch changes. Too many paths do no harm, but one too few would hide a change.

use std::collections::BTreeSet;
use std::path::PathBuf;

use rocsmith_recipe::{Patch, inner_path};

/// From the source's root. `None` unless all of `text` is a unified diff with plain names.
pub(super) fn files_of(patch: &Patch, text: &str) -> Option<BTreeSet<PathBuf>> {
    // patch also finds a diff that is indented as a whole.
    let lines = Vec::from_iter(text.lines().map(str::trim));
    let (strip, mut names) = (patch.strip as usize, Vec::new());
    for (at, line) in lines.iter().enumerate() {
        let next = lines.get(at + 1).and_then(|next| next.strip_prefix("+++ "));
        if let (Some(old), Some(new)) = (line.strip_prefix("--- "), next) {
            names.extend([old, new].map(without_date));
        } else if let Some(pair) = line.strip_prefix("diff --git ") {
            // This alone names a file that is only renamed, or whose mode changes.
            let (old, new) = pair.split_once(' ').filter(|(_, new)| !new.contains(' '))?;
            names.extend([old, new]);
        } else if starts_another_kind_of_hunk(line) {
            return None;
        }
    }
    names.retain(|name| *name != "/dev/null");
    let place = |name: &str| {
        let below = name.splitn(strip + 1, '/').nth(strip).filter(|_| !name.starts_with('"'))?;
        Some(patch.folder.join(inner_path(below).ok()?))
    };
    names.into_iter().map(place).collect::<Option<BTreeSet<_>>>().filter(|it| !it.is_empty())
}

fn without_date(name: &str) -> &str {
    name.split('\t').next().unwrap_or(name).trim()
}

/// `*** 1,4 ****` of a context diff, or `3,4c3` of a plain one.
fn starts_another_kind_of_hunk(line: &str) -> bool {
    let is_range = |text: &str| text.chars().all(|c| c.is_ascii_digit() || c == ',');
    let is_context = line.starts_with("*** ") && line.ends_with(" ****");
    let ranges = line.split_once(['a', 'c', 'd']);
    is_context || ranges.is_some_and(|(old, new)| !old.is_empty() && is_range(old) && is_range(new))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(strip: u32, text: &str) -> Option<String> {
        let files = files_of(&Patch { strip, ..Patch::default() }, text)?;
        Some(Vec::from_iter(files.iter().map(rocsmith_os::path::forward_slashes)).join(" "))
    }

    #[test]
    fn every_file_is_found_however_it_changes() {
        let text = "Subject: Mend\n---\n\
                    --- a/docs/a.md\t2024-01-01\r\n+++ b/docs/a.md\t2024-01-02\r\n@@ -1 +1 @@\n-a\n+b\n\
                    --- /dev/null\n+++ b/new.c\n@@ -0,0 +1 @@\n+c\n\
                    diff --git a/k.hip b/docs/k.hip\nrename from k.hip\nrename to docs/k.hip\n";
        assert_eq!(files(1, text).unwrap(), "docs/a.md docs/k.hip k.hip new.c");
        assert_eq!(files(0, "--- docs/a\n+++ docs/a\n").unwrap(), "docs/a");
    }

    #[test]
    fn what_cannot_be_read_for_sure_names_no_file() {
        let docs = "--- a/docs/a\n+++ b/docs/a\n@@ -1 +1 @@\n-a\n+b\n";
        for rest in [
            "*** a/k.hip\n--- b/k.hip\n***************\n*** 1 ****\n! a\n--- 1 ----\n! b\n",
            "Index: a/k.hip\n1c1\n< a\n---\n> b\n",
            "--- \"a/k\\303.hip\"\n+++ \"b/k\\303.hip\"\n",
            "diff --git a/docs/a b/k.hip b/docs/b\n",
            "--- a/docs/../k.hip\n+++ b/docs/../k.hip\n",
            "--- k.hip\n+++ k.hip\n",
        ] {
            assert_eq!(files(1, &format!("{docs}{rest}")), None, "{rest}");
        }
        assert_eq!(files(1, "only prose\n"), None);
    }
}
