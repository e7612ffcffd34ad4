//! Brings the folder of results and its manifest up to date together.
//! The manifest is the only record of which files are rocsmith's: no others are ever deleted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_store::{sha256_file, tree, write_atomically};

use crate::{Artifact, BuiltOn, Manifest};

/// Holds copies until all are complete. A later run clears what an interrupted one left here.
const INCOMING: &str = ".rocsmith-incoming";

/// A file in the cache, and what it is to become.
pub(crate) struct Offer {
    pub file: PathBuf,
    pub artifact: Artifact,
}

pub(crate) fn publish(
    out: &Path,
    stack: &str,
    built_on: &BuiltOn,
    offers: Vec<Offer>,
) -> Result<Manifest> {
    fs_err::create_dir_all(out)?;
    let lock = fs_err::File::open(out)?;
    lock.file().lock()?;

    let earlier = Manifest::read(out)?;
    let mut present = Vec::new();
    for artifact in earlier.iter().flat_map(|manifest| &manifest.artifacts) {
        if is_intact(out, artifact)? {
            present.push(artifact);
        }
    }
    let (superseded, kept): (Vec<&Artifact>, Vec<&Artifact>) =
        present.iter().partition(|old| offers.iter().any(|new| supersedes(&new.artifact, old)));
    let offered = offers.iter().map(|offer| &offer.artifact);
    let mut artifacts: Vec<Artifact> = kept.into_iter().chain(offered).cloned().collect();
    artifacts.sort_by(|a, b| a.path.cmp(&b.path));
    check_names(&artifacts)?;
    let manifest = Manifest {
        format: Manifest::FORMAT,
        stack: stack.into(),
        built_on: built_on.clone(),
        artifacts,
    };

    let incoming = out.join(INCOMING);
    tree::remove(&incoming)?;
    let mut moves = Vec::new();
    for offer in &offers {
        if !present.iter().any(|old| is_same_file(old, &offer.artifact)) {
            let staged = incoming.join(moves.len().to_string());
            stage(offer, &staged)?;
            moves.push((staged, out.join(&offer.artifact.path)));
        }
    }

    // In this order, an interrupted run can leave a listed file missing, which the next one
    // mends, but never a file of its own that is not listed.
    for old in superseded {
        if !manifest.artifacts.iter().any(|new| is_same_file(old, new)) {
            withdraw(out, &old.path)?;
        }
    }
    if earlier.as_ref() != Some(&manifest) {
        let json = serde_json::to_string_pretty(&manifest).map_err(Error::failed)?;
        write_atomically(&out.join(Manifest::FILE), json + "\n")?;
    }
    for (staged, path) in moves {
        fs_err::create_dir_all(path.parent().unwrap_or(out))?;
        fs_err::rename(staged, path)?;
    }
    tree::remove(&incoming)?;
    Ok(manifest)
}

/// A new build also withdraws the old one's packages in formats that were not asked for.
fn supersedes(new: &Artifact, old: &Artifact) -> bool {
    new.component == old.component
        && (new.format == old.format || new.build != old.build || new.version != old.version)
}

fn is_same_file(a: &Artifact, b: &Artifact) -> bool {
    a.path == b.path && a.sha256 == b.sha256
}

/// Whether a listed file is still what rocsmith wrote. It is read only if it was touched since.
fn is_intact(out: &Path, artifact: &Artifact) -> Result<bool> {
    let path = out.join(&artifact.path);
    let metadata = match path.symlink_metadata() {
        Ok(metadata) if metadata.is_file() && metadata.len() == artifact.size => metadata,
        _ => return Ok(false),
    };
    let listed_at = fs_err::metadata(out.join(Manifest::FILE))?.modified()?;
    Ok(metadata.modified()? < listed_at || sha256_file(&path)? == artifact.sha256)
}

fn check_names(artifacts: &[Artifact]) -> Result<()> {
    let mut owners = BTreeMap::new();
    for artifact in artifacts {
        let name = artifact.package.clone().unwrap_or_else(|| artifact.path.display().to_string());
        if let Some(other) = owners.insert((artifact.format, name.clone()), &artifact.component) {
            return Err(Error::failed(format!(
                "both `{other}` and `{}` give the {} package `{name}`",
                artifact.component, artifact.format
            ))
            .help("rename one of them; if one is gone from the stack, delete its packages"));
        }
    }
    Ok(())
}

/// A copy and not a link, so that signing a package in place cannot change the cache.
fn stage(offer: &Offer, staged: &Path) -> Result<()> {
    fs_err::create_dir_all(staged.parent().unwrap_or(staged))?;
    let metadata = fs_err::metadata(&offer.file)?;
    if metadata.len() != offer.artifact.size {
        let message = format!("the cache is damaged: {} has changed", offer.file.display());
        return Err(Error::failed(message).help("run `cache clear`"));
    }
    tree::copy_entry(&offer.file, staged, &metadata)?;
    tree::set_mode(staged, 0o644)
}

/// Removes a file, and the folders that this leaves empty.
fn withdraw(out: &Path, path: &Path) -> Result<()> {
    fs_err::remove_file(out.join(path))?;
    for folder in path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty()) {
        if std::fs::remove_dir(out.join(folder)).is_err() {
            break;
        }
    }
    Ok(())
}
