//! The text above a patch's diff as a commit's message, and back.

const MAIL_FIELDS: [&str; 5] = ["From ", "Date:", "MIME-Version:", "Content-Type:", "Content-Tr"];

/// All that stands above the diff.
pub(super) fn head(patch: &[u8]) -> &[u8] {
    let lines = Vec::from_iter(patch.split_inclusive(|byte| *byte == b'\n'));
    let is_text = |at: &usize| {
        let names_files = lines.get(at + 1).is_some_and(|next| next.starts_with(b"+++ "));
        let starts = |start: &[u8]| lines[*at].starts_with(start);
        !(starts(b"diff -") || starts(b"Index: ") || (starts(b"--- ") && names_files))
    };
    &patch[..(0..lines.len()).take_while(is_text).map(|at| lines[at].len()).sum()]
}

/// The message, and the author if one is named. It reads DEP-3, git's mails and plain prose.
pub(super) fn to_message(patch: &[u8], name: &str) -> (String, Option<String>) {
    let head = String::from_utf8_lossy(head(patch)).replace('\0', "");
    let (mut description, mut rest, mut author) = (Vec::new(), Vec::new(), None);
    let mut continued = None;
    for line in head.lines().take_while(|line| line.trim_end() != "---") {
        let (field, value) = line.split_once(": ").unwrap_or_default();
        match (continued, field) {
            (Some("Subject"), _) if line.starts_with(' ') => {
                description.last_mut().into_iter().for_each(|last: &mut String| *last += line);
                continue;
            }
            (Some("Description"), _) if line.starts_with(' ') => {
                description.push(if line.trim() == "." { String::new() } else { line[1..].into() });
                continue;
            }
            (_, "Subject" | "Description") if description.is_empty() => {
                let tagged = value.strip_prefix("[PATCH").and_then(|it| it.split_once("] "));
                description.push(tagged.map_or(value, |(_, title)| title).to_string());
            }
            (_, "Author" | "From") if author.is_none() && value.contains(" <") => {
                author = Some(value.trim().to_string());
            }
            _ if rest.is_empty() && MAIL_FIELDS.iter().any(|start| line.starts_with(start)) => {}
            _ => rest.push(line),
        }
        continued = Some(field);
    }
    let (title, more) = description.split_at(description.len().min(1));
    let parts = [title.join(""), more.join("\n"), rest.join("\n")];
    let parts = Vec::from_iter(parts.iter().map(|it| it.trim()).filter(|it| !it.is_empty()));
    (if parts.is_empty() { name.into() } else { parts.join("\n\n") }, author)
}

/// In the form of DEP-3 that `git am` reads too.
pub(super) fn from_message(message: &str, author: &str) -> String {
    let (title, body) = message.split_once("\n\n").unwrap_or((message, ""));
    // patch would take such a line for the start of the diff.
    let harmless = |line: &str| match ["---", "+++ ", "diff -", "Index: ", "@@ "]
        .iter()
        .any(|it| line.starts_with(it))
    {
        true => format!("> {line}\n"),
        false => format!("{line}\n"),
    };
    let body = String::from_iter(body.lines().map(harmless));
    format!("From: {author}\nSubject: {}\n\n{body}---\n", title.replace('\n', " "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_header_gives_the_same_commit() {
        let message = "Find the library\n\nIt has moved.\n\nForwarded: no";
        let author = "Demo <demo@example.org>";
        for head in [
            format!(
                "Description: Find the library\n It has moved.\nAuthor: {author}\nForwarded: no\n"
            ),
            format!(
                "From 0abc Mon Sep 17 00:00:00 2001\nFrom: {author}\nDate: today\n\
                 Subject: [PATCH 1/2] Find the\n library\n\nIt has moved.\n\nForwarded: no\n---\n a | 1 +\n"
            ),
            from_message(message, author).replace('\n', "\r\n"),
        ] {
            let patch = format!("{head}--- a/a\n+++ b/a\n");
            assert_eq!(super::head(patch.as_bytes()), head.as_bytes());
            assert_eq!(to_message(patch.as_bytes(), "x"), (message.into(), Some(author.into())));
        }
        assert_eq!(to_message(b"--- a/a\n+++ b/a\n", "bare.patch"), ("bare.patch".into(), None));
    }
}
