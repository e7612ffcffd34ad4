//! Takes a folder out of keys and records, where a prefix map keeps it out of the output too.

use crate::job::Job;

const JOINED_PATHS: [&str; 5] = [
    "-fdebug-compilation-dir=",
    "-fcoverage-compilation-dir=",
    "-fdebug-prefix-map=",
    "-fmacro-prefix-map=",
    "-fcoverage-prefix-map=",
];

/// Each mapped folder, with the mark that stands for it. Inner folders come first.
#[derive(Default)]
pub(crate) struct Relocation(Vec<(String, String)>);

impl Relocation {
    pub(crate) fn of(frontend: &Job) -> Relocation {
        let folders: Vec<&str> = (frontend.joined("-fmacro-prefix-map="))
            .filter(|map| frontend.joined("-fdebug-prefix-map=").any(|other| other == *map))
            .filter_map(|map| Some(map.split_once('=')?.0.trim_end_matches('/')))
            .filter(|folder| folder.starts_with('/'))
            .collect();
        // Of two nested maps, clang takes the inner or the later, depending on its release.
        let is_ambiguous = |flag| {
            let maps = frontend.joined(flag).filter_map(|map| map.split_once('='));
            let olds: Vec<&str> = maps.map(|(old, _)| old.trim_end_matches('/')).collect();
            olds.iter().enumerate().any(|(index, earlier)| {
                olds[index + 1..].iter().filter(|later| *later != earlier).any(|later| {
                    let are_both_known = folders.contains(earlier) && folders.contains(later);
                    earlier.starts_with(later) || (later.starts_with(earlier) && !are_both_known)
                })
            })
        };
        if is_ambiguous("-fmacro-prefix-map=") || is_ambiguous("-fdebug-prefix-map=") {
            return Relocation::default();
        }
        let mark =
            |(index, folder): (usize, &&str)| (folder.to_string(), format!("\u{1}{index}\u{1}"));
        Relocation(folders.iter().enumerate().map(mark).rev().collect())
    }

    pub(crate) fn portable_path(&self, path: &str) -> String {
        let marked = self.0.iter().find_map(|(folder, mark)| {
            let rest = path
                .strip_prefix(folder)
                .filter(|rest| rest.is_empty() || rest.starts_with(['/', '=']))?;
            Some(format!("{mark}{rest}"))
        });
        marked.unwrap_or_else(|| path.into())
    }

    /// Only arguments that are paths change. A folder inside a `-D` reaches the output.
    pub(crate) fn portable_arg(&self, arg: &str) -> String {
        let flag = JOINED_PATHS.iter().find(|flag| arg.starts_with(**flag)).unwrap_or(&"");
        format!("{flag}{}", self.portable_path(&arg[flag.len()..]))
    }

    pub(crate) fn portable_text(&self, text: &str) -> String {
        self.0.iter().fold(text.into(), |text, (folder, mark)| {
            text.replace(&format!("{folder}/"), &format!("{mark}/"))
        })
    }

    pub(crate) fn local(&self, text: &str) -> String {
        self.0.iter().fold(text.into(), |text, (folder, mark)| text.replace(mark, folder))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn portable(folder: &str, arg: &str) -> String {
        let args = ["macro", "debug"].map(|kind| format!("-f{kind}-prefix-map={folder}=.")).into();
        Relocation::of(&Job { program: "clang".into(), args })
            .portable_arg(&arg.replace('@', folder))
    }

    #[test]
    fn a_nested_map_counts_only_if_it_comes_later() {
        let portable = |folders: [&str; 2], path| {
            let maps =
                |folder| ["macro", "debug"].map(|to| format!("-f{to}-prefix-map={folder}=."));
            let args = folders.map(maps).concat();
            Relocation::of(&Job { program: "clang".into(), args }).portable_path(path)
        };
        assert_eq!(portable(["/a", "/a/1"], "/a/1/k.h"), portable(["/b", "/b/2"], "/b/2/k.h"));
        assert_eq!(portable(["/a/1", "/a"], "/a/1/k.h"), "/a/1/k.h");
    }

    #[test]
    fn paths_move_and_defines_do_not() {
        for arg in ["@/include", "-fdebug-compilation-dir=@", "-fmacro-prefix-map=@=."] {
            assert_eq!(portable("/a", arg), portable("/b/c", arg));
        }
        for arg in ["DATA=\"@/data\"", "@-other/include"] {
            assert_ne!(portable("/a", arg), portable("/b/c", arg));
        }
    }
}
