//! Next steps for a name that is not known.

use std::fmt::Display;

/// The known name that `word` is most likely a slip for.
pub fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let letters = |name: &str| {
        let mut letters: Vec<char> = name.chars().collect();
        letters.sort_unstable();
        letters
    };
    known
        .into_iter()
        .map(|name| {
            let lower = name.to_lowercase();
            // Among equally near names, swapped letters and a cut end are the likeliest slips.
            let is_unlikely = letters(&lower) != letters(&word) && !lower.starts_with(&word);
            (strsim::damerau_levenshtein(&word, &lower), is_unlikely, name)
        })
        .filter(|(distance, ..)| *distance <= (word.chars().count() / 3).max(1))
        .min_by_key(|(distance, is_unlikely, _)| (*distance, *is_unlikely))
        .map(|(.., name)| name)
}

/// Suggests the closest known name, or else lists them all.
pub fn did_you_mean<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    match closest(word, known.iter().copied()) {
        Some(name) => format!("did you mean `{name}`?"),
        None => format!("expected one of {}", quoted_list(known)),
    }
}

pub fn quoted_list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| format!("`{item}`")).collect::<Vec<_>>().join(", ")
}
