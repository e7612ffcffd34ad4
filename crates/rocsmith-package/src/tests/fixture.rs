//! A stack on disk, with installed trees that a test fills by hand.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use rocsmith_diagnostic::{Event, Reporter, Result};
use rocsmith_offload::samples;
use rocsmith_recipe::{Component, Layout, Source, Stack};
use rocsmith_store::{Inputs, Key, Store, tree, write_atomically};
use rocsmith_toolchain::{Process, Sandbox, find_program};

use crate::job::Job;
use crate::model::{Model, Requirement, View};
use crate::{Built, BuiltOn, Choices, Dist, Format, Manifest, Pristine, VendoredCrates, Workshop};

pub const GPUS: &str = "gfx1100 gfx90a:xnack-";
/// Text that a shell, rpm or dpkg would act on if it were not kept as text.
pub const AWKWARD: &str = r#"it's "$(touch ran)" `touch ran` ${PN} %{name} %(touch ran) \ é"#;
const EPOCH: u64 = 1_709_251_199;

pub struct Fixture {
    folder: tempfile::TempDir,
    pub choices: Choices,
    pub warnings: Mutex<Vec<String>>,
    /// Counts commands, and requests that may be slow.
    pub efforts: AtomicUsize,
}

impl Fixture {
    pub fn new() -> Fixture {
        let folder = tempfile::Builder::new().prefix("a folder ").tempdir().unwrap();
        let (choices, warnings, efforts) = Default::default();
        let fixture = Fixture { folder, choices, warnings, efforts };
        fixture
            .write("stack.toml", "name = 'demo'\nmaintainer = 'R&D 100% <packagers@example.org>'");
        fixture
    }

    /// `saxpy`, a library with a program, which needs the library `base` and the headers `prim`.
    pub fn with_three_components() -> Fixture {
        let fixture = Fixture::new();
        fixture.recipe("prim", "gpu-code = 'none'");
        fixture.install("prim", "usr/include/prim/scan.hpp", "#include <hip/hip_runtime.h>\n");
        fixture.install("prim", "usr/share/doc/prim/README", "read me\n");
        fixture.recipe("base", "");
        let base = fixture.library("base", "{lib}/libbase.so.2.1", Some("libbase.so.2"), GPUS, &[]);
        fixture.recipe(
            "saxpy",
            "version = '1.2.0-rc1'\nrevision = 2\ndepends = ['prim', 'base >= 1, < 2']\n\
             homepage = 'https://example.org/saxpy'\ndescription = \"Scales.\\n\\nThen adds.\"",
        );
        fixture.library("saxpy", "{lib}/libsaxpy.so.1.2", Some("libsaxpy.so.1"), GPUS, &[&base]);
        fixture.link("saxpy", "{lib}/libsaxpy.so.1", "libsaxpy.so.1.2");
        fixture.link("saxpy", "{lib}/libsaxpy.so", "libsaxpy.so.1");
        fixture.kernels("saxpy", "{lib}/saxpy-1");
        fixture.install(
            "saxpy",
            "{lib}/pkgconfig/saxpy.pc",
            "Name: saxpy\nDescription: x\nVersion: 1.2\n",
        );
        fixture.install("saxpy", "usr/include/saxpy.h", "int saxpy(void);\n");
        fixture.program("saxpy", "usr/bin/saxpy-bench", &[&base]);
        fixture
    }

    /// `gen`, which cargo builds with one crate and lists another for Windows.
    pub fn with_cargo_component() -> Fixture {
        let fixture = Fixture::new();
        fixture.recipe(
            "gen",
            r#"gpus = ["gfx90a:xnack-", "gfx1100"]
[build]
system = "cargo"
features = ["private"]
commands = [["{artifacts}/gen", "--gpu={gpus}", "{hip-compiler}", "{build}/kernels"]]
[install]
"{bindir}/gen" = "{artifacts}/gen"
"{libdir}/gen" = "{build}/kernels"
"{libdir}/libgen.so" = { link = "libgen.so.{version}" }
"{libdir}/pkgconfig/gen.pc" = { template = "gen.pc.in" }
[test]
command = ["{bindir}/gen", "--version"]
needs-gpu = false"#,
        );
        fixture.program("gen", "usr/bin/gen", &[]);
        fixture.kernels("gen", "{lib}/gen");
        fixture.write("crates/.cargo/config.toml", "source.crates-io.replace-with = 'vendored'\n");
        for (name, license) in [("md-5", "MIT/Apache-2.0"), ("winapi", "Zlib")] {
            let folder = format!("crates/vendor/{name}-0.1.0");
            let manifest =
                format!("[package]\nname = '{name}'\nversion = '0.1.0'\nlicense = '{license}'");
            fixture.write(&format!("{folder}/Cargo.toml"), manifest);
            fixture.write(&format!("{folder}/.cargo-checksum.json"), r#"{"package": "00"}"#);
            fixture.write(
                &format!("{folder}/LICENSE-MIT"),
                "Copyright (c) 2020 Its authors\nUse it.\n",
            );
            fixture.write(&format!("crates/archives/{name}-0.1.0.crate"), "");
        }
        fixture.write("source/gen/.git/HEAD", "");
        fixture.write("source/gen/.cargo/config.toml", "");
        fixture
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) {
        write_atomically(&self.path(path), contents).unwrap();
    }

    pub fn text(&self, path: &str) -> String {
        fs_err::read_to_string(self.path(path)).unwrap()
    }

    /// `text` is TOML. What it leaves out gets a default.
    pub fn recipe(&self, name: &str, text: &str) {
        let unless = |key: &str, default: String| match text.lines().any(|l| l.starts_with(key)) {
            true => String::new(),
            false => default + "\n",
        };
        let parts = [
            unless("version", "version = '1.0'".into()),
            unless("summary", format!("summary = 'The {name} component'")),
            format!("license = 'MIT AND BSD-3-Clause'\n{text}\n"),
            unless("[source]", format!("[source]\npath = '../source/{name}'")),
            unless("[build]", "[build]\nsystem = 'cmake'".into()),
        ];
        self.write(&format!("components/{name}.toml"), parts.concat());
        self.write(&format!("source/{name}/CMakeLists.txt"), "project(demo)\n");
        self.write(&format!("licenses/{name}/LICENSE"), "Permission is granted.\n");
    }

    /// Where `path`, in which `{lib}` is the library folder, is in each layout.
    fn installed(&self, name: &str, path: &str) -> [PathBuf; 2] {
        Layout::ALL.map(|layout| {
            let path = path.replace("{lib}", &format!("usr/{}", layout.libdir()));
            self.path(&format!("trees/{name}/{}/{path}", layout.name()))
        })
    }

    pub fn install(&self, name: &str, path: &str, contents: impl AsRef<[u8]>) {
        for path in self.installed(name, path) {
            write_atomically(&path, &contents).unwrap();
        }
    }

    pub fn link(&self, name: &str, path: &str, target: &str) {
        for path in self.installed(name, path) {
            tree::symlink(Path::new(target), &path).unwrap();
        }
    }

    pub fn kernels(&self, name: &str, folder: &str) {
        for gpu in GPUS.split(' ') {
            let path = format!("{folder}/k-{}.hsaco", gpu.replace(':', "-"));
            self.install(name, &path, samples::code_object(gpu));
        }
    }

    /// A real shared library with a bundle for `gpus`. Returns a copy to link against.
    pub fn library(
        &self,
        name: &str,
        path: &str,
        soname: Option<&str>,
        gpus: &str,
        links: &[&Path],
    ) -> PathBuf {
        let bytes: Vec<String> = samples::bundle(gpus).iter().map(u8::to_string).collect();
        let source = format!(
            "__attribute__((used, section(\".hip_fatbin\"), aligned(4096)))\n\
             static const unsigned char not_stripped[] = {{{}}};\nint work(void) {{ return 1; }}\n",
            bytes.join(",")
        );
        let soname = soname.map(|soname| format!("-Wl,-soname,{soname}"));
        let options = ["-shared".to_string(), "-fPIC".into()].into_iter().chain(soname);
        self.compile(name, path, &source, options.collect(), links)
    }

    pub fn program(&self, name: &str, path: &str, links: &[&Path]) {
        self.compile(name, path, "int main(void) { return 0; }\n", Vec::new(), links);
    }

    fn compile(
        &self,
        name: &str,
        path: &str,
        source: &str,
        options: Vec<String>,
        links: &[&Path],
    ) -> PathBuf {
        self.write("code.c", source);
        let output = self.path(path.rsplit('/').next().unwrap());
        let cc = Process::new("cc").dir(self.path("")).args(["code.c", "-o"]).arg(&output);
        // The compiler's own would differ from machine to machine, and it shows in snapshots.
        let id = format!("-Wl,--build-id=0x{:.40}", rocsmith_store::hash_bytes(path.as_bytes()));
        cc.arg(id).args(options).arg("-Wl,--no-as-needed").args(links).read().unwrap();
        self.install(name, path, fs_err::read(&output).unwrap());
        output
    }

    pub fn stack(&self) -> Stack {
        Stack::load(self.folder.path()).unwrap()
    }

    pub fn built<'a>(&self, component: &'a Component) -> Built<'a> {
        let root = self.path(&format!("trees/{}", component.name));
        let mut inputs = Inputs::default();
        for (path, metadata) in tree::list(&root).unwrap() {
            inputs
                .add(path.to_string_lossy(), tree::describe(&root.join(&path), &metadata).unwrap());
        }
        Built {
            component,
            key: inputs.key(),
            source_key: inputs.key(),
            gpus: GPUS.parse().unwrap(),
            trees: Layout::ALL.map(|layout| (layout, root.join(layout.name()))).into(),
            licenses: self.path(&format!("licenses/{}", component.name)),
            is_chosen: true,
        }
    }

    /// Packages `names`, or everything, into `out`.
    pub fn dist(&self, names: &[&str], formats: &[Format]) -> Result<Manifest> {
        let stack = self.stack();
        let names: Vec<String> = names.iter().map(|name| name.to_string()).collect();
        let built: Vec<_> = stack.select(&names)?.into_iter().map(|c| self.built(c)).collect();
        let dist = Dist {
            stack: &stack,
            built: &built,
            formats,
            choices: self.choices,
            out: &self.path("out"),
            built_on: built_on(),
            source_date_epoch: EPOCH,
            jobs: 2,
            store: &Store::open(&self.path("cache"))?,
            workshop: self,
            reporter: self,
        };
        dist.write()
    }

    pub fn with_job<T>(&self, name: &str, layout: Layout, work: impl FnOnce(&Job) -> T) -> T {
        let stack = self.stack();
        let view = View { layout, is_for_source: false };
        let read =
            |component| Model::read(&self.built(component), view, self.choices.split).unwrap();
        let models: BTreeMap<&str, Model> =
            stack.components().map(|c| (&*c.name, read(c))).collect();
        let component = stack.component(name).unwrap();
        let depends = component.depends.iter();
        work(&Job {
            stack: &stack,
            built: &self.built(component),
            model: &models[name],
            requirements: depends.map(|on| Requirement::new(&models[&*on.name], on)).collect(),
            foundations: Vec::new(),
            crates: Default::default(),
            choices: self.choices,
            warnings: Default::default(),
            built_on: &built_on(),
            epoch: EPOCH,
        })
    }

    /// Runs a program in the fixture's folder, and returns what it prints.
    pub fn run(&self, words: &[&str]) -> String {
        let process = Process::new(words[0]).args(&words[1..]).dir(self.path(""));
        Sandbox::host().wrap(process).read().unwrap()
    }
}

impl Workshop for Fixture {
    fn sandbox(&self, _: &Component, _: &[&str]) -> Result<Sandbox> {
        self.efforts.fetch_add(1, Ordering::Relaxed);
        Ok(Sandbox::host())
    }

    fn tools_key(&self, _: &Component, tools: &[&str]) -> Result<Key> {
        Ok(Inputs::default().add_each("tools", tools).key())
    }

    fn pristine(&self, component: &Component) -> Result<Pristine> {
        self.efforts.fetch_add(1, Ordering::Relaxed);
        let is_local = matches!(component.source.value, Source::Path(_));
        Ok(Pristine {
            folder: self.path(&format!("source/{}", component.name)),
            archive: (!is_local).then(|| (self.path("download"), Some("top 1".into()))),
            extra_archives: Vec::new(),
        })
    }

    fn crates(&self, _: &Component) -> Result<Option<VendoredCrates>> {
        let vendored =
            VendoredCrates { folder: self.path("crates"), used: ["md-5-0.1.0".into()].into() };
        Ok(vendored.folder.exists().then_some(vendored))
    }
}

impl Reporter for Fixture {
    fn report(&self, event: Event<'_>) {
        match event {
            Event::Warning(text) => self.warnings.lock().unwrap().push(text.into()),
            Event::Command(_) => _ = self.efforts.fetch_add(1, Ordering::Relaxed),
            _ => {}
        }
    }
}

fn built_on() -> BuiltOn {
    BuiltOn {
        kind: "locked".into(),
        distro: "Debian sid".into(),
        architecture: "amd64".into(),
        compiler: "clang 21".into(),
        hip_version: "6.4.43484".into(),
        key: "0".into(),
    }
}

/// If `program` is missing, says past the harness's capture that the calling test is skipped.
pub fn lacks(program: &str) -> bool {
    let missing = find_program(program).is_none();
    if missing {
        let thread = std::thread::current();
        let test = thread.name().unwrap_or_default();
        writeln!(std::io::stderr(), "SKIPPED {test}: `{program}` is not installed").unwrap();
    }
    missing
}
