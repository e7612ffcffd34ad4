//! The includes that a source file starts with, and which of them are worth precompiling.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use rocsmith_os::path::Style;
use serde::Deserialize;

/// Making a precompiled header costs more than one use of it saves.
const FEWEST_USERS: usize = 3;

#[derive(Debug, PartialEq)]
pub(crate) struct Include {
    /// A directive that finds the same header from any folder.
    pub(crate) directive: String,
    /// The offset of the line after it.
    pub(crate) end: usize,
}

/// The `#include` lines before anything else but comments. `folder` is where the compiler runs.
pub(crate) fn includes(source: &Path, folder: &Path) -> Vec<Include> {
    let text = std::fs::read_to_string(folder.join(source)).unwrap_or_default();
    let mut found = Vec::new();
    let mut rest = text.as_str();
    while let Some((line, after)) = skip_comments(rest).and_then(|code| code.split_once('\n')) {
        let Some(directive) = directive(line, source, folder) else { break };
        found.push(Include { directive, end: text.len() - after.len() });
        rest = after;
    }
    found
}

/// `None` where a line is continued, which could hide what follows.
fn skip_comments(mut text: &str) -> Option<&str> {
    loop {
        text = text.trim_start();
        text = match (text.strip_prefix("//"), text.strip_prefix("/*")) {
            (Some(rest), _) => {
                rest.split_once('\n').filter(|(line, _)| !line.trim_end().ends_with('\\'))?.1
            }
            (_, Some(rest)) => {
                rest.split_once("*/").filter(|(comment, _)| !comment.contains("*\\"))?.1
            }
            _ => return Some(text),
        };
    }
}

fn directive(line: &str, source: &Path, folder: &Path) -> Option<String> {
    let operand = line.strip_prefix('#')?.trim_start().strip_prefix("include")?.trim_start();
    let (name, after) = operand.get(1..)?.split_once(['>', '"'])?;
    let after = after.trim();
    if !(after.is_empty() || (after.starts_with("//") && !after.ends_with('\\'))) {
        return None;
    }
    if operand.starts_with('<') {
        return Some(format!("#include <{name}>"));
    }
    // A quoted name is first looked for beside its file. The precompiled text comes from standard
    // input, for which that place is the current folder.
    let beside =
        source.parent().filter(|_| operand.starts_with('"') && source.is_absolute())?.join(name);
    match (beside.is_file(), folder.join(name).exists()) {
        (true, _) => {
            Some(format!("#include \"{}\"", beside.to_str().filter(|path| !path.contains('"'))?))
        }
        (false, false) => Some(format!("#include \"{name}\"")),
        (false, true) => None,
    }
}

#[derive(Deserialize)]
struct CompileCommand {
    directory: String,
    command: String,
    file: String,
}

/// For each source in a `compile_commands.json` that shares its flags with others, how many of
/// its leading includes to precompile, under its comparable path. It depends on nothing but the sources, so that the order in
/// which files happen to be compiled never shows in the result.
/// `locate` turns a path of the build into one that can be read here.
pub fn plan_precompiles(
    compile_commands: &[u8],
    locate: impl Fn(&Path) -> PathBuf,
) -> HashMap<String, usize> {
    let commands: Vec<CompileCommand> =
        serde_json::from_slice(compile_commands).unwrap_or_default();
    let mut by_flags: BTreeMap<&str, Vec<(&str, Vec<String>)>> = BTreeMap::new();
    for command in &commands {
        let flags = command.command.split(" -o ").next().unwrap_or_default();
        let includes =
            includes(&locate(command.file.as_ref()), &locate(command.directory.as_ref()));
        by_flags
            .entry(flags)
            .or_default()
            .push((&command.file, includes.into_iter().map(|include| include.directive).collect()));
    }
    by_flags.into_values().flat_map(shared_prefixes).collect()
}

/// Longest first, each prefix goes to the files that have it and no longer one.
fn shared_prefixes(mut files: Vec<(&str, Vec<String>)>) -> Vec<(String, usize)> {
    let mut plan = Vec::new();
    for length in (0..=files.iter().map(|(_, includes)| includes.len()).max().unwrap_or(0)).rev() {
        let mut users: HashMap<Vec<String>, usize> = HashMap::new();
        for prefix in files.iter().filter_map(|(_, includes)| includes.get(..length)) {
            *users.entry(prefix.to_vec()).or_default() += 1;
        }
        files.retain(|(file, includes)| {
            let is_shared =
                includes.get(..length).is_some_and(|prefix| users[prefix] >= FEWEST_USERS);
            plan.extend(is_shared.then(|| (Style::HOST.comparable(file).into(), length)));
            !is_shared
        });
    }
    plan
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stops_at_anything_that_could_change_a_header() {
        let dir = tempfile::tempdir().unwrap();
        let source = dir.path().join("k.hip");
        std::fs::write(dir.path().join("own.h"), "").unwrap();
        let start = "/* a\n#include <no> */ // b\n#include <a> // why\r\n\n # include \"own.h\"\n#include\"far.h\"\n";
        for stop in [
            "#define X\n",
            "#if 1\n",
            "int x;\n",
            "#include NAME\n",
            "// c \\\n",
            "#include <b> /* c\n",
        ] {
            std::fs::write(&source, format!("{start}{stop}#include <late>\n")).unwrap();
            let found = includes(&source, Path::new("/"));
            let own = format!("#include \"{}\"", dir.path().join("own.h").display());
            let directives: Vec<_> = found.iter().map(|include| &include.directive).collect();
            assert_eq!(directives, ["#include <a>", &own, "#include \"far.h\""], "{stop}");
            assert_eq!(found[2].end, start.len());
        }
    }

    #[test]
    fn each_file_gets_the_longest_prefix_that_enough_others_use() {
        let file = |name: &'static str| (name, name.chars().map(String::from).collect());
        let mut plan = shared_prefixes(["ABC", "ABD", "AB", "AX", "AY", "Z"].map(file).into());
        plan.sort();
        let lengths: Vec<_> = plan.iter().map(|(name, length)| (name.as_str(), *length)).collect();
        assert_eq!(lengths, [("AB", 2), ("ABC", 2), ("ABD", 2), ("AX", 0), ("AY", 0), ("Z", 0)]);
        assert_eq!(shared_prefixes(["a", "a"].map(file).into()), []);
    }
}
