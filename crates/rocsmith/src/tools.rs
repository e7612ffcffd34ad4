//! The tools that some verb may need, and that no build sees.

use rocsmith_environment::PythonTool;
use rocsmith_package::repository;
use rocsmith_recipe::{MINGW_PACKAGE, RUST_SOURCE_PACKAGE};

pub(crate) const PKGCHECK: PythonTool = PythonTool {
    name: "pkgcheck",
    requirements: &[
        "chardet==7.7.0",
        "lxml==6.2.1",
        "pathspec==1.1.1",
        "pkgcheck==0.10.39",
        "pkgcore==0.12.33",
        "snakeoil==0.11.4",
        "tree-sitter==0.25.2",
        "tree-sitter-bash==0.23.3",
    ],
};

pub(crate) const PORTAGE: PythonTool =
    PythonTool { name: "portage", requirements: &["portage==3.0.83"] };

/// Debian packages for building source packages and installing the results, in `shell`.
const FOR_TRYING: [&str; 8] = [
    "debhelper",
    "dnf",
    "elfutils",
    "pax-utils",
    "pkg-rocm-tools",
    "pybuild-plugin-pyproject",
    "python3-all",
    "unzip",
];

/// Debian packages for building Windows programs, and for running them in `shell`.
const FOR_WINDOWS: [&str; 4] = [MINGW_PACKAGE, RUST_SOURCE_PACKAGE, "wine", "wine64"];

/// Debian packages that enter the lock when they are first needed.
pub(crate) fn occasional() -> &'static [&'static str] {
    static ALL: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| {
        let linters = ["lintian", "rpmlint", PythonTool::PACKAGE, "zstd"];
        [&linters, repository::TOOLS, &FOR_TRYING, &FOR_WINDOWS].concat()
    });
    &ALL
}
