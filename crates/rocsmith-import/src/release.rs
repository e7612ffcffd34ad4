//! Versions in the names of tags, files and folders.

use rocsmith_recipe::Version;

/// The last dotted version in `text`, with the text before it: `rocm-` and `6.4.3`.
pub(crate) fn version_in(text: &str) -> Option<(&str, Version)> {
    let starts = text.char_indices().map(|(at, _)| at).filter(|at| {
        let follows_a_number = text[..*at].ends_with(|c: char| c.is_ascii_digit() || c == '.');
        text[*at..].starts_with(|c: char| c.is_ascii_digit()) && !follows_a_number
    });
    let longest = |start: usize| {
        let is_end =
            |end: &usize| text.get(*end..).is_some_and(|it| !it.starts_with(char::is_alphanumeric));
        let mut versions =
            (start + 1..=text.len()).rev().filter(is_end).flat_map(|end| text[start..end].parse());
        let version = versions.find(|it: &Version| it.numbers().len() > 1)?;
        Some((&text[..start], version))
    };
    starts.filter_map(longest).next_back()
}

/// The ROCm release that one of `labels` shows. `is_amds` admits a bare version, as in `rocfoo-6.4.3`.
pub(crate) fn rocm_release(labels: &[String], is_amds: bool) -> Option<Version> {
    let versions = || labels.iter().filter_map(|label| version_in(label));
    let named = versions().find(|(before, _)| before.to_lowercase().ends_with("rocm-"));
    named.or_else(|| versions().find(|_| is_amds)).map(|(_, version)| version)
}

/// `address` with the version `new` for `old`. `None` if its path does not hold that.
pub fn with_release(address: &str, old: &str, new: &str) -> Option<String> {
    let host_end = address.find("://").and_then(|at| Some(at + 3 + address[at + 3..].find('/')?));
    let is_digit = |c: char| c.is_ascii_digit();
    let is_whole = |at: &usize| {
        *at >= host_end.unwrap_or(0)
            && !address[..*at].trim_end_matches('.').ends_with(is_digit)
            && !address[at + old.len()..].trim_start_matches('.').starts_with(is_digit)
    };
    let places = Vec::from_iter(address.rmatch_indices(old).map(|(at, _)| at).filter(is_whole));
    let mut renewed = address.to_string();
    places.iter().for_each(|at| renewed.replace_range(*at..at + old.len(), new));
    (!places.is_empty()).then_some(renewed)
}

/// Among a repository's references, the tags of `version`. Those that start as `like` does win.
pub fn tag_of<'a>(
    references: impl IntoIterator<Item = &'a String>,
    version: &Version,
    like: Option<&str>,
) -> Vec<&'a String> {
    let start = |tag: &'a String| {
        let name = tag.strip_prefix("refs/tags/")?.strip_suffix(&version.to_string())?;
        (!name.ends_with(|c: char| c.is_ascii_digit() || c == '.')).then_some((tag, name))
    };
    let tags = Vec::from_iter(references.into_iter().filter_map(start));
    let like = like.and_then(|tag| version_in(tag.trim_start_matches("refs/tags/")));
    match tags.iter().find(|(_, start)| like.as_ref().is_some_and(|(it, _)| it == start)) {
        Some((tag, _)) => vec![tag],
        None => tags.into_iter().map(|(tag, _)| tag).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_found_in_any_name() {
        for (text, found) in [
            ("rocm-6.4.3.tar.gz", Some("6.4.3")),
            ("rocprim_6.4.3.orig.tar.gz", Some("6.4.3")),
            ("sha256-v1.10.0-rc1.zip", Some("1.10.0-rc1")),
            ("lib2.0-é-3.1", Some("3.1")),
            ("ROCm-hipBLAS-common-52e19a6", None),
        ] {
            assert_eq!(version_in(text).map(|(_, it)| it.to_string()).as_deref(), found, "{text}");
        }
    }

    #[test]
    fn only_the_version_changes_in_an_address() {
        let renewed = with_release("http://a-0.1/10.1/0.1.2/0.1/foo-0.1.tar", "0.1", "0.2");
        assert_eq!(renewed.unwrap(), "http://a-0.1/10.1/0.1.2/0.2/foo-0.2.tar");
        assert_eq!(with_release("../52e19a6.tar", "0.1", "0.2"), None);
    }

    #[test]
    fn a_tag_like_the_last_one_wins() {
        let tags = ["refs/tags/v6.5", "refs/tags/rocm-6.5", "refs/tags/v16.5", "refs/heads/6.5"]
            .map(String::from);
        let version = "6.5".parse().unwrap();
        assert_eq!(tag_of(&tags, &version, Some("refs/tags/rocm-6.4.3")), [&tags[1]]);
        assert_eq!(tag_of(&tags, &version, None), [&tags[0], &tags[1]]);
    }
}
