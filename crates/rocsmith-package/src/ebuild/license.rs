//! An SPDX expression as a `LICENSE` value.

use std::iter::Peekable;

/// SPDX's names and Gentoo's, where they differ by more than the GNU licences' endings.
const RENAMED: &[(&str, &str)] = &[
    ("BSD-2-Clause", "BSD-2"),
    ("BSD-3-Clause", "BSD"),
    ("BSD-3-Clause-Clear", "Clear-BSD"),
    ("BSD-4-Clause", "BSD-4"),
    ("BSL-1.0", "Boost-1.0"),
    ("NCSA", "UoI-NCSA"),
    ("Zlib", "ZLIB"),
    ("bzip2-1.0.6", "BZIP2"),
];

/// `expression` must be valid, as a recipe's is.
pub(super) fn spell(expression: &str) -> String {
    let spaced = expression.replace('(', " ( ").replace(')', " ) ");
    any_of(&mut spaced.split_whitespace().peekable()).join(" ")
}

/// Returns terms that all apply. `OR` binds less tightly than `AND`.
fn any_of<'a>(words: &mut Peekable<impl Iterator<Item = &'a str>>) -> Vec<String> {
    let mut choices = vec![all_of(words)];
    while take(words, "OR") {
        choices.push(all_of(words));
    }
    if let [_] = choices[..] {
        return choices.concat();
    }
    let group = |terms: &Vec<String>| match &terms[..] {
        [term] => term.clone(),
        _ => format!("( {} )", terms.join(" ")),
    };
    vec![format!("|| ( {} )", choices.iter().map(group).collect::<Vec<_>>().join(" "))]
}

fn all_of<'a>(words: &mut Peekable<impl Iterator<Item = &'a str>>) -> Vec<String> {
    let mut terms = Vec::new();
    loop {
        if take(words, "(") {
            terms.extend(any_of(words));
            take(words, ")");
        } else if let Some(license) = words.next() {
            let exception = if take(words, "WITH") { words.next() } else { None };
            terms.push(name(license, exception));
        }
        if !take(words, "AND") {
            return terms;
        }
    }
}

fn take<'a>(words: &mut Peekable<impl Iterator<Item = &'a str>>, wanted: &str) -> bool {
    words.next_if(|word| word.eq_ignore_ascii_case(wanted)).is_some()
}

/// An exception only grants more, so one that Gentoo has no name for is left out.
fn name(license: &str, exception: Option<&str>) -> String {
    if (license, exception) == ("Apache-2.0", Some("LLVM-exception")) {
        return "Apache-2.0-with-LLVM-exceptions".into();
    }
    if ["GPL-", "LGPL-", "AGPL-"].iter().any(|family| license.starts_with(family)) {
        return license.replace("-only", "").replace("-or-later", "+").replace(".0", "");
    }
    match RENAMED.iter().find(|(spdx, _)| *spdx == license) {
        Some((_, gentoo)) => (*gentoo).into(),
        None => license.rsplit("LicenseRef-").next().unwrap_or(license).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_meaning_of_an_expression() {
        let cases = [
            ("MIT AND BSD-3-Clause", "MIT BSD"),
            ("MIT OR Zlib AND GPL-2.0-or-later", "|| ( MIT ( ZLIB GPL-2+ ) )"),
            ("(MIT OR Apache-2.0) AND LGPL-2.1-only", "|| ( MIT Apache-2.0 ) LGPL-2.1"),
            (
                "Apache-2.0 WITH LLVM-exception AND LicenseRef-Own",
                "Apache-2.0-with-LLVM-exceptions Own",
            ),
        ];
        for (spdx, gentoo) in cases {
            assert_eq!(spell(spdx), gentoo);
        }
    }
}
