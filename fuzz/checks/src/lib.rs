//! One check for each parser: a function of any bytes that panics if a property does not hold.
//! libFuzzer and the seeded tests both feed these. The checks of a private parser are in its own
//! crate, in `fuzzing`.

mod binaries;
mod in_tree;
mod memory;
mod projects;
mod seeds;
mod spellings;

use std::borrow::Cow;
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use rocsmith_cc::fuzzing as cc;
use rocsmith_diagnostic::Error;
use rocsmith_engine::fuzzing as engine;
use rocsmith_package::fuzzing as package;
use rocsmith_toolchain::fuzzing as toolchain;
use seeds::texts;

/// A check may hold this much memory, and [`MEMORY_PER_BYTE`] more for each byte of its input.
const FREE_MEMORY: usize = 64 << 20;
const MEMORY_PER_BYTE: usize = 1000;

pub struct Target {
    pub name: &'static str,
    /// Valid inputs, to mutate.
    pub seeds: fn() -> Vec<Vec<u8>>,
    properties: fn(&Input),
}

impl Target {
    pub fn check(&self, bytes: &[u8]) {
        let input = Input { bytes, text: String::from_utf8_lossy(bytes), folder: OnceCell::new() };
        let peak = memory::peak_of(|| (self.properties)(&input));
        assert!(peak <= FREE_MEMORY + MEMORY_PER_BYTE * bytes.len(), "it took {peak} bytes");
    }
}

const fn target(name: &'static str, seeds: fn() -> Vec<Vec<u8>>, properties: fn(&Input)) -> Target {
    Target { name, seeds, properties }
}

pub const TARGETS: &[Target] = &[
    target("gpu-code", seeds::gpu_code, binaries::gpu_code),
    target("packages", seeds::packages, binaries::package),
    target("host-object", seeds::host_objects, binaries::host_object),
    target("runpath", seeds::libraries, |it| package::runpath(it.bytes, it.folder())),
    target("dll-imports", seeds::importers, |it| _ = package::dll_imports(it.bytes, it.folder())),
    target("wheels", texts!("wheels"), |it| package::wheel(&it.text)),
    target("submodules", texts!("submodules"), |it| engine::submodule_listing(&it.text)),
    target("target-lists", texts!("target-lists"), spellings::target_list),
    target("versions", texts!("versions"), spellings::versions),
    target("templates", texts!("templates"), spellings::template),
    target("options", texts!("options"), spellings::option),
    target("stack-files", texts!("stack-files"), projects::stack_file),
    target("series", texts!("series"), projects::series),
    target("patches", texts!("patches"), |it| {
        engine::patch_kind(it.bytes);
        engine::patch_header(it.bytes);
        engine::patched_files(&it.text);
        package::portable_patch(it.bytes, it.folder());
    }),
    target("new", texts!("new"), projects::new_recipe),
    target("refresh", texts!("refresh"), |it| {
        let (own, new) = it.text.split_once("\n----\n").unwrap_or((&it.text, ""));
        package::maintainers_file(own.as_bytes(), new.as_bytes());
    }),
    target("arguments", texts!("arguments"), |it| cc::arguments(&it.text)),
    target("response-files", texts!("response-files"), |it| {
        cc::response_file(&it.text);
        toolchain::distro_flags(&it.text);
    }),
    target("depfiles", texts!("depfiles"), |it| cc::depfile(&it.text)),
    target("driver", texts!("driver"), |it| cc::driver_listing(&it.text)),
    target("sources", texts!("sources"), |it| cc::source(it.bytes, it.folder())),
    target("launcher", texts!("launcher"), |it| cc::request(it.bytes)),
    target("remote", seeds::remote, spellings::remote),
    target("tool-output", texts!("tool-output"), |it| {
        toolchain::tool_output(&it.text, it.folder());
        engine::device_listing(&it.text);
        engine::build_log(&it.text, it.folder());
        engine::install_trace(&it.text);
        rocsmith_environment::fuzzing::stanza(&it.text);
    }),
    target("linters", texts!("linters"), |it| package::linter_output(&it.text)),
    target("cmake-cache", texts!("cmake-cache"), |it| engine::cmake_cache(&it.text, it.folder())),
    target("test-output", texts!("test-output"), projects::test_output),
    target("reports", seeds::reports, projects::report),
    target("databases", texts!("databases"), |it| {
        solver::private::fuzzing::database(it.bytes, it.folder())
    }),
    target("fin-jobs", texts!("fin-jobs"), in_tree::fin_jobs),
    target("gemmgen", texts!("gemmgen"), in_tree::gemmgen),
];

struct Input<'a> {
    bytes: &'a [u8],
    text: Cow<'a, str>,
    folder: OnceCell<tempfile::TempDir>,
}

impl Input<'_> {
    /// It starts empty, and lasts for one check.
    fn folder(&self) -> &Path {
        self.folder.get_or_init(|| tempfile::tempdir().unwrap()).path()
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, contents).unwrap();
        path
    }
}

/// The value, or `None` for a refusal that can be shown and says something.
fn accepted<T>(result: Result<T, Error>) -> Option<T> {
    result
        .map_err(|error| assert!(!error.message().is_empty() && !error.to_string().is_empty()))
        .ok()
}
