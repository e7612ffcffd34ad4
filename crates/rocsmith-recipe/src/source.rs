//! The `[source]` table: where a component's source comes from, pinned.

use std::path::PathBuf;

use rocsmith_diagnostic::{Error, Result};
use serde::Deserialize;
use toml::Spanned;

use crate::Located;
use crate::document::{Document, debian_name};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    /// A folder, as an absolute path. It may not exist.
    Path(PathBuf),
    /// A tar or zip archive. With both origins, Debian's archive is asked first.
    Archive { sha256: String, url: Option<String>, debian: Option<String> },
    /// `rev` is a whole commit ID.
    Git { url: String, rev: String },
}

impl std::fmt::Display for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Source::Path(path) => write!(f, "{}", path.display()),
            Source::Archive { debian: Some(name), .. } => write!(f, "debian:{name}"),
            Source::Archive { url, .. } => f.write_str(url.as_deref().unwrap_or_default()),
            Source::Git { url, rev } => write!(f, "{url}@{rev}"),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct RawSource {
    path: Option<Spanned<String>>,
    url: Option<Spanned<String>>,
    debian: Option<Spanned<String>>,
    sha256: Option<Spanned<String>>,
    git: Option<Spanned<String>>,
    rev: Option<Spanned<String>>,
    #[serde(default)]
    pub(crate) include_ignored: bool,
}

pub(crate) fn read(document: &Document, table: &Spanned<RawSource>) -> Result<Located<Source>> {
    let RawSource { path, url, debian, sha256, git, rev, .. } = table.get_ref();
    let beside_recipe = |path: &str| document.folder().join(path.replace('\\', "/"));
    let optional =
        |key: &Option<_>, how| key.as_ref().map(|text| document.convert(text, how)).transpose();
    match (path, url.as_ref().or(debian.as_ref()), sha256, git, rev) {
        (Some(path), None, None, None, None) => {
            let folder = beside_recipe(path.get_ref());
            Ok(document.locate(path, Source::Path(folder.canonicalize().unwrap_or(folder))))
        }
        (None, Some(_), Some(sha256), None, None) => {
            let source = Source::Archive {
                sha256: document
                    .convert(sha256, |text| digest(text, &[64], "`sha256sum FILE` prints it"))?,
                url: optional(url, download_url as fn(&str) -> _)?,
                debian: optional(debian, debian_name)?,
            };
            Ok(document.locate(sha256, source))
        }
        (None, None, None, Some(git), Some(rev)) => {
            let how = "a branch or a tag can move; `git ls-remote URL NAME` prints its commit";
            let address = git.get_ref().trim();
            let is_remote = address.contains(':');
            let source = Source::Git {
                url: if is_remote {
                    address.into()
                } else {
                    beside_recipe(address).display().to_string()
                },
                rev: document.convert(rev, |text| digest(text, &[40, 64], how))?,
            };
            Ok(document.locate(git, source))
        }
        (None, Some(origin), None, None, None) => Err(document
            .error(origin, "a download needs its `sha256`")
            .help("add `sha256 = \"…\"`; `sha256sum FILE` prints it")),
        (None, None, None, Some(git), None) => Err(document
            .error(git, "a git source needs its `rev`")
            .help("add `rev = \"…\"` with the whole commit ID")),
        _ => Err(document
            .error(table, "these keys do not name one source")
            .help("give `path`; or `url`, `debian` or both, with `sha256`; or `git` with `rev`")),
    }
}

pub(crate) fn digest(text: &str, lengths: &[usize], how: &str) -> Result<String> {
    let text = text.trim().to_ascii_lowercase();
    if lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(text);
    }
    Err(Error::bad_input(format!("expected {} hexadecimal digits, found `{text}`", lengths[0]))
        .help(how))
}

fn download_url(text: &str) -> Result<String> {
    let text = text.trim();
    if ["https://", "http://", "file://"].iter().any(|scheme| text.starts_with(scheme)) {
        return Ok(text.replace(' ', "%20"));
    }
    Err(Error::bad_input(format!("`{text}` is not a URL that can be downloaded"))
        .help("start it with https://, http:// or file://; for a folder, use `path`"))
}
