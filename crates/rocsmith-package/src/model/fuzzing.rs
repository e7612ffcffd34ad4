//! What must hold of what is read from the files that a build installed.

use std::path::Path;

use super::Wheel;
use super::elf::{describe, exported_symbols};
use super::runpath::shorten;

/// Without its RUNPATH's first or last entry, the file is as long as it was.
pub fn runpath(bytes: &[u8], folder: &Path) {
    let file = folder.join("libk.so");
    for keeps_start in [true, false] {
        std::fs::write(&file, bytes).expect("a scratch file");
        exported_symbols(&file).expect("a file that can be opened");
        let Some(old) = describe(&file).expect("a file that can be opened").1.runpath else {
            return;
        };
        let new = match keeps_start {
            true => old.rsplit_once(':').unwrap_or_default().0,
            false => old.split_once(':').unwrap_or_default().1,
        };
        if shorten(&file, &old, new).is_ok() {
            assert_eq!(file.metadata().expect("the file").len(), bytes.len() as u64);
        }
    }
}

/// `text` is the wheel's `METADATA`, and its first line names Python's folder too. Nothing that is
/// taken from them means more than one word to dpkg or rpm.
pub fn wheel(text: &str) {
    let modules = format!("usr/lib/{}/site-packages", text.lines().next().unwrap_or_default());
    let Ok(wheel) = Wheel::read(&modules, text) else { return };
    assert!(!wheel.version.contains('-') && !wheel.version.contains(".."));
    let fields = [&wheel.name, &wheel.version].into_iter().chain(&wheel.requires);
    for word in fields.map(String::as_str).chain(wheel.python_release()) {
        let is_special = |c: char| !c.is_ascii_graphic() || r"%$\,|()<=>#!".contains(c);
        assert!(!word.is_empty() && !word.contains(is_special), "{word:?}");
    }
}
