//! Paths as tools and users should see them, and as the file system compares them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use crate::IS_WINDOWS;

/// Without the prefix `\\?\`, which cmd.exe, CMake and git do not understand.
pub fn canonicalize(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    fs_err::canonicalize(path).map(|real| dunce::simplified(&real).into())
}

/// Without the 8.3 names that CMake gives a path with spaces on Windows. Links are not followed.
pub fn spelled_out(path: impl AsRef<Path>) -> PathBuf {
    crate::sys::fs::spelled_out(path.as_ref()).unwrap_or_else(|| path.as_ref().into())
}

/// For CMake, response files, archives and keys. On Unix a backslash is part of a name, and stays.
pub fn forward_slashes(path: impl AsRef<Path>) -> String {
    Style::HOST.forward_slashes(&dunce::simplified(path.as_ref()).to_string_lossy()).into()
}

/// The rules for paths that are held as text, such as those that a compiler prints.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Unix,
    Windows,
}

impl Default for Style {
    fn default() -> Style {
        Style::HOST
    }
}

impl Style {
    pub const HOST: Style = if IS_WINDOWS { Style::Windows } else { Style::Unix };

    pub fn separators(self) -> &'static [char] {
        match self {
            Style::Unix => &['/'],
            Style::Windows => &['/', '\\'],
        }
    }

    pub fn forward_slashes(self, path: &str) -> Cow<'_, str> {
        match self {
            Style::Windows if path.contains('\\') => path.replace('\\', "/").into(),
            _ => path.into(),
        }
    }

    /// One spelling for those that name the same file.
    pub fn comparable(self, path: &str) -> Cow<'_, str> {
        match self {
            Style::Unix => path.into(),
            Style::Windows => path.chars().map(fold).collect(),
        }
    }

    /// Two of these paths that are spelled differently, and name one file.
    pub fn first_collision<'a>(
        self,
        paths: impl IntoIterator<Item = &'a str>,
    ) -> Option<[&'a str; 2]> {
        let mut seen = HashMap::new();
        paths.into_iter().find_map(|path| {
            seen.insert(self.comparable(path), path).filter(|it| *it != path).map(|it| [it, path])
        })
    }

    /// Whether it names the same file from any folder.
    pub fn is_absolute(self, path: &str) -> bool {
        let has_drive = matches!(path.as_bytes(), [drive, b':', ..] if drive.is_ascii_alphabetic());
        let rest = if self == Style::Windows && has_drive { &path[2..] } else { path };
        rest.starts_with(self.separators())
    }
}

/// Windows maps each character to one capital, or leaves it.
fn fold(character: char) -> char {
    let mut capitals = character.to_uppercase();
    match (character, capitals.next(), capitals.next()) {
        ('\\', ..) => '/',
        (_, Some(capital), None) => capital,
        _ => character,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_canonical_path_has_no_prefix() {
        let folder = tempfile::tempdir().unwrap();
        let real = canonicalize(folder.path().join(".")).unwrap();
        assert!(real.is_absolute() && !real.to_str().unwrap().starts_with(r"\\?\"), "{real:?}");
        assert!(!forward_slashes(real.join("a")).contains('\\'));
    }

    #[test]
    fn only_different_spellings_of_one_windows_file_collide() {
        let paths = ["a/Blas.h", "b/blas.h", "b/blas.h", "A/blas.h"];
        assert_eq!(Style::Windows.first_collision(paths), Some(["a/Blas.h", "A/blas.h"]));
        assert_eq!(Style::Unix.first_collision(paths), None);
    }

    #[test]
    fn only_windows_ignores_case_and_the_kind_of_slash() {
        let (one, other) = (r"c:\Größe\é.h", "C:/gRÖßE/É.H");
        assert_eq!(Style::Windows.comparable(one), Style::Windows.comparable(other));
        assert_eq!(Style::Unix.comparable(one), one);
        assert_eq!(Style::Unix.forward_slashes(one), one);
        for (path, on_unix, on_windows) in [
            ("/a", true, true),
            (r"C:\a", false, true),
            (r"\\server\a", false, true),
            ("C:a", false, false),
            ("a/b", false, false),
        ] {
            assert_eq!(Style::Unix.is_absolute(path), on_unix, "{path}");
            assert_eq!(Style::Windows.is_absolute(path), on_windows, "{path}");
        }
    }
}
