//! The source as one archive: the very file that was downloaded, where the distro can unpack it.

use std::io::Read;
use std::path::Path;

use rocsmith_diagnostic::Result;
use rocsmith_recipe::Source;
use rocsmith_store::tree;

use crate::job::{Job, url_word};
use crate::{Pristine, tarball};

/// Each distro picks the unpacker by a file's ending. What matches none of these is a plain tar.
const ENDINGS: &[(&[u8], &str)] = &[
    (b"\x1f\x8b", "tar.gz"),
    (b"\xfd7zXZ", "tar.xz"),
    (b"BZh", "tar.bz2"),
    (b"\x28\xb5\x2f\xfd", "tar.zst"),
    (b"PK\x03\x04", "zip"),
];

pub(crate) struct Upstream<'a> {
    pub ending: &'static str,
    /// Where anyone can download these bytes.
    pub url: Option<String>,
    /// The folder that it unpacks into, if it has one.
    pub top_folder: Option<String>,
    /// `None` if it is packed from the folder.
    download: Option<&'a Path>,
    folder: &'a Path,
}

impl<'a> Upstream<'a> {
    /// A source that is no archive with an ending that `is_readable` accepts is packed below `top`.
    pub fn new(
        job: &Job,
        pristine: &'a Pristine,
        top: &str,
        is_readable: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let packed = Upstream {
            ending: "tar.gz",
            url: None,
            top_folder: Some(top.into()),
            download: None,
            folder: &pristine.folder,
        };
        let Some((file, top_folder)) = &pristine.archive else { return Ok(packed) };
        let (ending, url) = (ending(file)?, public_url(&job.component().source));
        Ok(match is_readable(ending) {
            true => Upstream {
                ending,
                url,
                top_folder: top_folder.clone(),
                download: Some(file),
                ..packed
            },
            false => packed,
        })
    }

    pub fn is_download(&self) -> bool {
        self.download.is_some()
    }

    /// The name of cargo's settings in `.cargo`, if the source has any.
    pub fn cargo_config(&self) -> Option<&'static str> {
        ["config.toml", "config"]
            .into_iter()
            .find(|it| self.folder.join(".cargo").join(it).is_file())
    }

    pub fn write(&self, to: &Path) -> Result<()> {
        fs_err::create_dir_all(to.parent().unwrap_or(to))?;
        match self.download {
            Some(file) => _ = fs_err::copy(file, to)?,
            None => {
                let top = self.top_folder.as_deref().unwrap_or_default();
                pack(self.folder, top, to)?;
            }
        }
        tree::set_mode(to, 0o644)
    }
}

/// Its times are fixed, since every revision of a version has to share one archive.
pub(crate) fn pack(folder: &Path, top: &str, to: &Path) -> Result<()> {
    const START_OF_2000: u64 = 946_684_800;
    tarball::pack(folder, top, START_OF_2000, to)
}

/// An address that is of use beyond this machine, and holds no password.
pub(crate) fn public_url(source: &Source) -> Option<String> {
    let url = match source {
        Source::Archive { url, .. } => url.as_ref()?,
        Source::Git { url, .. } => url,
        Source::Path(_) => return None,
    };
    let (scheme, rest) = url.split_once("://").filter(|(scheme, _)| *scheme != "file")?;
    let login = rest.split('/').next()?.rfind('@').map_or(0, |at| at + 1);
    Some(url_word(&format!("{scheme}://{}", &rest[login..])))
}

/// The PEP 517 backend that a Python source names, by its first word.
pub(crate) fn python_backend(pristine: &Pristine) -> String {
    let text = std::fs::read_to_string(pristine.folder.join("pyproject.toml")).unwrap_or_default();
    let project = text.parse::<toml::Table>().unwrap_or_default();
    let backend = project.get("build-system").and_then(|it| it.get("build-backend")?.as_str());
    backend.and_then(|it| it.split(['.', ':']).next()).unwrap_or("setuptools").into()
}

/// The oldest Rust that a cargo source says it builds with.
pub(crate) fn rust_version(pristine: &Pristine) -> Option<String> {
    let text = std::fs::read_to_string(pristine.folder.join("Cargo.toml")).ok()?;
    let manifest = toml::Value::Table(text.parse().ok()?);
    let scopes = [Some(&manifest), manifest.get("workspace")].into_iter().flatten();
    let mut versions =
        scopes.filter_map(|scope| scope.get("package")?.get("rust-version")?.as_str());
    versions.find(|text| text.chars().all(|c| c.is_ascii_digit() || c == '.')).map(String::from)
}

pub(super) fn ending(archive: &Path) -> Result<&'static str> {
    let mut head = Vec::new();
    fs_err::File::open(archive)?.take(8).read_to_end(&mut head)?;
    Ok(ENDINGS.iter().find(|(magic, _)| head.starts_with(magic)).map_or("tar", |(_, end)| end))
}
