//! What an ebuild downloads, and the `Manifest` that pins it.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use blake2::Blake2b512;
use rocsmith_diagnostic::{Error, Result};
use rocsmith_recipe::Source;
use sha2::{Digest, Sha512};

use super::names;
use crate::job::{Job, url_word};
use crate::{Pristine, PristineSource, tarball};

/// Portage picks the unpacker by a file's ending. What matches none of these is a plain tar.
const ENDINGS: &[(&[u8], &str)] = &[
    (b"\x1f\x8b", "tar.gz"),
    (b"\xfd7zXZ", "tar.xz"),
    (b"BZh", "tar.bz2"),
    (b"\x28\xb5\x2f\xfd", "tar.zst"),
    (b"PK\x03\x04", "zip"),
];

pub(super) struct Distfiles {
    /// The source is called `${P}` with this ending.
    pub ending: &'static str,
    /// Where anyone can download the source.
    pub url: Option<String>,
    /// Without such an address, its path in the overlay.
    pub shipped: Option<String>,
    /// The folder that it unpacks into, if it has one.
    pub top_folder: Option<String>,
    /// `name@version`.
    pub crates: Vec<String>,
    pub manifest: String,
}

impl Distfiles {
    /// A source without a public address is written below `out`.
    pub fn prepare(job: &Job, pristine: &Pristine, out: &Path) -> Result<Distfiles> {
        let stem = format!("{}-{}", names::package(job.model), names::version(job.component()));
        let (ending, top_folder, url) = match &pristine.source {
            PristineSource::Archive { file, top_folder } => {
                (ending(file)?, top_folder.clone(), public_url(&job.component().source))
            }
            PristineSource::Folder(_) => ("tar.gz", Some(stem.clone()), None),
        };
        let name = format!("{stem}.{ending}");
        let shipped = url.is_none().then(|| format!("distfiles/{name}"));
        let copy = shipped.as_ref().map(|path| out.join(path));
        if copy.is_some() {
            fs_err::create_dir_all(out.join("distfiles"))?;
        }
        let source = match (&pristine.source, copy) {
            (PristineSource::Archive { file, .. }, Some(copy)) => {
                fs_err::copy(file, &copy)?;
                copy
            }
            (PristineSource::Folder(folder), Some(copy)) => {
                tarball::pack(folder, &stem, job.epoch, &copy)?;
                copy
            }
            (PristineSource::Archive { file: path, .. } | PristineSource::Folder(path), None) => {
                path.clone()
            }
        };

        let mut lines = vec![manifest_line(&name, &source)?];
        let mut crates = Vec::new();
        for file in &pristine.crate_files {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            crates.push(crate_entry(&name)?);
            lines.push(manifest_line(&name, file)?);
        }
        crates.sort();
        lines.sort();
        Ok(Distfiles { ending, url, shipped, top_folder, crates, manifest: lines.concat() })
    }
}

fn public_url(source: &Source) -> Option<String> {
    match source {
        Source::Archive { url: Some(url), .. } if !url.starts_with("file:") => Some(url_word(url)),
        _ => None,
    }
}

fn ending(archive: &Path) -> Result<&'static str> {
    let mut head = Vec::new();
    fs_err::File::open(archive)?.take(8).read_to_end(&mut head)?;
    Ok(ENDINGS.iter().find(|(magic, _)| head.starts_with(magic)).map_or("tar", |(_, end)| end))
}

/// Both the name and the version in `md-5-1.0.0-rc.1.crate` may hold hyphens.
fn crate_entry(file: &str) -> Result<String> {
    let stem = file.trim_end_matches(".crate");
    let mut splits = stem.match_indices('-').map(|(at, _)| (&stem[..at], &stem[at + 1..]));
    match splits.find(|(_, version)| semver::Version::parse(version).is_ok()) {
        Some((name, version)) => Ok(format!("{name}@{version}")),
        None => Err(Error::failed(format!("`{file}` is not named after a crate and its version"))),
    }
}

fn manifest_line(name: &str, file: &Path) -> Result<String> {
    let (mut blake2, mut sha512, mut size) = (Blake2b512::new(), Sha512::new(), 0);
    let mut reader = BufReader::with_capacity(1 << 16, fs_err::File::open(file)?);
    while let chunk @ [_, ..] = reader.fill_buf()? {
        blake2.update(chunk);
        sha512.update(chunk);
        let length = chunk.len();
        size += length;
        reader.consume(length);
    }
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let (blake2, sha512) = (hex(&blake2.finalize()), hex(&sha512.finalize()));
    Ok(format!("DIST {name} {size} BLAKE2B {blake2} SHA512 {sha512}\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_where_a_crates_version_starts() {
        assert_eq!(crate_entry("md-5-1.0.0-rc.1.crate").unwrap(), "md-5@1.0.0-rc.1");
        assert_eq!(crate_entry("toml-1.0.2+spec-1.1.0.crate").unwrap(), "toml@1.0.2+spec-1.1.0");
        assert!(crate_entry("notes.crate").is_err());
    }
}
