//! What an installed wheel says of itself.

use rocsmith_diagnostic::Result;

use super::files::{Files, file_name, folder_of};

#[derive(Debug, Clone)]
pub(crate) struct Wheel {
    /// Such as `usr/lib/python3/dist-packages`.
    pub modules: String,
    /// Normalised, like those in `requires`.
    pub name: String,
    pub version: String,
    /// The distributions that it always needs.
    pub requires: Vec<String>,
}

impl Wheel {
    pub(super) fn find(files: &Files) -> Result<Option<Wheel>> {
        let is_metadata = |path: &str| {
            path.ends_with(".dist-info/METADATA") && is_module_folder(folder_of(folder_of(path)))
        };
        let mut found = files.iter().filter(|(path, _)| is_metadata(path));
        let Some((path, file)) = found.find_map(|(path, entry)| Some((path, entry.as_file()?)))
        else {
            return Ok(None);
        };
        let text = file.text()?;
        let field = |name: &'static str| {
            let head = text.lines().take_while(|line| !line.is_empty());
            head.filter_map(move |line| line.strip_prefix(name)?.strip_prefix(": "))
        };
        Ok(Some(Wheel {
            modules: folder_of(folder_of(path)).into(),
            name: normalised(field("Name").next().unwrap_or_default()),
            version: field("Version").next().unwrap_or_default().into(),
            requires: field("Requires-Dist")
                .filter(|it| !it.contains(';'))
                .map(normalised)
                .collect(),
        }))
    }

    /// Such as `3.14`, where the folder is that of one release of Python.
    pub fn python_release(&self) -> Option<&str> {
        file_name(folder_of(&self.modules)).strip_prefix("python").filter(|it| it.contains('.'))
    }
}

pub(super) fn is_module_folder(path: &str) -> bool {
    ["dist-packages", "site-packages"].contains(&file_name(path))
        && file_name(folder_of(path)).starts_with("python3")
}

/// The name at the start of a requirement, as PEP 503 compares it.
fn normalised(requirement: &str) -> String {
    let mut parts = requirement.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
    super::plain_name(parts.next().unwrap_or_default())
}
