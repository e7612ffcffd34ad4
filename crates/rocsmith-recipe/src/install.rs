//! The `[install]` map, for what a build system does not install by itself.

use std::collections::BTreeMap;

use rocsmith_diagnostic::{Error, Result};
use toml::{Spanned, Value};

use crate::document::Document;
use crate::{Located, Placeholder, Template};

#[derive(Debug, Clone)]
pub struct InstallRule {
    /// An absolute path on the installed system.
    pub to: Template,
    pub from: InstallFrom,
}

/// Relative paths of files start at the source's root.
#[derive(Debug, Clone)]
pub enum InstallFrom {
    /// A file or a whole folder.
    Copy(Template),
    /// A text file in which `@libdir@` and the like are replaced.
    Template(Template),
    /// A symbolic link with this text.
    Link(Template),
}

impl std::fmt::Display for InstallRule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.from {
            InstallFrom::Copy(from) => write!(f, "{} = {from}", self.to),
            InstallFrom::Template(from) => write!(f, "{} = template {from}", self.to),
            InstallFrom::Link(target) => write!(f, "{} = link {target}", self.to),
        }
    }
}

pub(crate) type RawInstall = BTreeMap<Spanned<String>, Spanned<Value>>;

pub(crate) fn read(document: &Document, raw: &RawInstall) -> Result<Vec<Located<InstallRule>>> {
    let rule = |(to, from): (&Spanned<String>, &Spanned<Value>)| {
        let to = document.convert(to, destination)?;
        let origin = origin(from.get_ref()).map_err(|error| error.at(document.place(from)))?;
        Ok(document.locate(from, InstallRule { to, from: origin }))
    };
    raw.iter().map(rule).collect()
}

pub(crate) fn destination(text: &str) -> Result<Template> {
    let template = Template::parse(text, Placeholder::INSTALLED)?;
    let is_folder = template.leading().is_some_and(|leading| leading != Placeholder::Version);
    if !(is_folder || text.starts_with('/')) || climbs(text) || text.ends_with('/') {
        return Err(Error::bad_input(format!(
            "`{text}` is not a file's place on the installed system"
        ))
        .help(
            "give the whole path, without `..`: `{bindir}/NAME`, `{libdir}/NAME` or `/etc/NAME`",
        ));
    }
    Ok(template)
}

fn origin(value: &Value) -> Result<InstallFrom> {
    let built = |text: &str| {
        if climbs(text) || text.starts_with('/') {
            return Err(Error::bad_input(format!("`{text}` is outside the source and the build"))
                .help("start at the source's root, `{artifacts}` or `{build}`, and use no `..`"));
        }
        use Placeholder::{Artifacts, Build, Source, Version};
        Template::parse(text, &[Source, Build, Artifacts, Version])
    };
    let only_entry =
        value.as_table().filter(|table| table.len() == 1).and_then(|t| t.iter().next());
    match (value, only_entry.map(|(key, value)| (key.as_str(), value.as_str()))) {
        (Value::String(path), _) => built(path).map(InstallFrom::Copy),
        (_, Some(("template", Some(path)))) => built(path).map(InstallFrom::Template),
        (_, Some(("link", Some(target)))) => {
            Template::parse(target, Placeholder::INSTALLED).map(InstallFrom::Link)
        }
        _ => Err(Error::bad_input("this is not something to install")
            .help("write a path, `{ template = \"PATH\" }` or `{ link = \"TARGET\" }`")),
    }
}

fn climbs(path: &str) -> bool {
    path.split('/').any(|part| part == "..")
}
