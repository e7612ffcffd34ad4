//! Identifies a tool by its contents and those of its shared libraries.
//! clang's come to 200 MB, so the hash is remembered for as long as the files look untouched.

use std::path::Path;

use rocsmith_diagnostic::Result;
use rocsmith_os::process::{LOADER_VARIABLES, shared_libraries};
use rocsmith_store::{Inputs, Key, hash_file};
use serde::{Deserialize, Serialize};

use crate::cache::Cache;

#[derive(Serialize, Deserialize)]
struct Remembered {
    files: Vec<String>,
    stamps: Key,
    contents: Key,
}

pub(crate) fn of_tool(cache: &Cache<'_>, program: &str) -> Result<Key> {
    // On Windows, clang names some of its tools without their extension.
    let with_extension = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    let program = if Path::new(&with_extension).is_file() { &with_extension } else { program };
    let mut name = Inputs::default();
    name.add("tool", stamps(&[program.into()]));
    for variable in LOADER_VARIABLES {
        name.add_each(variable, std::env::var(variable));
    }
    let known = cache.read_note::<Remembered>(&name.key());
    if let Some(known) = known.filter(|known| known.stamps == stamps(&known.files)) {
        return Ok(known.contents);
    }
    let libraries = shared_libraries(program.as_ref())?;
    let libraries = libraries.iter().map(|library| library.to_string_lossy().into_owned());
    let files: Vec<String> = [program.into()].into_iter().chain(libraries).collect();
    let (stamps, mut contents) = (stamps(&files), Inputs::default());
    for file in &files {
        contents.add("file", hash_file(file.as_ref())?);
    }
    cache.write_note(&name.key(), &Remembered { files, stamps, contents: contents.key() });
    Ok(contents.key())
}

/// The change time is there because it cannot be set back.
fn stamps(files: &[String]) -> Key {
    let stamp = |file: &String| {
        let stamp = std::fs::metadata(file).and_then(|metadata| {
            let status = rocsmith_os::fs::status(file.as_ref(), &metadata)?;
            Ok((status.id, metadata.len(), metadata.modified().ok(), status.changed))
        });
        format!("{file} {:?}", stamp.ok())
    };
    Inputs::default().add_each("stamp", files.iter().map(stamp)).key()
}
