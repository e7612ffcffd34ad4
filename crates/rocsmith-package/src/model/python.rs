//! What an installed wheel says of itself.

use rocsmith_diagnostic::{Error, Result};

use super::files::{Files, file_name, folder_of};

#[derive(Debug, Clone)]
pub(crate) struct Wheel {
    /// Such as `usr/lib/python3/dist-packages`.
    pub modules: String,
    /// Normalised, like those in `requires`.
    pub name: String,
    /// In rpm's spelling.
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
        let wheel = Wheel::read(folder_of(folder_of(path)), &file.text()?);
        wheel.map(Some).map_err(|error| error.prefixed(path))
    }

    /// What it takes from `metadata` is fit to stand in a spec or a control file as one word.
    pub(super) fn read(modules: &str, metadata: &str) -> Result<Wheel> {
        let field = |name: &'static str| {
            let head = metadata.lines().take_while(|line| !line.is_empty());
            let fields = head.filter_map(|line| line.split_once(':'));
            fields.filter(move |(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, it)| it.trim())
        };
        let refusal = |name: &str, value: &str| {
            Error::failed(format!("its `{name}` is {value:?}, which Python does not allow"))
                .help("correct it in the project's `pyproject.toml` or `setup.py`, with a patch")
        };
        let named = |name, value| normalised(value).ok_or_else(|| refusal(name, value));
        let name = named("Name", field("Name").next().unwrap_or_default())?;
        let version = field("Version").next().unwrap_or_default();
        let version = for_rpm(version).ok_or_else(|| refusal("Version", version))?;
        let always = field("Requires-Dist").filter(|it| !it.contains(';'));
        let requires = always.map(|it| named("Requires-Dist", it)).collect::<Result<_>>()?;
        Ok(Wheel { modules: modules.into(), name, version, requires })
    }

    /// Such as `3.14`, where the folder is that of one release of Python.
    pub fn python_release(&self) -> Option<&str> {
        let release = file_name(folder_of(&self.modules)).strip_prefix("python");
        release.filter(|it| it.contains('.') && is_word(it, "."))
    }
}

pub(super) fn is_module_folder(path: &str) -> bool {
    ["dist-packages", "site-packages"].contains(&file_name(path))
        && file_name(folder_of(path)).starts_with("python3")
}

fn is_word(text: &str, marks: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
}

fn words(text: &str) -> Vec<&str> {
    text.split(['-', '_', '.']).filter(|it| !it.is_empty()).collect()
}

/// rpm ends an epoch with `:`, and takes what follows a `-` for a release.
fn for_rpm(version: &str) -> Option<String> {
    let (epoch, rest) = match version.split_once('!') {
        Some((epoch, rest)) => (format!("{}:", epoch.parse::<u32>().ok()?), rest),
        None => (String::new(), version),
    };
    let rest = words(rest).join(".");
    is_word(&rest, ".+").then(|| epoch + &rest)
}

/// The name at the start of a requirement, as PEP 503 compares it.
fn normalised(requirement: &str) -> Option<String> {
    let mut parts = requirement.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
    let words = words(parts.next()?);
    (!words.is_empty()).then(|| words.join("-").to_ascii_lowercase())
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULES: &str = "usr/lib/python3.14/site-packages";

    #[test]
    fn names_are_as_pip_compares_them_and_versions_as_rpm_takes_them() {
        let metadata = "name: My_.Tool\r\nVersion:  1!2.0-1+a-b \r\nRequires-Dist:  PyYAML>=6\r\n\
            Requires-Dist: rich; extra == 'color'\r\n\r\nRequires-Dist: in-the-readme\r\n";
        let wheel = Wheel::read(MODULES, metadata).unwrap();
        assert_eq!((&*wheel.name, &*wheel.version), ("my-tool", "1:2.0.1+a.b"));
        assert_eq!(wheel.requires, ["pyyaml"]);
    }

    #[test]
    fn a_field_that_is_no_name_or_version_is_refused() {
        for (metadata, cause) in [
            ("Version: 1", r#"`Name` is """#),
            ("Name: a\nVersion: 1, glibc = 9", r#"`Version` is "1, glibc = 9""#),
            ("Name: a\nVersion: 1\nRequires-Dist: >=2", r#"`Requires-Dist` is ">=2""#),
        ] {
            let error = Wheel::read(MODULES, metadata).unwrap_err();
            assert!(error.message().contains(cause), "{error}");
        }
    }

    #[test]
    fn only_a_plain_folder_name_gives_a_release_of_python() {
        for (folder, release) in
            [("python3.14", Some("3.14")), ("python3", None), ("python3.%(touch x)", None)]
        {
            let modules = format!("usr/lib/{folder}/site-packages");
            let wheel = Wheel::read(&modules, "Name: a\nVersion: 1").unwrap();
            assert_eq!(wheel.python_release(), release);
        }
    }
}
