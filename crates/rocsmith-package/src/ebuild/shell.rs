//! Bash as an ebuild writes it. Text from a recipe reaches an ebuild only through here.

use rocsmith_recipe::{Placeholder, Template};

/// Makes `text` literal between double quotes.
pub(super) fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if matches!(c, '\\' | '"' | '$' | '`') {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// One word, with quotes only where it needs them.
pub(super) fn word(text: &str) -> String {
    quote(escape(text))
}

/// One word, in which each placeholder becomes the bash that `value` gives.
pub(super) fn expand(template: &Template, value: impl Fn(Placeholder) -> String) -> String {
    quote(template.render(escape, value))
}

/// `escaped` is bash that is fit to stand between double quotes.
pub(super) fn quote(escaped: String) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:,+@".contains(c);
    // Anywhere else, `=` could make the word an assignment.
    let is_option = escaped.starts_with('-');
    match !escaped.is_empty() && escaped.chars().all(|c| is_plain(c) || (c == '=' && is_option)) {
        true => escaped,
        false => format!("\"{escaped}\""),
    }
}

/// `lines` between `open` and `close`, one tab deeper. Line breaks inside them are left alone.
pub(super) fn block(
    open: &str,
    lines: impl IntoIterator<Item = String>,
    close: &str,
) -> Vec<String> {
    let indented = lines.into_iter().map(|line| format!("\t{line}"));
    [open.into()].into_iter().chain(indented).chain([close.into()]).collect()
}

pub(super) fn function(name: &str, body: impl IntoIterator<Item = String>) -> Vec<String> {
    block(&format!("{name}() {{"), body, "}")
}

/// A variable that holds a list of words, which are already escaped. Nothing if there are none.
pub(super) fn list(name: &str, items: Vec<String>) -> Vec<String> {
    match &items[..] {
        [] => Vec::new(),
        [only] => vec![format!("{name}=\"{only}\"")],
        _ => block(&format!("{name}=\""), items, "\""),
    }
}
