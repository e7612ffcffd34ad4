//! What an ebuild downloads, and the `Manifest` that pins it.

use std::io::{BufRead, BufReader};
use std::path::Path;

use blake2::Blake2b512;
use rocsmith_diagnostic::Result;
use rocsmith_recipe::Distro;
use sha2::{Digest, Sha512};

use super::names;
use crate::Pristine;
use crate::job::Job;
use crate::source::{self, Upstream};

pub(super) struct Distfiles<'a> {
    /// It is called `${P}` with its ending.
    pub upstream: Upstream<'a>,
    /// Where it has no public address, its path in the overlay.
    pub shipped: Option<String>,
    /// `name@version`.
    pub crates: Vec<String>,
    pub manifest: String,
}

impl<'a> Distfiles<'a> {
    /// A source without a public address is written below `out`.
    pub fn prepare(job: &Job, pristine: &'a Pristine, out: &Path) -> Result<Self> {
        let component = job.component();
        let stem = format!("{}-{}", names::package(component), names::version(component));
        let upstream = Upstream::new(job, pristine, &stem, |_| true)?;
        let name = format!("{stem}.{}", upstream.ending);
        let (source, shipped) = match (&upstream.url, &pristine.archive) {
            (Some(_), Some((file, _))) => (file.clone(), None),
            _ => {
                let path = format!("distfiles/{name}");
                upstream.write(&out.join(&path))?;
                (out.join(&path), Some(path))
            }
        };
        source::warn_of_git_crates(job, Distro::Gentoo);
        let mut lines = vec![format!("DIST {name} {}\n", checksums(&source)?)];
        let mut crates = Vec::new();
        for it in &job.crates.all {
            let Some(archive) = &it.archive else { continue };
            crates.push(format!("{}@{}", it.name, it.version));
            lines.push(format!("DIST {}.crate {}\n", it.stem(), checksums(archive)?));
        }
        crates.sort();
        lines.sort();
        Ok(Distfiles { upstream, shipped, crates, manifest: lines.concat() })
    }
}

/// A file's size and hashes, as a line of a `Manifest` ends.
pub(crate) fn checksums(file: &Path) -> Result<String> {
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
    Ok(format!("{size} BLAKE2B {} SHA512 {}", hex(&blake2.finalize()), hex(&sha512.finalize())))
}
