//! Tells whether two files hold the same GPU code, whatever their host code is.

use std::fs::File;
use std::io;
use std::path::Path;

use object::ReadCache;
use object::read::archive::ArchiveFile;
use rocsmith_diagnostic::{Context, Result};

use crate::host::{self, Role};
use crate::input::{Source, Window};
use crate::{Damage, Format, read_head};

/// A hash of the GPU code's bytes as they lie in the file. `None` if it has none.
/// A damaged file is hashed whole.
pub fn device_hash(path: &Path) -> Result<Option<String>> {
    let hash = || -> io::Result<_> {
        let mut file = File::open(path)?;
        let (source, mut hasher) = (Source::new(&mut file), blake3::Hasher::new());
        let mut whole = source.whole()?;
        if add(&whole, &mut hasher, true).is_err() {
            io::copy(&mut whole, &mut hasher)?;
        }
        source.finish()?;
        Ok((hasher.count() > 0).then(|| hasher.finalize().to_hex().to_string()))
    };
    hash().context(format_args!("cannot read {}", path.display()))
}

fn add(file: &Window, hasher: &mut blake3::Hasher, is_outermost: bool) -> Result<(), Damage> {
    let sections = match Format::of(&read_head(file.clone())?) {
        Some(Format::HostElf) => host::elf_sections(file)?,
        Some(Format::Windows) => host::windows_sections(file)?,
        Some(Format::Archive) if is_outermost => {
            let data = ReadCache::new(file.clone());
            for member in ArchiveFile::parse(&data).map_err(Damage::new)?.members() {
                let (offset, size) = member.map_err(Damage::new)?.file_range();
                add(&file.slice(offset, size)?, hasher, false)?;
            }
            return Ok(());
        }
        Some(_) => return Ok(io::copy(&mut file.clone(), hasher).map(drop)?),
        None => return Ok(()),
    };
    // The registration holds addresses, which move with the host code.
    let code = sections.iter().filter(|section| section.role != Role::Registration);
    for (offset, size) in code.filter_map(|section| section.range) {
        io::copy(&mut file.slice(offset, size)?, hasher)?;
    }
    Ok(())
}
