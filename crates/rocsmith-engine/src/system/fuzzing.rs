//! What must hold of what is read from CMake's files.

use std::path::Path;

use super::cmake_clashes;
use super::cmake_probes::{answers, variables};

/// `text` is both the cache and the log of probes. What is kept names no GPU, and is kept again.
pub fn cmake_cache(text: &str, objects: &Path) {
    let write = |name, text| {
        rocsmith_store::write_atomically(&objects.join(name), text).expect("a scratch file")
    };
    // CMake writes no CR but before a line's end.
    let text = text.replace('\r', "");
    write("CMakeFiles/CMakeConfigureLog.yaml", text.as_str());
    write("CMakeCache.txt", &text);
    let kept = answers(objects, "").expect("a cache");
    assert!(variables(&kept).all(|variable| !variable.value.contains("gfx")));
    write("CMakeCache.txt", &kept);
    assert_eq!(answers(objects, &kept).expect("a cache"), kept);
}

/// With one content everywhere, no trace shows a clash.
pub fn install_trace(text: &str) {
    assert!(cmake_clashes::refuse(&[text.into()], |_| Some("same".into()), |_| false).is_ok());
}
