//! What must hold of this crate's parsers for any input. `fuzz/` feeds them.

use std::path::Path;

use rocsmith_diagnostic::Error;

pub use crate::affected::fuzzing::patched_files;
pub use crate::queue::fuzzing::{patch_header, series_rewrite};
pub use crate::source::git::fuzzing::submodule_listing;
pub use crate::system::fuzzing::{cmake_cache, install_trace};
pub use crate::testing::fuzzing::{device_listing, test_output};
use crate::{downloads, patch};

/// Line ends do not change what a patch is taken to do.
pub fn patch_kind(bytes: &[u8]) {
    let lines = Vec::from_iter(bytes.split(|byte| *byte == b'\n'));
    if !bytes.contains(&b'\r') && bytes.ends_with(b"\n") {
        assert_eq!(patch::only_adds(&lines.join(&b"\r\n"[..])), patch::only_adds(bytes));
    }
}

/// Neither CMake's trace nor a log turns a failure into a success, or loses its details.
pub fn build_log(text: &str, folder: &Path) {
    let failure = || Error::failed("it failed").detail("the first error");
    let keeps_details = |error: Error| error.details().iter().any(|it| it == "the first error");
    let judged = downloads::judge(Err(failure()), text, |name| name == "served");
    assert!(judged.is_err_and(keeps_details));
    let log = folder.join("log");
    std::fs::write(&log, text).expect("a scratch file");
    assert!(keeps_details(downloads::explain(failure(), &log)));
}
