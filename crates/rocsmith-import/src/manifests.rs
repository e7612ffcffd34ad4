//! Reads `Cargo.toml`, and `pyproject.toml` or `setup.py`.

use std::path::Path;

use toml::{Table, Value};

use crate::survey::{Reach, Survey, System};
use crate::text_of;

fn read(path: &Path) -> Value {
    Value::Table(text_of(path).parse::<Table>().unwrap_or_default())
}

fn at<'v>(value: &'v Value, keys: &[&str]) -> Option<&'v Value> {
    keys.iter().try_fold(value, |value, key| value.get(*key))
}

pub(crate) fn text(value: &Value, keys: &[&str]) -> Option<String> {
    at(value, keys)?.as_str().map(String::from)
}

fn items<'v>(value: &'v Value, keys: &[&str]) -> impl Iterator<Item = &'v Value> + use<'v> {
    at(value, keys).and_then(Value::as_array).into_iter().flatten()
}

pub(crate) fn cargo(root: &Path) -> Survey {
    let manifest = &read(&root.join("Cargo.toml"));
    let field =
        |key| text(manifest, &["package", key]).or(text(manifest, &["workspace", "package", key]));
    let mut programs =
        Vec::from_iter(items(manifest, &["bin"]).filter_map(|it| text(it, &["name"])));
    if programs.is_empty() && root.join("src/main.rs").is_file() {
        programs.extend(field("name"));
    }
    Survey {
        system: System::Cargo,
        name: field("name"),
        version: field("version"),
        summary: field("description"),
        homepage: field("homepage").or(field("repository")),
        license: field("license").map(|it| it.replace('/', " OR ")),
        programs,
        ..Survey::default()
    }
}

pub(crate) fn python(root: &Path) -> Survey {
    let (manifest, script) =
        (&read(&root.join("pyproject.toml")), &text_of(&root.join("setup.py")));
    let field = |key| text(manifest, &["project", key]).or_else(|| argument(script, key));
    let listed = &text_of(&root.join("requirements.txt"));
    let requirements = items(manifest, &["build-system", "requires"])
        .chain(items(manifest, &["project", "dependencies"]));
    // A `setup.py` often reads that file.
    let listed = listed.lines().filter(|_| script.contains("requirements.txt"));
    let want = |requirement: &str| {
        let name =
            requirement.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).next()?;
        let reach = if requirement.contains(';') { Reach::Never } else { Reach::Always };
        name.starts_with(char::is_alphanumeric).then(|| (name.to_string(), reach))
    };
    let wants = requirements.filter_map(Value::as_str).chain(listed).filter_map(want).collect();
    let urls = ["Homepage", "homepage", "Repository", "repository"].into_iter();
    let mut urls = urls.filter_map(|key| text(manifest, &["project", "urls", key]));
    Survey {
        system: System::Python,
        name: field("name"),
        version: field("version"),
        summary: field("description"),
        homepage: urls.next().or_else(|| argument(script, "url")),
        license: field("license").or(text(manifest, &["project", "license", "text"])),
        wants,
        ..Survey::default()
    }
}

/// A keyword argument of `setup()` that is a plain string.
fn argument(script: &str, name: &str) -> Option<String> {
    script.split_once("setup(")?.1.split([',', '\n']).find_map(|part| {
        let value = part.trim().strip_prefix(name)?.trim_start().strip_prefix('=')?.trim_start();
        let quote = value.chars().next().filter(|it| ['"', '\''].contains(it))?;
        Some(value[1..].split_once(quote)?.0.into())
    })
}
