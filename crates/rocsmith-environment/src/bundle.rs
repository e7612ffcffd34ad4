//! One tar file that carries a lock and the downloads that it takes to another machine or year.

use std::io::{BufReader, BufWriter, Read, Write};
use std::path::Path;

use rocsmith_diagnostic::{Context, Error, Result};
use rocsmith_store::{Area, Store, tree};

/// The first entry. The number is the format's.
const LOCK: &str = "rocsmith-environment-1/stack.lock";
const DOWNLOADS: &str = "rocsmith-environment-1/downloads/";

/// `hashes` name downloads that are in the cache. The same ones give the same bytes.
pub fn export(store: &Store, lock: &Path, hashes: &[String], to: &Path) -> Result<()> {
    let folder = to.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
    fs_err::create_dir_all(folder)?;
    let staged = tempfile::NamedTempFile::new_in(folder)?;
    let mut archive = tar::Builder::new(BufWriter::new(staged.as_file()));
    let downloads = std::collections::BTreeSet::from_iter(hashes).into_iter();
    let downloads =
        downloads.map(|it| (format!("{DOWNLOADS}{it}"), store.path(Area::Downloads, it)));
    for (name, path) in [(LOCK.into(), lock.into())].into_iter().chain(downloads) {
        let file = fs_err::File::open(path)?;
        let mut header = tar::Header::new_gnu();
        header.set_size(file.metadata()?.len());
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        archive.append_data(&mut header, name, file)?;
    }
    archive.into_inner()?.flush()?;
    tree::set_mode(staged.path(), 0o644)?;
    rocsmith_store::persist(staged, to)
}

pub struct Imported {
    /// The text of `stack.lock`.
    pub lock: String,
    pub files: usize,
}

/// Adds each download to the cache, once it has the hash that it is named by.
pub fn import(store: &Store, file: &Path) -> Result<Imported> {
    let opened = fs_err::File::open(file)
        .map_err(|cause| Error::bad_input(cause).help("name the file that `env export` wrote"))?;
    let mut archive = tar::Archive::new(BufReader::new(opened));
    let mut entries = archive.entries()?;
    let first = entries.next().and_then(Result::ok);
    let mut first = first.filter(|it| *it.path_bytes() == *LOCK.as_bytes()).ok_or_else(|| {
        Error::bad_input(format!(
            "{} is not an environment that this rocsmith reads",
            file.display()
        ))
        .help("name the file that `env export` wrote, uncompressed, or upgrade rocsmith")
    })?;
    let mut imported = Imported { lock: String::new(), files: 0 };
    let scratch = store.scratch()?;
    let read = || -> Result<Imported> {
        first.read_to_string(&mut imported.lock)?;
        for entry in entries {
            let (mut entry, staged) = (entry?, scratch.path().join("file"));
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            std::io::copy(&mut entry, &mut fs_err::File::create(&staged)?)?;
            store.add_download(&staged, name.trim_start_matches(DOWNLOADS))?;
            imported.files += 1;
        }
        Ok(imported)
    };
    read().context(format!("{} is damaged", file.display())).map_err(|error| {
        error.help("copy it again; the sound files before the damage are in the cache")
    })
}
