//! Finds each file of one release in another, whose versions, folders and format may all differ.

use std::collections::{BTreeMap, BTreeSet};

use rocsmith_target::Target;

use crate::{File, Inventory};

/// The old file and the new one. At least one is there.
pub(super) type Pair<'a> = (Option<&'a File>, Option<&'a File>);

/// From the strictest to the loosest. Each sees only the files that those before it left.
const KEYS: [fn(&File) -> String; 6] = [
    |file| file.path.clone(),
    |file| unversioned_path(file, &file.path),
    |file| file.installed_path().into(),
    |file| unversioned_path(file, file.installed_path()),
    |file| file.name().into(),
    unversioned_name,
];

/// Every file with GPU code, exported symbols or a GPU's data, in one pair.
pub(super) fn pair<'a>(old: &'a Inventory, new: &'a Inventory) -> Vec<Pair<'a>> {
    let are_both_named = old.is_one_file && new.is_one_file;
    let (mut old, mut new, mut pairs) = (comparable(old), comparable(new), Vec::new());
    let any_two: Option<fn(&File) -> String> = are_both_named.then_some(|_| String::new());
    for key in KEYS.into_iter().chain(any_two) {
        let mut groups = BTreeMap::<String, [Vec<&File>; 2]>::new();
        for (side, files) in [&mut old, &mut new].into_iter().enumerate() {
            files.drain(..).for_each(|file| groups.entry(key(file)).or_default()[side].push(file));
        }
        for [olds, news] in groups.into_values() {
            // With more on one side, any choice would be a guess.
            if olds.len() == news.len() {
                pairs.extend(olds.into_iter().map(Some).zip(news.into_iter().map(Some)));
            } else {
                old.extend(olds);
                new.extend(news);
            }
        }
    }
    for file in old {
        let renamed = new.iter().enumerate().map(|(index, other)| (likeness(file, other), index));
        let best = renamed.max().filter(|&(percent, _)| percent > 50);
        pairs.push((Some(file), best.map(|(_, index)| new.remove(index))));
    }
    pairs.extend(new.into_iter().map(|file| (None, Some(file))));
    pairs.sort_by_key(|(old, new)| new.or(*old).map(|file| &file.path));
    pairs
}

fn comparable(inventory: &Inventory) -> Vec<&File> {
    let is_comparable = |file: &&File| {
        file.code.code_objects().next().is_some()
            || file.code.library.is_some()
            || file.is_per_target_data()
    };
    inventory.all_files.iter().filter(is_comparable).collect()
}

/// How much of two libraries' exported symbols is the same, in percent.
fn likeness(one: &File, other: &File) -> usize {
    let (Some(one), Some(other)) = (&one.code.library, &other.code.library) else { return 0 };
    let names = BTreeSet::from_iter(&one.exports);
    let shared = other.exports.iter().filter(|name| names.contains(name)).count();
    100 * shared / one.exports.len().max(other.exports.len())
}

fn unversioned_path(file: &File, path: &str) -> String {
    let folder = &path[..path.len() - file.name().len()];
    without_numbers(folder, 1) + &unversioned_name(file)
}

/// Any number in a library's name may be a version: `amdhip64_6.dll`. In another file's name, a
/// single number tells it from its siblings: `gemm_128.co`.
fn unversioned_name(file: &File) -> String {
    without_numbers(file.name(), if file.code.library.is_some() { 1 } else { 2 })
}

/// Replaces each row of at least `shortest` numbers with dots between them. Targets stay.
fn without_numbers(text: &str, shortest: usize) -> String {
    if let Some((_, span)) = Target::find_in(text) {
        let [before, after] =
            [&text[..span.start], &text[span.end..]].map(|part| without_numbers(part, shortest));
        return format!("{before}{}{after}", &text[span]);
    }
    let (mut result, mut rest) = (String::new(), text);
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let is_number = |part: &&str| !part.is_empty();
        let digits_and_dots = rest[start..].split(|c: char| !c.is_ascii_digit() && c != '.').next();
        let row = digits_and_dots.unwrap_or_default().trim_end_matches('.');
        result += &rest[..start];
        result += if row.split('.').filter(is_number).count() >= shortest { "#" } else { row };
        rest = &rest[start + row.len()..];
    }
    result + rest
}
