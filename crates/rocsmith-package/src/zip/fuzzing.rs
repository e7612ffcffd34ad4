//! What must hold of the DLLs that a program is said to import.

use std::collections::BTreeSet;
use std::path::Path;

/// Each name stands in the file, and cannot steer the terminal that an error shows it on.
pub fn dll_imports(bytes: &[u8], folder: &Path) -> BTreeSet<String> {
    let file = folder.join("a.dll");
    std::fs::write(&file, bytes).expect("a scratch file");
    let names = super::imports::read(&file).unwrap_or_default();
    for name in &names {
        assert!(!name.contains(char::is_control), "{name:?}");
        assert!(!name.is_ascii() || String::from_utf8_lossy(bytes).contains(name), "{name:?}");
    }
    names
}
