//! Visits every regular file under a path, and opens the packages among them.

use std::fs;
use std::io::{self, Seek};
use std::path::Path;

use rocsmith_diagnostic::{Context, Error, Result};
use rocsmith_offload::read_head;
use walkdir::WalkDir;

use crate::package::PackageFormat;
use crate::{File, Inventory};

/// Reads a file, a folder, a deb, an rpm or a tar archive. Symbolic links below `path` are not
/// followed.
///
/// Damage is part of the inventory. An error means that something could not be read at all.
pub fn inspect(path: &Path) -> Result<Inventory> {
    const WHAT_TO_NAME: &str = "name a file, a folder, a deb or an rpm";
    let root = path.display().to_string();
    let metadata = fs::metadata(path).map_err(|cause| {
        Error::bad_input(format!("cannot read {root}: {cause}")).help(WHAT_TO_NAME)
    })?;
    let mut inventory = Inventory { root, ..Inventory::default() };
    if metadata.is_dir() {
        inventory.add_folder(path)?;
    } else if metadata.is_file() {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        inventory.add_file(path, &name, Found::Named)?;
    } else {
        let message = format!("{} is not a regular file", path.display());
        return Err(Error::bad_input(message).help(WHAT_TO_NAME));
    }
    inventory.all_files.sort_by(|a, b| a.path.cmp(&b.path));
    inventory.packages.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(inventory)
}

#[derive(Clone, Copy, PartialEq)]
enum Found {
    Named,
    InFolder,
}

impl Inventory {
    fn add_folder(&mut self, folder: &Path) -> Result<()> {
        for entry in WalkDir::new(folder) {
            let entry = entry.context(format_args!("cannot list {}", folder.display()))?;
            if entry.file_type().is_file() {
                let parts = entry.path().strip_prefix(folder).unwrap_or(entry.path()).iter();
                let name = parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
                self.add_file(entry.path(), &name, Found::InFolder)?;
            }
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path, name: &str, found: Found) -> Result<()> {
        let cannot_read = format!("cannot read {}", path.display());
        let (file, format) = open(path, found).context(&cannot_read)?;
        if let Some(format) = format {
            let prefix = if found == Found::InFolder { format!("{name}/") } else { String::new() };
            let (package, files) = format.read(file, name, &prefix).context(cannot_read)?;
            self.packages.push(package);
            self.all_files.extend(files);
        } else {
            let code = rocsmith_offload::read(file).context(cannot_read)?;
            self.all_files.push(File { path: name.into(), package: None, code });
        }
        Ok(())
    }
}

fn open(path: &Path, found: Found) -> io::Result<(fs::File, Option<PackageFormat>)> {
    let mut file = fs::File::open(path)?;
    let mut format = PackageFormat::of(&read_head(&file)?);
    // In a folder, a tar archive is more often a source or test data than something to load.
    if format.is_none() && found == Found::Named {
        file.rewind()?;
        format = PackageFormat::of_archive(&file);
    }
    file.rewind()?;
    Ok((file, format))
}
