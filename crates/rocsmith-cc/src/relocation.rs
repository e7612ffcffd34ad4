//! Takes a folder out of keys and records, where a prefix map keeps it out of the output too.

use rocsmith_os::path::Style;

use crate::job::Job;

const JOINED_PATHS: [&str; 5] = [
    "-fdebug-compilation-dir=",
    "-fcoverage-compilation-dir=",
    "-fdebug-prefix-map=",
    "-fmacro-prefix-map=",
    "-fcoverage-prefix-map=",
];

#[derive(Default)]
pub(crate) struct Relocation {
    /// Each mapped folder, with the mark that stands for it. Inner folders come first.
    marks: Vec<(String, String)>,
    /// On Windows, clang applies a map whatever the case and the kind of slash.
    style: Style,
}

impl Relocation {
    pub(crate) fn of(frontend: &Job, style: Style) -> Relocation {
        let spelled: Vec<&str> = (frontend.joined("-fmacro-prefix-map="))
            .filter(|map| frontend.joined("-fdebug-prefix-map=").any(|other| other == *map))
            .filter_map(|map| Some(map.split_once('=')?.0.trim_end_matches(style.separators())))
            .filter(|folder| style.is_absolute(folder))
            .collect();
        let folders = Vec::from_iter(spelled.iter().map(|folder| style.comparable(folder)));
        // Of two nested maps, clang takes the inner or the later, depending on its release.
        let is_ambiguous = |flag| {
            let maps = frontend.joined(flag).filter_map(|map| map.split_once('='));
            let olds = maps.map(|(old, _)| old.trim_end_matches(style.separators()));
            let olds = Vec::from_iter(olds.map(|old| style.comparable(old)));
            olds.iter().enumerate().any(|(index, earlier)| {
                olds[index + 1..].iter().filter(|later| *later != earlier).any(|later| {
                    let are_both_known = folders.contains(earlier) && folders.contains(later);
                    earlier.starts_with(&**later)
                        || (later.starts_with(&**earlier) && !are_both_known)
                })
            })
        };
        if is_ambiguous("-fmacro-prefix-map=") || is_ambiguous("-fdebug-prefix-map=") {
            return Relocation::default();
        }
        let mark = |(index, folder): (usize, &&str)| {
            (style.forward_slashes(folder).into(), format!("\u{1}{index}\u{1}"))
        };
        Relocation { marks: spelled.iter().enumerate().map(mark).rev().collect(), style }
    }

    pub(crate) fn portable_path(&self, path: &str) -> String {
        let style = self.style;
        let marked = self.marks.iter().find_map(|(folder, mark)| {
            let (start, rest) = path.split_at_checked(folder.len())?;
            let is_whole =
                rest.is_empty() || rest.starts_with('=') || rest.starts_with(style.separators());
            (is_whole && style.comparable(start) == style.comparable(folder))
                .then(|| format!("{mark}{rest}"))
        });
        marked.unwrap_or_else(|| path.into())
    }

    /// Only arguments that are paths change. A folder inside a `-D` reaches the output.
    pub(crate) fn portable_arg(&self, arg: &str) -> String {
        let flag = JOINED_PATHS.iter().find(|flag| arg.starts_with(**flag)).unwrap_or(&"");
        format!("{flag}{}", self.portable_path(&arg[flag.len()..]))
    }

    pub(crate) fn portable_text(&self, text: &str) -> String {
        self.marks.iter().fold(text.into(), |text, (folder, mark)| {
            let separators = self.style.separators().iter().map(char::to_string);
            separators.fold(text, |text: String, separator| {
                let spelled = folder.replace('/', &separator) + &separator;
                text.replace(&spelled, &format!("{mark}{separator}"))
            })
        })
    }

    pub(crate) fn local(&self, text: &str) -> String {
        self.marks.iter().fold(text.into(), |text, (folder, mark)| text.replace(mark, folder))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn portable(folder: &str, arg: &str) -> String {
        let args = ["macro", "debug"].map(|kind| format!("-f{kind}-prefix-map={folder}=.")).into();
        Relocation::of(&Job { program: "clang".into(), args }, Style::Unix)
            .portable_arg(&arg.replace('@', folder))
    }

    #[test]
    fn a_nested_map_counts_only_if_it_comes_later() {
        let portable = |folders: [&str; 2], path| {
            let maps =
                |folder| ["macro", "debug"].map(|to| format!("-f{to}-prefix-map={folder}=."));
            let args = folders.map(maps).concat();
            Relocation::of(&Job { program: "clang".into(), args }, Style::Unix).portable_path(path)
        };
        assert_eq!(portable(["/a", "/a/1"], "/a/1/k.h"), portable(["/b", "/b/2"], "/b/2/k.h"));
        assert_eq!(portable(["/a/1", "/a"], "/a/1/k.h"), "/a/1/k.h");
    }

    #[test]
    fn windows_moves_every_spelling_of_a_folder() {
        let args = ["macro", "debug"].map(|kind| format!(r"-f{kind}-prefix-map=C:\Work\é=/build"));
        let moved =
            Relocation::of(&Job { program: "clang".into(), args: args.into() }, Style::Windows);
        for path in ["C:/Work/é/k.h", r"c:\work\É/k.h"] {
            assert_eq!(moved.portable_path(path), "\u{1}0\u{1}/k.h");
        }
        assert_eq!(moved.portable_path("C:/Work/é2/k.h"), "C:/Work/é2/k.h");
        let message = moved.portable_text(r"C:\Work\é\k.h:1: from C:/Work/é/k.hip");
        assert!(!message.contains("Work"));
        assert_eq!(moved.local(&message), r"C:/Work/é\k.h:1: from C:/Work/é/k.hip");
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
