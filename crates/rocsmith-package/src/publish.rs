//! Brings the folder of results and its manifest up to date together.
//! The manifest is the only record of which files are rocsmith's: no others are ever deleted.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_store::{sha256_file, tree, write_atomically};

use crate::{Artifact, ListedFile, Manifest, Provenance};

/// Holds copies until all are complete. A later run clears what an interrupted one left here.
const INCOMING: &str = ".rocsmith-incoming";

/// A file in the cache, and what it is to become.
pub(crate) struct Offer {
    pub file: PathBuf,
    pub sbom_file: Option<PathBuf>,
    pub artifact: Artifact,
}

/// `manifest` describes this run, and has no artifacts yet.
pub(crate) fn publish(out: &Path, mut manifest: Manifest, offers: &[Offer]) -> Result<Manifest> {
    fs_err::create_dir_all(out)?;
    let _lock = rocsmith_os::fs::lock_folder(out)?;

    let earlier = Manifest::read(out)?;
    let listed = || earlier.iter().flat_map(|manifest| &manifest.artifacts);
    let mut present = BTreeSet::new();
    for file in listed().flat_map(Artifact::files) {
        if is_intact(out, &file)? {
            present.insert(file);
        }
    }
    let stays = |old: &&Artifact| {
        present.contains(&old.file()) && !offers.iter().any(|new| supersedes(&new.artifact, old))
    };
    let kept = listed().filter(stays).map(|old| Artifact {
        sbom: old.sbom.clone().filter(|sbom| present.contains(sbom)),
        ..old.clone()
    });
    manifest.artifacts = kept.chain(offers.iter().map(|offer| offer.artifact.clone())).collect();
    manifest.artifacts.sort_by(|a, b| a.path.cmp(&b.path));
    check_names(&manifest.artifacts)?;
    keep_provenance(&mut manifest, earlier.as_ref());

    let incoming = out.join(INCOMING);
    tree::remove(&incoming)?;
    let mut moves = Vec::new();
    for offer in offers {
        let cached = [&offer.file].into_iter().chain(&offer.sbom_file);
        for (from, file) in cached.zip(offer.artifact.files()) {
            if !present.contains(&file) {
                let staged = incoming.join(moves.len().to_string());
                stage(from, &file, &staged)?;
                moves.push((staged, out.join(&file.path)));
            }
        }
    }

    // In this order, an interrupted run can leave a listed file missing, which the next one
    // mends, but never a file of its own that is not listed.
    let wanted = manifest.artifacts.iter().flat_map(Artifact::files).collect();
    for old in present.difference(&wanted) {
        withdraw(out, &old.path)?;
    }
    if earlier.as_ref() != Some(&manifest) {
        let json = serde_json::to_string_pretty(&manifest).map_err(Error::failed)?;
        write_atomically(&out.join(Manifest::FILE), json + "\n")?;
    }
    for (staged, path) in moves {
        fs_err::create_dir_all(path.parent().unwrap_or(out))?;
        rocsmith_os::fs::rename(staged, path)?;
    }
    tree::remove(&incoming)?;
    Ok(manifest)
}

/// A new build also withdraws the old one's packages in its platform's other formats.
fn supersedes(new: &Artifact, old: &Artifact) -> bool {
    (&new.component, new.format.platform()) == (&old.component, old.format.platform())
        && (new.format == old.format || new.build != old.build || new.version != old.version)
}

/// Adds the records of earlier builds whose packages are still there.
fn keep_provenance(manifest: &mut Manifest, earlier: Option<&Manifest>) {
    for old in earlier.iter().flat_map(|earlier| &earlier.components) {
        let is_needed = (manifest.artifacts.iter())
            .any(|it| it.component == old.name && it.format.platform() == old.platform);
        let is_renewed = |new: &Provenance| new.name == old.name && new.platform == old.platform;
        if is_needed && !manifest.components.iter().any(is_renewed) {
            manifest.components.push(old.clone());
        }
    }
    manifest.components.sort_by(|a, b| (&a.name, a.platform).cmp(&(&b.name, b.platform)));
}

/// Whether a listed file is still what rocsmith wrote. It is read only if it was touched since.
pub(crate) fn is_intact(out: &Path, file: &ListedFile) -> Result<bool> {
    let path = out.join(&file.path);
    let metadata = match path.symlink_metadata() {
        Ok(metadata) if metadata.is_file() && metadata.len() == file.size => metadata,
        _ => return Ok(false),
    };
    let listed_at = fs_err::metadata(out.join(Manifest::FILE))?.modified()?;
    Ok(metadata.modified()? < listed_at || sha256_file(&path)? == file.sha256)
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
fn stage(from: &Path, file: &ListedFile, staged: &Path) -> Result<()> {
    fs_err::create_dir_all(staged.parent().unwrap_or(staged))?;
    let metadata = fs_err::metadata(from)?;
    if metadata.len() != file.size {
        let message = format!("the cache is damaged: {} has changed", from.display());
        return Err(Error::failed(message).help("run `cache clear`"));
    }
    tree::copy_entry(from, staged, &metadata)?;
    tree::set_mode(staged, if tree::is_executable(&metadata) { 0o755 } else { 0o644 })
}

/// Removes a file, and the folders that this leaves empty.
fn withdraw(out: &Path, path: &Path) -> Result<()> {
    rocsmith_os::fs::remove_file(out.join(path))?;
    for folder in path.ancestors().skip(1).filter(|folder| !folder.as_os_str().is_empty()) {
        if std::fs::remove_dir(out.join(folder)).is_err() {
            break;
        }
    }
    Ok(())
}
