//! Every DLL that a zip's programs and libraries import must be there when they start.
//! Windows names neither file when one is not.

use std::collections::BTreeSet;
use std::path::Path;

use object::read::pe::{ImageNtHeaders, PeFile};
use object::{FileKind, LittleEndian, ReadCache, ReadRef, pe};
use rocsmith_diagnostic::{Error, Result};

use crate::job::Job;
use crate::model::{Data, File, file_name};

const KNOWN: &str = include_str!("../../data/windows-dlls.txt");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Supplier {
    Windows,
    Driver,
    VisualCpp,
}

pub(super) fn check(job: &Job, files: &[(&str, &File)]) -> Result<()> {
    let foundations = job.run_time_foundations();
    let theirs = foundations.iter().flat_map(|model| model.files().map(|(path, _)| path.as_str()));
    let paths = files.iter().map(|(path, _)| *path).chain(theirs);
    let mut present = BTreeSet::from_iter(paths.map(|path| file_name(path).to_lowercase()));
    for model in foundations.iter().chain([&job.model]) {
        present.extend(model.component.external_dlls.iter().cloned());
    }

    let (mut missing, mut needs_visual_cpp) = (Vec::new(), false);
    for (path, file) in files {
        if supplier(file_name(path)) == Some(Supplier::Driver) {
            job.warn(format!("{path} would be loaded in place of the GPU driver's own"));
        }
        let Data::At(source) = &file.data else { continue };
        let imports = read(source).map_err(|error| error.prefixed(path))?;
        for dll in imports.iter().filter(|dll| !present.contains(&dll.to_lowercase())) {
            match supplier(dll) {
                Some(supplier) => needs_visual_cpp |= supplier == Supplier::VisualCpp,
                None => missing.push(format!("{path} imports {dll}")),
            }
        }
    }
    if needs_visual_cpp {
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
fn read(file: &Path) -> Result<BTreeSet<String>> {
    let data = &ReadCache::new(fs_err::File::open(file)?);
    let imports = match FileKind::parse(data) {
        Ok(FileKind::Pe32) => of_image::<pe::ImageNtHeaders32>(data),
        Ok(FileKind::Pe64) => of_image::<pe::ImageNtHeaders64>(data),
        Ok(FileKind::Elf32 | FileKind::Elf64) if is_for_linux(data) => {
            return Err(Error::failed("it is a program or library for Linux").help(
                "build it with CC and CXX, or remove it under `[install.platform.windows]`",
            ));
        }
        _ => Ok(BTreeSet::new()),
    };
    imports.map_err(|cause| Error::failed(format!("its imports cannot be read: {cause}")))
}

/// GPU code is ELF on Windows too.
fn is_for_linux<'a>(data: impl ReadRef<'a>) -> bool {
    const MACHINE: u64 = 18;
    const AMDGPU: [u8; 2] = [224, 0];
    data.read_bytes_at(MACHINE, 2).is_ok_and(|machine| machine != AMDGPU)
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
    Ok(names.into_iter().map(|name| String::from_utf8_lossy(name).into()).collect())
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
