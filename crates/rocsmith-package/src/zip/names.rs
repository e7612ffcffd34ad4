//! The names that Windows cannot give to files.

use std::collections::BTreeMap;

use rocsmith_diagnostic::{Error, Result};

use crate::model::folders_above;

const REMEDY: &str = "rename it in the project, or with `{ move = \"PLACE\" }` under \
    `[install.platform.windows]`";

pub(super) fn check<'a>(files: impl Iterator<Item = &'a str>) -> Result<()> {
    // Whether it is a file, and how it is spelled.
    let mut seen = BTreeMap::new();
    for file in files {
        if let Some(fault) = file.split('/').find_map(fault_of) {
            let message = format!("Windows cannot have a file named `{file}`: {fault}");
            return Err(Error::failed(message).help(REMEDY));
        }
        for (is_file, path) in folders_above(file).map(|it| (false, it)).chain([(true, file)]) {
            match seen.insert(path.to_lowercase(), (is_file, path)) {
                Some((_, other)) if other != path => {
                    return Err(Error::failed(format!(
                        "`{other}` and `{path}` differ only by letter case, and are one on Windows"
                    ))
                    .help(REMEDY));
                }
                Some((was_file, _)) if was_file || is_file => {
                    let message = format!("both /{path} and /usr/{path} would be `{path}`");
                    return Err(Error::failed(message).help(REMEDY));
                }
                _ => {}
            }
        }
    }
    Ok(())
}

fn fault_of(name: &str) -> Option<String> {
    let stem = name.split('.').next().unwrap_or_default().trim_end().to_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    let is_port = port.is_some_and(|number| matches!(number.as_bytes(), [b'1'..=b'9']));
    match name.chars().find(|c| r#"<>:"\|?*"#.contains(*c)) {
        Some(':') => Some("it holds `:`, for which a GPU's name has `-`: gfx90a-xnack-".into()),
        Some(other) => Some(format!("it holds `{other}`")),
        None if name.ends_with(['.', ' ']) => Some("a name ends in a dot or a space".into()),
        None if is_port || ["CON", "PRN", "AUX", "NUL"].contains(&stem.as_str()) => {
            Some(format!("{stem} is a device there, with any extension"))
        }
        None => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(files: &str) -> Result<()> {
        super::check(files.split(','))
    }

    #[test]
    fn what_windows_cannot_unpack_is_refused() {
        check("bin/a.dll,bin/b.dll,include/auxiliary.h,lib/com10.c,lib/gfx90a-xnack+.dat").unwrap();
        for (files, fault) in [
            ("lib/k-gfx90a:xnack-.hsaco", "it holds `:`"),
            ("a?/b", "it holds `?`"),
            ("doc./a", "ends in a dot"),
            ("include/Aux.tar.h", "AUX is a device"),
            ("lpt1/a", "LPT1 is a device"),
            ("include/Blas.h,include/blas.h", "`include/Blas.h` and `include/blas.h` differ only"),
            ("Doc/a,doc/b", "`Doc` and `doc` differ only"),
            ("É,é", "differ only"),
            ("etc/a,etc/a", "both /etc/a and /usr/etc/a"),
        ] {
            let message = check(files).unwrap_err().to_string();
            assert!(message.contains(fault), "{message}");
        }
    }
}
