//! Takes a folder out of keys and records, where a prefix map keeps it out of the output too.

use crate::job::Job;

const JOINED_PATHS: [&str; 5] = [
    "-fdebug-compilation-dir=",
    "-fcoverage-compilation-dir=",
    "-fdebug-prefix-map=",
    "-fmacro-prefix-map=",
    "-fcoverage-prefix-map=",
];

/// Each mapped folder, with the mark that stands for it.
#[derive(Default)]
pub(crate) struct Relocation(Vec<(String, String)>);

impl Relocation {
    pub(crate) fn of(frontend: &Job) -> Relocation {
        let folders: Vec<&str> = (frontend.joined("-fmacro-prefix-map="))
            .filter(|map| frontend.joined("-fdebug-prefix-map=").any(|other| other == *map))
            .filter_map(|map| Some(map.split_once('=')?.0.trim_end_matches('/')))
            .filter(|folder| folder.starts_with('/'))
            .collect();
        // Which of two nested maps applies depends on the compiler's release.
        let all_maps =
            || frontend.joined("-fmacro-prefix-map=").chain(frontend.joined("-fdebug-prefix-map="));
        let overlaps = |folder: &&str| {
            let others =
                all_maps().filter_map(|map| Some(map.split_once('=')?.0.trim_end_matches('/')));
            others
                .filter(|other| other != folder)
                .any(|other| other.starts_with(folder) || folder.starts_with(other))
        };
        if folders.iter().any(overlaps) {
            return Relocation::default();
        }
        let mark =
            |(index, folder): (usize, &&str)| (folder.to_string(), format!("\u{1}{index}\u{1}"));
        Relocation(folders.iter().enumerate().map(mark).collect())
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
    fn paths_move_and_defines_do_not() {
        for arg in ["@/include", "-fdebug-compilation-dir=@", "-fmacro-prefix-map=@=."] {
            assert_eq!(portable("/a", arg), portable("/b/c", arg));
        }
        for arg in ["DATA=\"@/data\"", "@-other/include"] {
            assert_ne!(portable("/a", arg), portable("/b/c", arg));
        }
    }
}
