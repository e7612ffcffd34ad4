//! Tells programs from libraries by a host ELF file's headers, and reads the SONAME.

use std::path::Path;

use object::read::elf::{Dyn, FileHeader};
use object::{Endianness, ReadCache, elf};
use rocsmith_diagnostic::Result;

use super::Kind;

pub(super) fn kind(path: &Path) -> Result<Kind> {
    let data = ReadCache::new(fs_err::File::open(path)?);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // What cannot be read as this machine's is beyond `strip` too, and is shipped as it is.
    Ok(read_kind(&data, &name).unwrap_or(Kind::Unlinked))
}

fn read_kind(data: &ReadCache<fs_err::File>, name: &str) -> Option<Kind> {
    let header = elf::FileHeader64::<Endianness>::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let host = match std::env::consts::ARCH {
        "aarch64" => elf::EM_AARCH64,
        "powerpc64" => elf::EM_PPC64,
        _ => elf::EM_X86_64,
    };
    if header.e_machine(endian) != host {
        return None;
    }
    match header.e_type(endian) {
        elf::ET_EXEC => Some(Kind::Program),
        elf::ET_DYN => {
            let soname = soname(header, endian, data);
            // A position-independent program has the same ELF type as a library.
            let is_library = soname.is_some() || name.ends_with(".so") || name.contains(".so.");
            Some(if is_library { Kind::Library { soname } } else { Kind::Program })
        }
        _ => None,
    }
}

fn soname(
    header: &elf::FileHeader64<Endianness>,
    endian: Endianness,
    data: &ReadCache<fs_err::File>,
) -> Option<String> {
    let sections = header.sections(endian, data).ok()?;
    let (entries, strings) = sections.dynamic(endian, data).ok()??;
    let entry = entries.iter().find(|entry| entry.d_tag(endian) == elf::DT_SONAME)?;
    let name = entry.string(endian, sections.strings(endian, data, strings).ok()?).ok()?;
    // It becomes a file's name and a word in dependency lists.
    let plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"._+-".contains(byte);
    (!name.is_empty() && name.iter().all(plain)).then(|| String::from_utf8_lossy(name).into())
}
