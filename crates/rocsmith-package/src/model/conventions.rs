//! What a file is for, judged by its place and its name as the distros do.

use rocsmith_diagnostic::Result;
use rocsmith_recipe::{Layout, Role};

use super::files::{self, Entry, Files, Kind, file_name, folder_of, is_below};
use super::is_public;

/// Below the prefix.
const USUAL_FOLDERS: &[&str] =
    &["bin", "include", "lib", "lib32", "lib64", "libexec", "sbin", "share", "src"];
/// Below the root.
const OTHER_FOLDERS: &[&str] = &["etc", "lib", "opt", "var"];
const DEVELOPMENT_FOLDERS: &[&str] = &["share/aclocal", "share/man/man3"];
const DEVELOPMENT_ENDINGS: &[&str] = &[".a", ".la", ".cmake", ".pc"];
const PROGRAM_FOLDERS: &[&str] =
    &["bin", "sbin", "share/bash-completion", "share/man/man1", "share/man/man8"];
const DOCUMENT_FOLDERS: &[&str] = &["share/doc", "share/licenses"];

/// How headers, CMake configs and pkg-config files name HIP's own, in lower case.
const HIP_MENTIONS: &[&str] =
    &["<hip/", "\"hip/", "hip::host", "hip::device", "find_dependency(hip", "-lamdhip64"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Running,
    Program,
    Development,
    Document,
    Test,
}

pub(super) struct Conventions<'a> {
    files: &'a Files,
    prefix: String,
    libdir: String,
    has_library: bool,
    has_headers: bool,
    has_programs: bool,
}

impl<'a> Conventions<'a> {
    pub fn new(files: &'a Files, layout: Layout) -> Self {
        let (prefix, libdir) = (super::prefix_of(layout), super::libdir_of(layout));
        let has =
            |wanted| files.keys().any(|path| purpose(files, path, &prefix, &libdir) == wanted);
        Conventions {
            has_library: files.iter().any(|(path, entry)| {
                is_public(path, &libdir)
                    && entry.as_file().is_some_and(|file| matches!(file.kind, Kind::Library { .. }))
            }),
            has_headers: has(Purpose::Development),
            has_programs: has(Purpose::Program),
            files,
            prefix,
            libdir,
        }
    }

    /// `None` for a file in a place that no distro knows.
    pub fn role_of(&self, path: &str) -> Option<Role> {
        let is_usual = |folder: &&str| is_below(path, &format!("usr/{folder}"));
        if !USUAL_FOLDERS.iter().any(is_usual)
            && !OTHER_FOLDERS.iter().any(|top| is_below(path, top))
        {
            return None;
        }
        let programs = if self.has_library { Role::Tools } else { Role::Runtime };
        Some(match purpose(self.files, path, &self.prefix, &self.libdir) {
            Purpose::Running => Role::Runtime,
            // Without anything else in the component, such a program is what it is about.
            Purpose::Test if self.has_library || self.has_headers || self.has_programs => {
                Role::Tests
            }
            Purpose::Program | Purpose::Test => programs,
            Purpose::Development => Role::Development,
            // Their paths do not change with the SONAME, so they stay out of a library's package.
            Purpose::Document if self.has_headers => Role::Development,
            Purpose::Document if self.has_programs => programs,
            Purpose::Document => Role::Runtime,
        })
    }
}

pub(super) fn purpose(files: &Files, path: &str, prefix: &str, libdir: &str) -> Purpose {
    let inner = path.strip_prefix(prefix).and_then(|rest| rest.strip_prefix('/')).unwrap_or("");
    let is_below_any = |folders: &[&str]| folders.iter().any(|folder| is_below(inner, folder));
    let has_folder = |name| folder_of(path).split('/').any(|folder| folder == name);
    let is_beside_programs = is_below_any(&["bin", "libexec"]);
    if is_below_any(DOCUMENT_FOLDERS) {
        Purpose::Document
    } else if is_beside_programs && inner.split('/').any(names_a_test) {
        Purpose::Test
    } else if is_below_any(PROGRAM_FOLDERS) {
        Purpose::Program
    } else if is_below_any(DEVELOPMENT_FOLDERS)
        || DEVELOPMENT_ENDINGS.iter().any(|ending| path.ends_with(ending))
        || has_folder("cmake")
        // Headers among a component's data are for kernels that it compiles while running.
        || (has_folder("include") && !is_below(inner, "share"))
        || (is_public(path, libdir) && is_only_for_linking(files, path))
    {
        Purpose::Development
    } else {
        Purpose::Running
    }
}

/// Such as `test_scan`, `rocblas-test`, `tests` or `CTestTestfile.cmake`.
fn names_a_test(name: &str) -> bool {
    let words: Vec<&str> = name.split(['-', '_']).collect();
    let is_test = |word: &&str| ["test", "tests", "CTestTestfile.cmake"].contains(word);
    words.first().is_some_and(is_test) || words.last().is_some_and(is_test)
}

/// `libfoo.so` is needed at run time too unless its library has a SONAME that differs.
fn is_only_for_linking(files: &Files, path: &str) -> bool {
    let names_another = |kind: &Kind| match kind {
        Kind::Library { soname: Some(soname) } => soname != file_name(path),
        _ => false,
    };
    path.ends_with(".so")
        && matches!(files[path], Entry::Link(_))
        && files::resolve(files, path).is_some_and(|file| names_another(&file.kind))
}

/// Whether these development files name HIP's, or hold GPU code that is yet to be linked.
pub(super) fn builds_on_hip(files: &Files) -> Result<bool> {
    for (path, entry) in files {
        let Some(file) = entry.as_file() else { continue };
        if !file.gpus.is_empty() {
            return Ok(true);
        }
        let is_document =
            DOCUMENT_FOLDERS.iter().any(|folder| path.contains(&format!("/{folder}/")));
        if file.kind == Kind::Other && !is_document {
            let text = file.text()?.to_ascii_lowercase();
            if HIP_MENTIONS.iter().any(|mention| text.contains(mention)) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
