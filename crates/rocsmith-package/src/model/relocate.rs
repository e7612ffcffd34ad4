//! Moves libraries out of a hard-coded `lib` or `lib64`, where nothing can miss them there.

use rocsmith_diagnostic::Result;

use super::conventions::{Purpose, purpose};
use super::files::{self, Entry, Files, Kind, file_name, folder_of, is_below};

/// `libdir` is relative to the prefix. Returns a warning for each folder that had to stay.
pub(super) fn into_libdir(files: &mut Files, libdir: &str) -> Result<Vec<String>> {
    let mut warnings = Vec::new();
    for stray in ["lib", "lib64"].into_iter().filter(|stray| *stray != libdir) {
        let relocation = Relocation { from: stray, to: libdir };
        if !files.keys().any(|path| relocation.moves_library(files, path)) {
            continue;
        }
        match relocation.obstacle(files)? {
            None => *files = relocation.apply(files)?,
            Some(path) => warnings.push(format!(
                "its libraries stay in /usr/{stray} rather than /usr/{libdir}, because /{path} may \
                 rely on that; make the project install to CMAKE_INSTALL_LIBDIR"
            )),
        }
    }
    Ok(warnings)
}

/// Folders relative to the prefix.
struct Relocation<'a> {
    from: &'a str,
    to: &'a str,
}

impl Relocation<'_> {
    fn moves_library(&self, files: &Files, path: &str) -> bool {
        let is_library = |kind: &Kind| matches!(kind, Kind::Library { .. } | Kind::Unlinked);
        folder_of(path) == format!("usr/{}", self.from)
            && files::resolve(files, path).is_some_and(|file| is_library(&file.kind))
    }

    /// CMake configs stay: they count folders to find the prefix.
    fn destination(&self, files: &Files, path: &str) -> Option<String> {
        let rest = path.strip_prefix(&format!("usr/{}/", self.from))?;
        let moves = self.moves_library(files, path) || folder_of(rest) == "pkgconfig";
        moves.then(|| format!("usr/{}/{rest}", self.to))
    }

    /// A file that the move could break.
    fn obstacle<'f>(&self, files: &'f Files) -> Result<Option<&'f str>> {
        for (path, entry) in files {
            let destination = self.destination(files, path);
            let is_taken = destination.as_ref().is_some_and(|path| files.contains_key(path));
            let breaks = match entry {
                Entry::Folder => false,
                Entry::Link(target) if destination.is_some() => target.contains('/'),
                Entry::Link(target) => {
                    self.moves_library(files, &files::link_destination(path, target))
                }
                Entry::File(file) if path.ends_with(".cmake") => {
                    self.names_old_folder(&self.rewrite_cmake(files, file.text()?))
                }
                Entry::File(file) if path.ends_with(".pc") => file.text()?.contains("pcfiledir"),
                Entry::File(_) => destination.is_none() && self.is_found_from_library(files, path),
            };
            if is_taken || breaks {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// ROCm libraries look for their kernels relative to their own file.
    fn is_found_from_library(&self, files: &Files, path: &str) -> bool {
        let libdir = format!("usr/{}", self.to);
        let depth_changes = self.to.contains('/');
        purpose(files, path, "usr", &libdir) == Purpose::Running
            && is_below(path, "usr")
            && !is_below(path, &libdir)
            && (depth_changes || is_below(path, &format!("usr/{}", self.from)))
    }

    fn apply(&self, files: &Files) -> Result<Files> {
        let relocate = |(path, entry): (&String, &Entry)| {
            let entry = match entry {
                Entry::File(file) if path.ends_with(".cmake") => {
                    Entry::made(self.rewrite_cmake(files, file.text()?))
                }
                Entry::File(file) if path.ends_with(".pc") => {
                    Entry::made(self.rewrite_pkg_config(&file.text()?))
                }
                other => other.clone(),
            };
            Ok((self.destination(files, path).unwrap_or_else(|| path.clone()), entry))
        };
        files.iter().map(relocate).collect()
    }

    fn rewrite_cmake(&self, files: &Files, text: String) -> String {
        let libraries = files.keys().filter(|path| self.moves_library(files, path));
        libraries.map(|path| file_name(path)).fold(text, |text, name| {
            text.replace(&format!("/{}/{name}\"", self.from), &format!("/{}/{name}\"", self.to))
        })
    }

    /// Finds `${PREFIX}/lib` and the like, from which a config may build a library's path.
    fn names_old_folder(&self, cmake: &str) -> bool {
        let is_harmless = |path: &str| {
            let Some(rest) = path.strip_prefix(self.from) else { return true };
            rest.starts_with(char::is_alphanumeric)
                || rest.starts_with("/cmake")
                || path.starts_with(self.to)
        };
        !cmake.split("}/").skip(1).all(is_harmless)
    }

    fn rewrite_pkg_config(&self, text: &str) -> String {
        let old = format!("/{}", self.from);
        let rewrite = |word: &str| {
            let (word, space) = word.split_at(word.trim_end().len());
            let names_libdir = word.starts_with("libdir=") || word.starts_with("-L$");
            match word.strip_suffix(&old).filter(|_| names_libdir) {
                Some(start) => format!("{start}/{}{space}", self.to),
                None => format!("{word}{space}"),
            }
        };
        text.split_inclusive(char::is_whitespace).map(rewrite).collect()
    }
}
