//! What packaging needs to know of a host ELF file, read from its headers.

use std::path::Path;

use object::read::elf::{Dyn, FileHeader, SectionHeader, SectionTable, Sym};
use object::{Endianness, ReadCache, elf};
use rocsmith_diagnostic::Result;

use super::Kind;

pub(super) type Header = elf::FileHeader64<Endianness>;
type Data<'a> = &'a ReadCache<fs_err::File>;

/// Of a program or a shared library.
#[derive(Debug, Clone, Default)]
pub(crate) struct Linking {
    /// In hexadecimal.
    pub build_id: Option<String>,
    /// It has not been stripped.
    pub has_symbols: bool,
    /// Its RUNPATH or RPATH.
    pub runpath: Option<String>,
    /// What is left of that once the builder's folders are gone, if it names any.
    pub cleaned_runpath: Option<String>,
}

pub(super) struct Elf<'a> {
    pub endian: Endianness,
    pub sections: SectionTable<'a, Header, Data<'a>>,
    pub data: Data<'a>,
    header: &'a Header,
}

/// `None` if the file cannot be read as 64-bit ELF, or if `read` finds nothing.
pub(super) fn with_elf<T>(path: &Path, read: impl FnOnce(&Elf) -> Option<T>) -> Result<Option<T>> {
    let data = &ReadCache::new(fs_err::File::open(path)?);
    let open = || {
        let header = Header::parse(data).ok()?;
        let endian = header.endian().ok()?;
        Some(Elf { endian, sections: header.sections(endian, data).ok()?, data, header })
    };
    Ok(open().and_then(|elf| read(&elf)))
}

pub(super) fn describe(path: &Path) -> Result<(Kind, Linking)> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let described = with_elf(path, |elf| Some((elf.kind(&name)?, elf.linking())))?;
    // What cannot be read as this machine's is beyond `strip` too, and is shipped as it is.
    Ok(described.unwrap_or((Kind::Unlinked, Linking::default())))
}

/// The strong symbols that a library exports. `None` if they carry versions.
pub(crate) fn exported_symbols(path: &Path) -> Result<Option<Vec<String>>> {
    with_elf(path, |Elf { endian, sections, data, .. }| {
        if sections.iter().any(|section| section.sh_type(*endian) == elf::SHT_GNU_VERDEF) {
            return None;
        }
        let table = sections.symbols(*endian, *data, elf::SHT_DYNSYM).ok()?;
        let strong = |symbol: &&elf::Sym64<Endianness>| {
            !symbol.is_undefined(*endian) && symbol.st_bind() == elf::STB_GLOBAL
        };
        let names = table.iter().filter(strong).map(|symbol| table.symbol_name(*endian, symbol));
        Some(names.flatten().map(|name| String::from_utf8_lossy(name).into()).collect())
    })
}

impl Elf<'_> {
    fn kind(&self, name: &str) -> Option<Kind> {
        let host = match std::env::consts::ARCH {
            "aarch64" => elf::EM_AARCH64,
            "powerpc64" => elf::EM_PPC64,
            _ => elf::EM_X86_64,
        };
        if self.header.e_machine(self.endian) != host {
            return None;
        }
        match self.header.e_type(self.endian) {
            elf::ET_EXEC => Some(Kind::Program),
            elf::ET_DYN => {
                let soname = self.soname();
                // A position-independent program has the same ELF type as a library.
                let is_library = soname.is_some() || name.ends_with(".so") || name.contains(".so.");
                Some(if is_library { Kind::Library { soname } } else { Kind::Program })
            }
            _ => None,
        }
    }

    fn linking(&self) -> Linking {
        let has = |name: &[u8]| self.sections.section_by_name(self.endian, name).is_some();
        Linking {
            build_id: self.build_id(),
            has_symbols: has(b".symtab") || has(b".debug_info"),
            runpath: self.dynamic_string(|entry| self.is_runpath(entry)),
            cleaned_runpath: None,
        }
    }

    pub fn is_runpath(&self, entry: &elf::Dyn64<Endianness>) -> bool {
        [elf::DT_RUNPATH, elf::DT_RPATH].contains(&entry.d_tag(self.endian))
    }

    fn soname(&self) -> Option<String> {
        let name = self.dynamic_string(|entry| entry.d_tag(self.endian) == elf::DT_SONAME)?;
        // It becomes a file's name and a word in dependency lists.
        let plain = |c: char| c.is_ascii_alphanumeric() || "._+-".contains(c);
        (!name.is_empty() && name.chars().all(plain)).then_some(name)
    }

    fn dynamic_string(&self, is_it: impl Fn(&elf::Dyn64<Endianness>) -> bool) -> Option<String> {
        let (entries, strings) = self.sections.dynamic(self.endian, self.data).ok()??;
        let strings = self.sections.strings(self.endian, self.data, strings).ok()?;
        let text = entries.iter().find(|entry| is_it(entry))?.string(self.endian, strings).ok()?;
        String::from_utf8(text.into()).ok()
    }

    fn build_id(&self) -> Option<String> {
        let (_, section) = self.sections.section_by_name(self.endian, b".note.gnu.build-id")?;
        let note = section.notes(self.endian, self.data).ok()??.next().ok()??;
        (note.desc().len() > 1)
            .then(|| note.desc().iter().map(|byte| format!("{byte:02x}")).collect())
    }
}
