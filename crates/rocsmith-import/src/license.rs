//! Tells a licence by the phrases that only it has. One file often holds several.

use std::path::{Path, PathBuf};

use crate::text_of;

/// In lower case, with single spaces for all that is not a letter or a digit.
const PHRASES: [(&str, &str); 10] = [
    ("permission is hereby granted free of charge to any person obtaining a copy of this", "MIT"),
    ("apache license version 2 0", "Apache-2.0"),
    ("boost software license version 1 0", "BSL-1.0"),
    ("mozilla public license version 2 0", "MPL-2.0"),
    ("university of illinois ncsa open source license", "NCSA"),
    (
        "distribute this software for any purpose with or without fee is hereby granted provided",
        "ISC",
    ),
    ("altered source versions must be plainly marked as such", "Zlib"),
    ("free and unencumbered software released into the public domain", "Unlicense"),
    ("gnu lesser general public license version 2 1", "LGPL-2.1-only"),
    ("gnu lesser general public license version 3", "LGPL-3.0-only"),
];
const GPL: [(&str, &str); 2] = [
    ("gnu general public license version 2 june", "GPL-2.0-only"),
    ("gnu general public license version 3 29 june", "GPL-3.0-only"),
];
const BSD: &str = "redistribution and use in source and binary forms";

/// The terms of the licence files at the top, which are all taken to hold.
pub(crate) fn of(root: &Path, files: &[PathBuf]) -> Option<String> {
    let is_licence = |path: &&PathBuf| {
        let name = path.to_string_lossy().to_lowercase();
        ["license", "licence", "copying"].iter().any(|start| name.starts_with(start))
    };
    let texts = files.iter().filter(is_licence).map(|path| text_of(&root.join(path)));
    Some(named_in(&Vec::from_iter(texts).join("\n")).join(" AND ")).filter(|it| !it.is_empty())
}

/// In the order in which they appear.
fn named_in(text: &str) -> Vec<&'static str> {
    let lower = text.to_lowercase();
    let text =
        Vec::from_iter(lower.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()));
    let text = text.join(" ");
    let known = PHRASES.iter().chain(&GPL);
    let mut found =
        Vec::from_iter(known.filter_map(|(phrase, id)| Some((text.find(phrase)?, *id))));
    for (at, _) in text.match_indices(BSD) {
        let terms = text[at..].split("software is provided").next().unwrap_or_default();
        let clauses = terms.contains("endorse or promote");
        found.push((at, if clauses { "BSD-3-Clause" } else { "BSD-2-Clause" }));
    }
    found.sort_unstable();
    let mut ids = Vec::new();
    for (_, id) in found {
        // The text of this one grants permission in the words of MIT.
        let is_echo = id == "MIT" && ids.contains(&"NCSA");
        ids.extend((!ids.contains(&id) && !is_echo).then_some(id));
    }
    ids
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn several_licences_in_one_file_are_each_named_once() {
        let bsd = |clause| {
            format!(
                "Redistribution and use in\n source and binary forms, {clause}. THIS SOFTWARE IS PROVIDED"
            )
        };
        let three = bsd("nor to endorse or\npromote");
        let text = format!("{}\n{three}\n{three}\nApache License\n  Version 2.0", bsd("keep this"));
        assert_eq!(named_in(&text), ["BSD-2-Clause", "BSD-3-Clause", "Apache-2.0"]);
        assert!(named_in("All rights reserved.").is_empty());
    }
}
