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

/// A command that ends the phase if it fails. Long ones are continued between `phrases`.
pub(super) fn or_die(phrases: impl IntoIterator<Item = String>) -> Vec<String> {
    // pkgcheck allows 120, and this leaves room for the tabs and the ending.
    const WIDTH: usize = 96;
    let mut lines: Vec<String> = Vec::new();
    for phrase in phrases {
        match lines.last_mut() {
            None => lines.push(phrase),
            Some(line) if line.len() + phrase.len() < WIDTH => *line += &format!(" {phrase}"),
            Some(line) => {
                *line += " \\";
                lines.push(format!("\t{phrase}"));
            }
        }
    }
    lines.last_mut().into_iter().for_each(|last| *last += " || die");
    lines
}

/// A variable that holds a list of words, which are already escaped. Nothing if there are none.
pub(super) fn list(name: &str, items: &[String]) -> Vec<String> {
    match items {
        [] => Vec::new(),
        [only] => vec![format!("{name}=\"{only}\"")],
        _ => block(&format!("{name}=\""), items.to_vec(), "\""),
    }
}
