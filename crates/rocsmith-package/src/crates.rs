//! The crates that a cargo component is built with: their names, licences and files.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Context, Result};
use rocsmith_store::{tree, write_atomically};
use serde::Deserialize;

use crate::VendoredCrates;

const CHECKSUMS: &str = ".cargo-checksum.json";
const MANIFEST: &str = "Cargo.toml";

#[derive(Debug, Default)]
pub(crate) struct Crates {
    pub all: Vec<Crate>,
    /// Settings for cargo that find the crates in `vendor`.
    pub config: String,
}

#[derive(Debug)]
pub(crate) struct Crate {
    pub name: String,
    pub version: String,
    /// An SPDX expression.
    pub license: String,
    pub authors: Vec<String>,
    pub folder: PathBuf,
    /// `None` for one that comes from git.
    pub archive: Option<PathBuf>,
    pub sha256: Option<String>,
    /// Otherwise it is for another system, and cargo only reads its manifest.
    pub is_used: bool,
}

#[derive(Deserialize)]
struct Manifest {
    package: Metadata,
}

#[derive(Deserialize)]
struct Metadata {
    name: String,
    version: String,
    license: Option<String>,
    #[serde(default)]
    authors: Vec<String>,
}

#[derive(Deserialize)]
struct Checksums {
    package: Option<String>,
}

impl Crates {
    pub fn read(vendored: &VendoredCrates) -> Result<Crates> {
        let entries = std::fs::read_dir(vendored.folder.join("vendor")).into_iter().flatten();
        let mut all = entries
            .map(|entry| Crate::read(entry?.path(), vendored))
            .collect::<Result<Vec<_>>>()?;
        all.sort_by_key(Crate::stem);
        let config = fs_err::read_to_string(vendored.folder.join(".cargo/config.toml"))?;
        Ok(Crates { all, config })
    }

    pub fn used(&self) -> impl Iterator<Item = &Crate> {
        self.all.iter().filter(|it| it.is_used)
    }

    /// The licences of the crates that are compiled in, each once, without `own`.
    pub fn licenses_beside(&self, own: &str) -> Vec<&str> {
        let mut licenses: Vec<&str> = self.used().map(|it| it.license.as_str()).collect();
        licenses.sort_unstable();
        licenses.dedup();
        licenses.retain(|license| *license != own);
        licenses
    }

    /// Writes them into the new folder `to`. Those for other systems often hold prebuilt
    /// binaries, which no distro accepts, so only their manifests are kept.
    pub fn write_vendor_folder(&self, to: &Path) -> Result<()> {
        fs_err::create_dir_all(to)?;
        for it in &self.all {
            let folder = to.join(it.stem());
            if it.is_used {
                tree::copy(&it.folder, &folder)?;
                continue;
            }
            let checksums = serde_json::json!({ "files": {}, "package": it.sha256 });
            write_atomically(&folder.join(CHECKSUMS), checksums.to_string())?;
            write_atomically(&folder.join(MANIFEST), fs_err::read(it.folder.join(MANIFEST))?)?;
            write_atomically(&folder.join("src/lib.rs"), "")?;
        }
        Ok(())
    }
}

impl Crate {
    fn read(folder: PathBuf, vendored: &VendoredCrates) -> Result<Crate> {
        let manifest = folder.join(MANIFEST);
        let Manifest { package: Metadata { name, version, license, authors } } =
            toml::from_str(&fs_err::read_to_string(&manifest)?).context(manifest.display())?;
        let checksums: Checksums = serde_json::from_slice(&fs_err::read(folder.join(CHECKSUMS))?)
            .context(folder.display())?;
        let stem = format!("{name}-{version}");
        let archive = vendored.folder.join(format!("archives/{stem}.crate"));
        Ok(Crate {
            license: license.map_or_else(
                || format!("LicenseRef-{}", name.replace('_', "-")),
                |text| canonical(&text),
            ),
            archive: archive.exists().then_some(archive),
            sha256: checksums.package,
            is_used: vendored.used.contains(&stem),
            name,
            version,
            authors,
            folder,
        })
    }

    pub fn stem(&self) -> String {
        format!("{}-{}", self.name, self.version)
    }
}

/// Older crates write `/` for `OR`. Plain choices are sorted, so that equal ones look alike.
fn canonical(license: &str) -> String {
    let text = Vec::from_iter(license.replace('/', " OR ").split_whitespace()).join(" ");
    if text.contains('(') || text.contains(" AND ") {
        return text;
    }
    let mut choices: Vec<&str> = text.split(" OR ").collect();
    choices.sort_unstable();
    choices.join(" OR ")
}
