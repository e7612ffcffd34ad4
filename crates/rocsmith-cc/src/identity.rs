//! Identifies a tool by its contents and those of its shared libraries.
//! clang's come to 200 MB, so the hash is remembered for as long as the files look untouched.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use rocsmith_diagnostic::Result;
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
    let mut name = Inputs::default();
    name.add("tool", stamps(&[program.into()]));
    for variable in ["LD_LIBRARY_PATH", "LD_PRELOAD"] {
        name.add_each(variable, std::env::var(variable));
    }
    let known = cache.read_note::<Remembered>(&name.key());
    if let Some(known) = known.filter(|known| known.stamps == stamps(&known.files)) {
        return Ok(known.contents);
    }
    let files: Vec<String> =
        [program.into()].into_iter().chain(shared_libraries(program)?).collect();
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
        let stamp = std::fs::metadata(file).map(|file| {
            (file.ino(), file.len(), file.modified().ok(), file.ctime(), file.ctime_nsec())
        });
        format!("{file} {:?}", stamp.ok())
    };
    Inputs::default().add_each("stamp", files.iter().map(stamp)).key()
}

/// None for a static program or a script.
fn shared_libraries(program: &str) -> Result<Vec<String>> {
    let listing = Command::new("ldd").arg(program).output()?.stdout;
    let path = |line: &str| Some(line.split_once(" => ")?.1.rsplit_once(" (")?.0.to_string());
    Ok(String::from_utf8_lossy(&listing)
        .lines()
        .filter_map(path)
        .filter(|path| path.starts_with('/'))
        .collect())
}
