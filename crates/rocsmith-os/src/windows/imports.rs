//! The DLLs that a program loads, found as the loader finds them.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use object::read::ReadCache;
use object::read::pe::PeFile64;

/// None for a script. Those of Windows itself are left out: each of its updates replaces them.
pub fn shared_libraries(program: &Path) -> io::Result<Vec<PathBuf>> {
    let system = std::env::var_os("SystemRoot").map(|root| Path::new(&root).join("System32"));
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let folders = program.parent().map(PathBuf::from).into_iter().chain(system.clone());
    let folders = Vec::from_iter(folders.chain(std::env::split_paths(&search_path)));
    let (mut pending, mut seen, mut found) = (imported_names(program)?, HashSet::new(), Vec::new());
    while let Some(name) = pending.pop() {
        // Such a name stands for a part of Windows, whatever file has it too.
        if name.starts_with("api-ms-") || !seen.insert(name.clone()) {
            continue;
        }
        let folder = folders.iter().find(|folder| folder.join(&name).is_file());
        if let Some(folder) = folder.filter(|folder| Some(*folder) != system.as_ref()) {
            pending.extend(imported_names(&folder.join(&name))?);
            found.push(folder.join(name));
        }
    }
    Ok(found)
}

/// In lower case, with those that are loaded only when first used.
fn imported_names(file: &Path) -> io::Result<Vec<String>> {
    let contents = ReadCache::new(crate::fs::open(file)?.into_file());
    let Ok(image) = PeFile64::parse(&contents) else { return Ok(Vec::new()) };
    let mut names = Vec::new();
    let mut read = || -> object::Result<()> {
        if let Some(table) = image.import_table()? {
            for library in table.descriptors()? {
                names.push(table.name(library?.name.get(object::LittleEndian))?);
            }
        }
        let sections = image.section_table();
        if let Some(table) =
            image.data_directories().delay_load_import_table(&contents, &sections)?
        {
            for library in table.descriptors()? {
                names.push(table.name(library?.dll_name_rva.get(object::LittleEndian))?);
            }
        }
        Ok(())
    };
    read().map_err(|cause| io::Error::other(format!("{}: {cause}", file.display())))?;
    Ok(names.iter().map(|name| String::from_utf8_lossy(name).to_lowercase()).collect())
}
