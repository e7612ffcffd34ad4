//! What a shared library or a DLL offers to other programs.

use object::read::elf::{Dyn, ElfFile, FileHeader};
use object::{ExportFlags, NameOrOrdinal, Object, ObjectKind, ReadCache, ReadRef, elf};

use crate::input::{Window, text};
use crate::{Damage, Library};

/// `None` for a program, an object file or a file of debug symbols.
pub(crate) fn read(file: &Window) -> Result<Option<Library>, Damage> {
    let data = ReadCache::new(file.clone());
    // Reading the section table has already told whether this is damaged, or no binary at all.
    let Ok(binary) = object::File::parse(&data) else { return Ok(None) };
    let soname = match &binary {
        object::File::Elf32(elf) => soname(elf),
        object::File::Elf64(elf) => soname(elf),
        _ => None,
    };
    // A position-independent program has the same ELF type as a library.
    let is_program = soname.is_none() && binary.section_by_name(".interp").is_some();
    if binary.kind() != ObjectKind::Dynamic || is_program {
        return Ok(None);
    }
    let names = binary.exports().and_then(|all| all.map(|one| one.map(name)).collect());
    let mut exports: Vec<String> = names.map_err(|cause| {
        Damage::new(format_args!("its exported symbols cannot be read ({cause})"))
    })?;
    exports.sort();
    exports.dedup();
    Ok((!exports.is_empty()).then_some(Library { soname, exports }))
}

fn name(export: object::Export) -> String {
    match (export.name(), export.flags()) {
        (NameOrOrdinal::Name(name), ExportFlags::Elf { version: Some(version), .. }) => {
            format!("{}@{}", text(name), text(version))
        }
        (NameOrOrdinal::Name(name), _) => text(name),
        (NameOrOrdinal::Ordinal(ordinal), _) => format!("#{ordinal}"),
    }
}

fn soname<'data, Header: FileHeader, Data: ReadRef<'data>>(
    file: &ElfFile<'data, Header, Data>,
) -> Option<String> {
    let (sections, endian, data) = (file.elf_section_table(), file.endian(), file.data());
    let (entries, strings) = sections.dynamic(endian, data).ok()??;
    let entry = entries.iter().find(|entry| entry.d_tag(endian) == elf::DT_SONAME)?;
    entry.string(endian, sections.strings(endian, data, strings).ok()?).ok().map(text)
}
