//! Every DLL that a zip's programs and libraries import must be there when they start.
//! Windows names neither file when one is not.

use std::collections::BTreeSet;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::read::pe::{ImageNtHeaders, PeFile};
use object::{FileKind, LittleEndian, ReadCache, ReadRef, pe};
use rocsmith_diagnostic::{Error, Result};

use super::in_zip;
use crate::job::Job;
use crate::model::{Data, File, file_name};

const KNOWN: &str = include_str!("../../data/windows-dlls.txt");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Supplier {
    Windows,
    Driver,
    VisualCpp,
    VisualStudio,
}

pub(super) fn check(job: &Job, files: &[(&str, &File)]) -> Result<()> {
    let foundations = job.run_time_foundations();
    let theirs = foundations.iter().flat_map(|model| model.files().map(|(path, _)| in_zip(path)));
    let paths = files.iter().map(|(path, _)| *path).chain(theirs);
    let present = BTreeSet::from_iter(paths.map(str::to_lowercase));
    let models = foundations.iter().chain([&job.model]);
    let external = BTreeSet::from_iter(models.flat_map(|model| &model.component.external_dlls));

    let (mut missing, mut runtimes) = (Vec::new(), Vec::new());
    for (path, file) in files {
        if supplier(file_name(path)) == Some(Supplier::Driver) {
            job.warn(format!("{path} would be loaded in place of the GPU driver's own"));
        }
        let Data::At(source) = &file.data else { continue };
        let imports = read(source).map_err(|error| error.prefixed(path))?;
        // The loader looks beside a program, and users put `bin` on their PATH.
        let folders = [&path[..path.len() - file_name(path).len()], "bin/"];
        for dll in &imports {
            let name = dll.to_lowercase();
            let is_in = |folder: &&str| present.contains(&(folder.to_lowercase() + &name));
            if folders.iter().any(is_in) || external.contains(&name) {
                continue;
            }
            let misplaced = || present.iter().find(|it| file_name(it) == name);
            match (supplier(dll), misplaced()) {
                (Some(supplier), _) => runtimes.push(supplier),
                (None, Some(place)) => {
                    return Err(Error::failed(format!(
                        "{path} imports {dll}, which Windows does not look for at {place}"
                    ))
                    .help(
                        "install it into `{bindir}`: in CMake, that is its RUNTIME destination",
                    ));
                }
                (None, None) => missing.push(format!("{path} imports {dll}")),
            }
        }
    }
    if runtimes.contains(&Supplier::VisualStudio) {
        job.warn("it needs Microsoft's debug runtime, which only Visual Studio has".into());
    } else if runtimes.contains(&Supplier::VisualCpp) {
        job.warn("its users need Microsoft's Visual C++ runtime, which the zip lacks".into());
    }
    let Some((first, rest)) = missing.split_first() else { return Ok(()) };
    let error = Error::failed(format!(
        "{first}, which is neither in the zip, nor in a dependency, nor part of Windows or the driver"
    ));
    Err(rest.iter().fold(error, Error::detail).help(format!(
        "in {}, add its component to `depends`, install it into `{{bindir}}`, or list it in \
         `external-dlls` under `[windows]`",
        job.component().file.display()
    )))
}

fn supplier(dll: &str) -> Option<Supplier> {
    let name = dll.to_lowercase();
    let mut supplier = Supplier::Windows;
    for word in KNOWN.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace)
    {
        match (word, word.strip_suffix('*')) {
            ("[driver]", _) => supplier = Supplier::Driver,
            ("[visual-c++]", _) => supplier = Supplier::VisualCpp,
            ("[visual-studio]", _) => supplier = Supplier::VisualStudio,
            (_, Some(start)) if name.starts_with(start) && name.ends_with(".dll") => {
                return Some(supplier);
            }
            _ if name.strip_suffix(".dll").unwrap_or(&name) == word => return Some(supplier),
            _ => {}
        }
    }
    None
}

/// Those that it loads at its start, and those that it loads at their first use.
/// None for a file that is no Windows program or DLL, whatever its name.
pub(super) fn read(file: &Path) -> Result<BTreeSet<String>> {
    let data = &ReadCache::new(fs_err::File::open(file)?);
    let imports = match FileKind::parse(data) {
        Ok(FileKind::Pe32) => of_image::<pe::ImageNtHeaders32>(data),
        Ok(FileKind::Pe64) => of_image::<pe::ImageNtHeaders64>(data),
        _ if is_for_linux(data, 0) || holds_objects_for_linux(data) => {
            return Err(Error::failed("it is a program or library for Linux").help(
                "build it with CC and CXX, or remove it under `[install.platform.windows]`",
            ));
        }
        _ => Ok(BTreeSet::new()),
    };
    imports.map_err(|cause| Error::failed(format!("its imports cannot be read: {cause}")))
}

/// Of the file that starts at `offset`. GPU code is ELF on Windows too.
fn is_for_linux<'a>(data: impl ReadRef<'a>, offset: u64) -> bool {
    const AMDGPU: [u8; 2] = [224, 0];
    let header = data.read_bytes_at(offset, 20).unwrap_or_default();
    header.starts_with(b"\x7fELF") && header[18..] != AMDGPU
}

fn holds_objects_for_linux<'a>(data: impl ReadRef<'a>) -> bool {
    let Ok(archive) = ArchiveFile::parse(data) else { return false };
    archive.members().flatten().any(|member| is_for_linux(data, member.file_range().0))
}

fn of_image<'a, Headers: ImageNtHeaders>(
    data: impl ReadRef<'a>,
) -> object::Result<BTreeSet<String>> {
    let (image, mut names) = (PeFile::<Headers, _>::parse(data)?, Vec::new());
    if let Some(table) = image.import_table()? {
        for descriptor in table.descriptors()? {
            names.push(table.name(descriptor?.name.get(LittleEndian))?);
        }
    }
    if let Some(table) = image.delay_load_import_table()? {
        for descriptor in table.descriptors()? {
            names.push(table.name(descriptor?.dll_name_rva.get(LittleEndian))?);
        }
    }
    let shown = |name| String::from_utf8_lossy(name).replace(char::is_control, "\u{fffd}");
    Ok(names.into_iter().map(shown).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_names_and_stated_starts_are_supplied() {
        for (dll, wanted) in [
            ("KERNEL32.dll", Some(Supplier::Windows)),
            ("api-ms-win-crt-heap-l1-1-0.dll", Some(Supplier::Windows)),
            ("WINSPOOL.DRV", Some(Supplier::Windows)),
            ("amdhip64_6.dll", Some(Supplier::Driver)),
            ("VCRUNTIME140_1.dll", Some(Supplier::VisualCpp)),
            ("MSVCP140D.dll", Some(Supplier::VisualStudio)),
            ("amdhip64.lib", None),
            ("kernel32-extras.dll", None),
            ("hipblas.dll", None),
            ("hiprtc0604.dll", None),
            ("libstdc++-6.dll", None),
        ] {
            assert_eq!(supplier(dll), wanted, "{dll}");
        }
    }
}
