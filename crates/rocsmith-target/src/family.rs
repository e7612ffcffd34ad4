//! Names that stand for several targets: TheRock's families, and `all`.

/// What `all` means: the GPUs that ROCm's math libraries are commonly built for.
/// Where XNACK changes the code, its variants are named apart, as those libraries do.
const ALL: &str = "gfx803 gfx900:xnack- gfx906:xnack- gfx908:xnack- gfx90a:xnack+ gfx90a:xnack- \
    gfx942 gfx950 gfx1010 gfx1030 gfx1100 gfx1101 gfx1102 gfx1151 gfx1200 gfx1201";

const KINDS: [&str; 3] = ["dcgpu", "dgpu", "igpu"];

/// Stem, kind and members.
const FAMILIES: &[(&str, &str, &str)] = &[
    ("gfx900", "dgpu", "gfx900"),
    ("gfx906", "dgpu", "gfx906"),
    ("gfx908", "dcgpu", "gfx908"),
    ("gfx90a", "dcgpu", "gfx90a"),
    ("gfx90c", "igpu", "gfx90c"),
    ("gfx94X", "dcgpu", "gfx942"),
    ("gfx950", "dcgpu", "gfx950"),
    ("gfx101X", "dgpu", "gfx1010 gfx1011 gfx1012"),
    ("gfx103X", "dgpu", "gfx1030 gfx1031 gfx1032 gfx1034"),
    ("gfx103X", "igpu", "gfx1033 gfx1035 gfx1036"),
    ("gfx110X", "dgpu", "gfx1100 gfx1101 gfx1102"),
    ("gfx110X", "igpu", "gfx1103"),
    ("gfx115X", "igpu", "gfx1150 gfx1151 gfx1152 gfx1153"),
    ("gfx120X", "dgpu", "gfx1200 gfx1201"),
    ("gfx125X", "dcgpu", "gfx1250"),
];

/// The members of the family called `word`, which is in lower case.
pub(crate) fn members(word: &str) -> Option<Vec<&'static str>> {
    if word == "all" {
        return Some(ALL.split_whitespace().collect());
    }
    let (first, second) = word.split_once(['-', '_']).unwrap_or((word, ""));
    let is_named = |stem: &str, kind: &str| {
        let whole_stem = second == "all" || (second.is_empty() && stem.ends_with('X'));
        (first.eq_ignore_ascii_case(stem) && (second == kind || whole_stem))
            || (first == kind && second == "all")
    };
    let members: Vec<_> = FAMILIES
        .iter()
        .filter(|(stem, kind, _)| is_named(stem, kind))
        .flat_map(|(.., members)| members.split(' '))
        .collect();
    (!members.is_empty()).then_some(members)
}

/// Such as `gfx110X`. A processor that has no relatives stands for itself.
pub(crate) fn stem_of(processor: &'static str) -> &'static str {
    let has_it = |(.., members): &&(&str, &str, &str)| members.split(' ').any(|it| it == processor);
    FAMILIES.iter().find(has_it).map_or(processor, |(stem, ..)| stem)
}

/// Whether `word` was meant as a family.
pub(crate) fn resembles_family(word: &str) -> bool {
    let stem = word.split(['-', '_']).next().unwrap_or_default();
    (stem.starts_with("gfx") && stem.len() > 3 && stem.ends_with('x'))
        || word.ends_with("gpu")
        || word.ends_with("-all")
}

pub(crate) fn names() -> Vec<String> {
    let mut names = Vec::new();
    for (stem, kind, _) in FAMILIES {
        if stem.ends_with('X') && !names.iter().any(|name| name == stem) {
            names.push(stem.to_string());
        }
        names.push(format!("{stem}-{kind}"));
    }
    names.extend(KINDS.map(|kind| format!("{kind}-all")));
    names.push("all".into());
    names
}
