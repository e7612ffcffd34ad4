//! Finds a program by its name, and tells its kind.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// What Windows can start without the help of another program, in its own order.
const STARTABLE: [&str; 4] = [".com", ".exe", ".bat", ".cmd"];

/// Where `PATH` leads for a program's name. On Windows it may lack an extension of `PATHEXT`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    find_on(&std::env::var_os("PATH")?, name)
}

pub(crate) fn find_on(search_path: &OsStr, name: &str) -> Option<PathBuf> {
    let files = match rocsmith_os::IS_WINDOWS {
        true => windows_file_names(name, &std::env::var("PATHEXT").unwrap_or_default()),
        false => vec![name.into()],
    };
    let in_folder = |dir: PathBuf| files.iter().map(|file| dir.join(file)).find(|it| it.is_file());
    std::env::split_paths(search_path).find_map(in_folder)
}

/// A file without an extension is never among them: `hipcc` beside `hipcc.bat` is a Perl script.
pub(crate) fn windows_file_names(name: &str, pathext: &str) -> Vec<String> {
    if STARTABLE.iter().any(|extension| name.to_lowercase().ends_with(extension)) {
        return vec![name.into()];
    }
    let pathext = pathext.to_lowercase();
    let listed: Vec<&str> = pathext.split(';').filter(|it| STARTABLE.contains(it)).collect();
    let extensions = if listed.is_empty() { &STARTABLE[..] } else { &listed };
    extensions.iter().map(|extension| format!("{name}{extension}")).collect()
}

pub fn is_batch_file(program: &Path) -> bool {
    let extension = program.extension().unwrap_or_default();
    extension.eq_ignore_ascii_case("bat") || extension.eq_ignore_ascii_case("cmd")
}

pub(crate) fn is_hipcc(program: &Path) -> bool {
    program.file_prefix().is_some_and(|name| name.eq_ignore_ascii_case("hipcc"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_tries_the_extensions_that_it_can_start() {
        assert_eq!(windows_file_names("hipcc", ".BAT;.PL;.EXE"), ["hipcc.bat", "hipcc.exe"]);
        assert_eq!(windows_file_names("ld.lld", "")[1], "ld.lld.exe");
        assert_eq!(windows_file_names("hipcc.BAT", ".EXE"), ["hipcc.BAT"]);
    }
}
