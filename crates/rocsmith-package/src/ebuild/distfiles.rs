//! What an ebuild downloads, and the `Manifest` that pins it.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use blake2::Blake2b512;
use rocsmith_diagnostic::Result;
use rocsmith_recipe::Distro;
use sha2::{Digest, Sha512};

use super::names;
use crate::Pristine;
use crate::job::Job;
use crate::source::extras::{self, ExtraFile};
use crate::source::{self, Upstream};

pub(super) struct Distfiles<'a> {
    /// It is called `${P}` with its ending.
    pub upstream: Upstream<'a>,
    /// Each is called `${P}-` and its name.
    pub extras: Vec<ExtraFile<'a>>,
    /// The paths in the overlay of those that have no public address.
    pub shipped: Vec<String>,
    /// `name@version`.
    pub crates: Vec<String>,
    pub manifest: String,
}

impl<'a> Distfiles<'a> {
    /// A source without a public address is written below `out`.
    pub fn prepare(job: &Job<'a>, pristine: &'a Pristine, out: &Path) -> Result<Self> {
        let component = job.component();
        let stem = format!("{}-{}", names::package(component), names::version(component));
        let upstream = Upstream::new(job, pristine, &stem, |_| true)?;
        let extras = extras::of(job, pristine, &upstream)?;
        let (mut lines, mut shipped) = (Vec::new(), Vec::new());
        let mut add = |name: String, public: Option<&Path>, write: &dyn Fn(&Path) -> Result<()>| {
            let own = format!("distfiles/{name}");
            let file = public.map_or_else(|| out.join(&own), PathBuf::from);
            if public.is_none() {
                write(&file)?;
                shipped.push(own);
            }
            checksums(&file).map(|sums| lines.push(format!("DIST {name} {sums}\n")))
        };
        let download =
            upstream.url.as_ref().and(pristine.archive.as_ref()).map(|(it, _)| it.as_path());
        add(format!("{stem}.{}", upstream.ending), download, &|to| upstream.write(to))?;
        for extra in &extras {
            let download = extra.url.as_ref().and(extra.download);
            add(format!("{stem}-{}", extra.name), download, &|to| extra.write(to))?;
        }
        source::warn_of_git_crates(job, Distro::Gentoo);
        let mut crates = Vec::new();
        for it in &job.crates.all {
            let Some(archive) = &it.archive else { continue };
            crates.push(format!("{}@{}", it.name, it.version));
            lines.push(format!("DIST {}.crate {}\n", it.stem(), checksums(archive)?));
        }
        crates.sort();
        lines.sort();
        Ok(Distfiles { upstream, extras, shipped, crates, manifest: lines.concat() })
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
