//! The copyright file, in Debian's machine-readable format (DEP-5).

use std::collections::BTreeMap;
use std::path::Path;

use rocsmith_diagnostic::Result;

use super::control::continuation;
use crate::crates::Crate;
use crate::job::{Job, url_word};

const FORMAT: &str = "https://www.debian.org/doc/packaging-manuals/copyright-format/1.0/";

/// Every Debian system has these, and a package must point there in place of a copy.
/// Each comes with a line that only its full text has.
const COMMON: [(&str, &str); 7] = [
    ("Apache-2.0", "TERMS AND CONDITIONS FOR USE, REPRODUCTION, AND DISTRIBUTION"),
    ("CC0-1.0", "CC0 1.0 Universal"),
    ("GPL-2", "Version 2, June 1991"),
    ("LGPL-2.1", "Version 2.1, February 1999"),
    ("LGPL-3", "This version of the GNU Lesser General Public License incorporates"),
    ("GPL-3", "Version 3, 29 June 2007"),
    ("MPL-2.0", "Mozilla Public License Version 2.0"),
];

pub(super) fn render(job: &Job) -> Result<String> {
    let component = job.component();
    let own_texts =
        job.model.licenses.values().map(|path| read(path)).collect::<Result<Vec<_>>>()?;
    let holders = match &component.copyright[..] {
        [] => holders_in(&own_texts, &[], &component.name),
        given => given.to_vec(),
    };
    let origin = component.homepage.iter().map(|url| format!("\nSource: {}", url_word(url)));
    let mut paragraphs = vec![format!(
        "Format: {FORMAT}\nUpstream-Name: {}{}",
        component.name,
        String::from_iter(origin)
    )];

    let own_text = Vec::from_iter(own_texts.iter().map(|text| abridged(text))).join("\n\n");
    let own_text = match own_text.is_empty() {
        true => format!("The source says only that it is under {}.", component.license),
        false => own_text,
    };
    let (license, mut texts) = (spell(&component.license), BTreeMap::new());
    paragraphs.push(files("*", &holders, &license));
    if license.contains(' ') {
        // Which text is that of which licence cannot be told, so they stay together.
        paragraphs[1] += &block(&own_text);
    } else {
        texts.insert(license, own_text);
    }

    for it in &job.crates.all {
        let own_texts = license_files(&it.folder)?;
        let holders =
            holders_in(&Vec::from_iter(own_texts.values().cloned()), &it.authors, &it.name);
        let license = spell(&it.license);
        paragraphs.push(files(
            &format!("{}/{}/*", job.crates.folder, it.stem()),
            &holders,
            &license,
        ));
        for name in
            license.split(", and ").flat_map(|it| it.split(" or ")).flat_map(|it| it.split(" and "))
        {
            texts.entry(name.into()).or_insert_with(|| text_of(name, it, &own_texts));
        }
    }
    paragraphs.extend(texts.iter().map(|(name, text)| format!("License: {name}{}", block(text))));
    Ok(paragraphs.join("\n\n") + "\n")
}

fn files(pattern: &str, holders: &[String], license: &str) -> String {
    format!("Files: {pattern}\nCopyright: {}\nLicense: {license}", holders.join("\n           "))
}

fn block(text: &str) -> String {
    text.trim_matches('\n').trim_end().lines().map(continuation).collect()
}

fn read(path: &Path) -> Result<String> {
    let text = String::from_utf8_lossy(&fs_err::read(path)?).replace('\t', "    ");
    Ok(text.replace(|c: char| (c.is_control() && c != '\n') || c == '\u{feff}', ""))
}

/// By their names in lower case.
fn license_files(folder: &Path) -> Result<BTreeMap<String, String>> {
    let mut texts = BTreeMap::new();
    for entry in fs_err::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        if path.is_file() && ["licen", "copying", "unlicense"].iter().any(|it| name.starts_with(it))
        {
            texts.insert(name, read(&path)?);
        }
    }
    Ok(texts)
}

/// The notices in `texts`; without any, the authors.
fn holders_in(texts: &[String], authors: &[String], name: &str) -> Vec<String> {
    let mut holders: Vec<String> = Vec::new();
    // The notice in a standard text is that of the text itself.
    let lines =
        texts.iter().filter(|text| common_name(text).is_none()).flat_map(|text| text.lines());
    for line in lines.map(|line| line.trim().trim_start_matches(['#', '*', '/', ' '])) {
        let Some(rest) = line.strip_prefix("Copyright") else { continue };
        let marks = ["(c)", "(C)", "©", ":"];
        let holder =
            marks.iter().fold(rest, |rest, mark| rest.trim_start().trim_start_matches(mark)).trim();
        let is_notice = holder.starts_with(char::is_numeric) || holder.len() + 1 < rest.len();
        if is_notice && !holder.is_empty() && !holders.iter().any(|known| known == holder) {
            holders.push(holder.into());
        }
    }
    let authors = authors.iter().map(|author| author.replace(char::is_control, " "));
    let known = [holders, authors.collect()].into_iter().find(|names| !names.is_empty());
    known.unwrap_or_else(|| vec![format!("The {name} authors")])
}

fn common_name(text: &str) -> Option<&'static str> {
    const SHORTEST_FULL_TEXT: usize = 6000;
    let found =
        COMMON.iter().find(|(_, mark)| text.len() > SHORTEST_FULL_TEXT && text.contains(mark));
    found.map(|(name, _)| *name)
}

fn pointer(name: &str) -> String {
    format!("On Debian systems, the full text is in /usr/share/common-licenses/{name}.")
}

/// A file that is a standard text and nothing more becomes a pointer to it.
fn abridged(text: &str) -> String {
    let start = text.trim_start().lines().next().unwrap_or_default();
    let is_whole = ["Apache License", "GNU ", "Mozilla", "Creative Commons", "CC0"]
        .iter()
        .any(|it| start.starts_with(it));
    common_name(text).filter(|_| is_whole).map_or_else(|| text.trim_end().into(), pointer)
}

fn text_of(license: &str, user: &Crate, texts: &BTreeMap<String, String>) -> String {
    let base = license.split(' ').next().unwrap_or(license).trim_end_matches('+');
    if COMMON.iter().any(|(name, _)| *name == base) {
        return pointer(base);
    }
    let word = base.split('-').next().unwrap_or(base).to_lowercase();
    let named = texts.iter().find(|(file, _)| file.contains(&word));
    match named.or(texts.first_key_value().filter(|_| user.license == license)) {
        // Other crates share this paragraph, and each has its own notice.
        Some((_, text)) => {
            let text = abridged(text);
            let terms = text.lines().filter(|line| !line.trim_start().starts_with("Copyright "));
            Vec::from_iter(terms).join("\n")
        }
        None => format!("The crate {} names this licence, and comes without its text.", user.name),
    }
}

/// An SPDX expression as DEP-5 writes it. A comma there does the work of brackets.
fn spell(expression: &str) -> String {
    let text =
        expression.replace(") AND ", ", and ").replace(" AND (", ", and ").replace(['(', ')'], "");
    let mut words = text.split(' ');
    let mut spelled = Vec::new();
    while let Some(word) = words.next() {
        spelled.push(match word {
            "AND" | "OR" => word.to_lowercase(),
            "WITH" => {
                let name = words.next().unwrap_or_default();
                let (name, comma) = name.strip_suffix(',').map_or((name, ""), |name| (name, ","));
                format!("with {} exception{comma}", name.replace("-exception", ""))
            }
            _ if word.contains("GPL-") => {
                word.replace("-only", "").replace("-or-later", "+").replace(".0", "")
            }
            _ => word.trim_start_matches("LicenseRef-").into(),
        });
    }
    spelled.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_meaning_of_an_expression() {
        let cases = [
            ("(MIT OR Apache-2.0) AND Unicode-3.0", "MIT or Apache-2.0, and Unicode-3.0"),
            ("GPL-2.0-or-later AND LicenseRef-Own", "GPL-2+ and Own"),
            ("Apache-2.0 WITH LLVM-exception OR MIT", "Apache-2.0 with LLVM exception or MIT"),
        ];
        for (spdx, debian) in cases {
            assert_eq!(spell(spdx), debian);
        }
    }

    #[test]
    fn finds_notices_but_not_talk_of_them() {
        let text =
            "Copyright (c) 2017-2025 AMD\nCopyright notices must stay.\n * Copyright 2010 B\n";
        assert_eq!(holders_in(&[text.into()], &[], "x"), ["2017-2025 AMD", "2010 B"]);
        assert_eq!(holders_in(&[], &[], "x"), ["The x authors"]);
    }
}
