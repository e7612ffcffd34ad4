//! Takes the builder's folders out of a RUNPATH. The file is changed in place and nothing in it
//! moves, so its GPU code is untouched and its size does not matter.

use std::io::{Seek, SeekFrom, Write};
use std::path::Path;

use object::read::elf::{Dyn, SectionHeader};
use object::{Endian, elf};
use rocsmith_diagnostic::{Error, Result};

use super::elf::{Elf, with_elf};
use super::files::{Entry, Files, is_below};

/// Marks each file that has stray entries, and returns a warning for it.
pub(super) fn mark_strays(files: &mut Files, prefix: &str, libdir: &str) -> Vec<String> {
    let is_kept = |entry: &&str| match entry.trim_end_matches('/').strip_prefix('/') {
        None => entry.starts_with("$ORIGIN") || entry.starts_with("${ORIGIN}"),
        Some(folder) if folder.contains("..") => false,
        Some(folder) if prefix != "usr" => is_below(folder, prefix),
        // A private folder of libraries. The dynamic linker searches the public ones by itself.
        Some(folder) => {
            folder != libdir && ["usr/lib", "usr/lib64"].iter().any(|lib| is_below(folder, lib))
        }
    };
    let mut warnings = Vec::new();
    for (path, entry) in files {
        let Entry::File(file) = entry else { continue };
        let Some(runpath) = &file.linking.runpath else { continue };
        let (kept, stray): (Vec<&str>, Vec<&str>) = runpath.split(':').partition(is_kept);
        if !stray.is_empty() {
            file.linking.cleaned_runpath = Some(kept.join(":"));
            let (name, stray) = (super::file_name(path), stray.join(":"));
            warnings.push(format!("`{stray}` was removed from the RUNPATH of {name}"));
        }
    }
    warnings
}

/// `new` has some of the entries of `old`, in their order.
pub(crate) fn shorten(path: &Path, old: &str, new: &str) -> Result<()> {
    let changes = with_elf(path, |elf| changes(elf, old, new))?
        .ok_or_else(|| Error::failed(format!("cannot find the RUNPATH of {}", path.display())))?;
    let mut file = fs_err::OpenOptions::new().write(true).open(path)?;
    for (offset, bytes) in changes {
        file.seek(SeekFrom::Start(offset))?;
        file.write_all(&bytes)?;
    }
    Ok(())
}

/// The new bytes of the dynamic section and of the string, each with its offset.
fn changes(elf: &Elf, old: &str, new: &str) -> Option<[(u64, Vec<u8>); 2]> {
    let Elf { endian, sections, data, .. } = elf;
    let (entries, strings) = sections.dynamic(*endian, *data).ok()??;
    let dynamic = sections.iter().find(|section| section.sh_type(*endian) == elf::SHT_DYNAMIC)?;
    let start = entries.iter().find(|entry| elf.is_runpath(entry))?.d_val(*endian);
    let (text, skipped) = overwrite(old, new);

    let mut table = Vec::new();
    for entry in entries.iter().filter(|entry| !(new.is_empty() && elf.is_runpath(entry))) {
        let mut bytes = object::bytes_of(entry).to_vec();
        if elf.is_runpath(entry) {
            let value = start + skipped as u64;
            let value =
                if endian.is_big_endian() { value.to_be_bytes() } else { value.to_le_bytes() };
            bytes[8..].copy_from_slice(&value);
        }
        table.extend(bytes);
    }
    table.resize(size_of_val(entries), 0);
    let strings = sections.section(strings).ok()?.sh_offset(*endian);
    Some([(dynamic.sh_offset(*endian), table), (strings + start, text)])
}

/// The bytes for the place of `old`, and where `new` starts in them. A linker stores a name that
/// ends another only once, so what follows the last slash has to stay as it is.
fn overwrite(old: &str, new: &str) -> (Vec<u8>, usize) {
    let last_entry = |text: &str| text.rsplit(':').next().map(String::from);
    let mut bytes = old.as_bytes().to_vec();
    bytes[..old.rfind(['/', ':']).map_or(0, |at| at + 1)].fill(0);
    let start = if last_entry(old) == last_entry(new) { old.len() - new.len() } else { 0 };
    bytes[start..start + new.len()].copy_from_slice(new.as_bytes());
    (bytes, start)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_end_of_the_old_text_survives() {
        assert_eq!(overwrite("$ORIGIN:/b/lib", "$ORIGIN"), (b"$ORIGIN\0\0\0\0lib".into(), 0));
        assert_eq!(overwrite("$A:/b:$B/lib", "$A:$B/lib"), (b"\0\0\0$A:$B/lib".into(), 3));
        assert_eq!(overwrite("/b/lib", ""), (b"\0\0\0lib".into(), 0));
    }
}
