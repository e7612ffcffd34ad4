//! Bash as an ebuild lays it out.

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
pub(super) fn list(name: &str, items: &[String]) -> Vec<String> {
    match items {
        [] => Vec::new(),
        [only] => vec![format!("{name}=\"{only}\"")],
        _ => block(&format!("{name}=\""), items.to_vec(), "\""),
    }
}
