//! A stack in a temporary folder, and the command that runs in it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;

use serde_json::Value;

pub const ROCSMITH: &str = env!("CARGO_BIN_EXE_rocsmith");

pub const STACK: &str = r#"name = "demo"
maintainer = "Demo Packagers <packagers@example.org>"
gpus = ["gfx90a", "gfx1100"]
"#;

pub const SAXPY: &str = r#"version = "1.2.0"
summary = "SAXPY for AMD GPUs"
license = "MIT"
depends = []

[source]
path = "../src/saxpy"

[build]
system = "cmake"
options = { BUILD_TESTING = "OFF" }
"#;

/// Where a build of the component `notes` leaves its file.
pub const NOTE: &str = "dist/stage/notes/usr/share/notes/note.txt";

/// Configures in a moment, and installs `note.txt`.
pub const NOTES_PROJECT: &str = "cmake_minimum_required(VERSION 3.21)
project(notes NONE)
install(FILES note.txt DESTINATION share/notes)
";

const KIT: &str = r#"version = "1.2.0"
summary = "Scaled vector addition for AMD GPUs"
description = "saxpy computes y = a * x + y on the GPU. It comes with a program and kernels."
homepage = "https://github.com/example/saxpy"
license = "MIT"

[source]
path = "../src/saxpy"

[build]
system = "cmake"
options = { SAXPY_BUILD_TOOLS = true }

[test]
command = ["{prefix}/libexec/saxpy/test_saxpy", "ran"]
"#;

/// At a depth that no distro applies patches at.
const KIT_PATCH: &str = r#"Say that the patch was applied.
--- info.c
+++ info.c
@@ -6,3 +6,3 @@
     char line[64];
-    snprintf(line, sizeof line, "unpatched %s", words[count - 1]);
+    snprintf(line, sizeof line, "patched %s", words[count - 1]);
     puts(line);
"#;

/// For `--with`: all that building and installing each distro's packages takes.
const DISTRO_TOOLS: &str = "debhelper,pkg-rocm-tools,rpm,elfutils,dnf,pax-utils,portage";

/// A recipe without GPU code. `more` goes into its `[build]` table.
pub fn plain_recipe(source: &str, more: &str) -> String {
    format!(
        "version = \"1.0\"\nsummary = \"Notes\"\nlicense = \"MIT\"\ngpu-code = \"none\"\n\n\
         [source]\n{source}\n\n[build]\nsystem = \"cmake\"\n{more}\n"
    )
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

pub fn gentoo_tree() -> String {
    format!("--gentoo-tree={}", repository().join("tests/stand-ins/gentoo").display())
}

/// One cache for all tests, so that they share one root.
pub fn cache() -> PathBuf {
    let own = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache");
    std::env::var_os("ROCSMITH_CACHE_DIR").map_or(own, PathBuf::from)
}

pub struct Project {
    dir: tempfile::TempDir,
}

impl Project {
    /// A folder whose name would trip careless quoting.
    pub fn empty() -> Project {
        Project { dir: tempfile::Builder::new().prefix("a stäck ").tempdir().unwrap() }
    }

    /// For other people's tools, which such a name does trip.
    pub fn plainly_named() -> Project {
        Project { dir: tempfile::Builder::new().prefix("stack").tempdir().unwrap() }
    }

    pub fn without_lock() -> Project {
        let project = Project::empty();
        project.write("stack.toml", STACK);
        project
    }

    /// A stack without components, with the repository's own lock.
    pub fn new() -> Project {
        static SETTLED: Once = Once::new();
        // If the archive has moved on, the lock is renewed here once, not in every test.
        SETTLED.call_once(|| {
            Project::empty().in_repository(&["shell", "--with", "rpm", "--", "true"]).succeeds();
        });
        let project = Project::without_lock();
        std::fs::copy(repository().join("packaging/stack.lock"), project.path("stack.lock"))
            .unwrap();
        project
    }

    /// The smallest stack, around the fixture `style`: `hip-language` or `hip-device`.
    pub fn saxpy(style: &str) -> Project {
        let project = Project::new();
        project.write("components/saxpy.toml", SAXPY);
        project.copy_fixture("saxpy", "src/saxpy");
        project.copy_fixture(style, "src/saxpy");
        project.write("src/saxpy/LICENSE", std::fs::read(repository().join("LICENSE")).unwrap());
        project
    }

    /// A stack whose one component has a package of every kind, and a patch.
    pub fn kit() -> Project {
        let project = Project::saxpy("kit");
        project.write("components/saxpy.toml", KIT);
        project.write("patches/saxpy/series", "say-so.patch -p0\n");
        project.write("patches/saxpy/say-so.patch", KIT_PATCH);
        project
    }

    /// The stack in the fixture `big-project`, with the two archives that it pins.
    pub fn big() -> Project {
        let project = Project::new();
        project.copy_fixture("big-project/src", "src");
        for name in ["kernelgen", "mono", "made"] {
            project.write(
                &format!("src/{name}/LICENSE"),
                fs_err::read(repository().join("LICENSE")).unwrap(),
            );
        }
        // Always the same bytes, so that the tests share one build.
        let same = "--mtime=2000-01-01";
        project.in_shell(
            &[],
            &format!(
                "cd src; tar --sort=name {same} -czf ../mono.tar.gz mono
                 cmake -E tar cf ../tiny.zip --format=zip {same} tiny"
            ),
        );
        project.copy_fixture("big-project", "");
        for file in ["mono.tar.gz", "tiny.zip"] {
            project.edit(
                "components/blas.toml",
                &format!("SHA256-OF-{file}"),
                &project.sha256(file),
            );
        }
        project
    }

    /// A stack with the one component `notes`.
    pub fn notes() -> Project {
        let project = Project::new();
        project.add_notes("notes", "");
        project
    }

    /// Its source differs from that of every earlier test, so it is never in the cache.
    pub fn add_notes(&self, name: &str, more: &str) {
        self.write(
            &format!("components/{name}.toml"),
            plain_recipe(&format!("path = \"../src/{name}\""), more),
        );
        self.write(&format!("src/{name}/CMakeLists.txt"), NOTES_PROJECT);
        self.write(&format!("src/{name}/note.txt"), "one\n");
        self.write(&format!("src/{name}/unique"), self.unique());
    }

    pub fn unique(&self) -> String {
        self.dir.path().to_string_lossy().rsplit(' ').next().unwrap().to_lowercase()
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.dir.path().join(relative)
    }

    pub fn write(&self, relative: &str, contents: impl AsRef<[u8]>) {
        rocsmith_store::write_atomically(&self.path(relative), contents).unwrap();
    }

    pub fn read(&self, relative: &str) -> String {
        fs_err::read_to_string(self.path(relative)).unwrap()
    }

    pub fn append(&self, relative: &str, text: &str) {
        self.write(relative, self.read(relative) + text);
    }

    pub fn sha256(&self, relative: &str) -> String {
        rocsmith_store::sha256_file(&self.path(relative)).unwrap()
    }

    pub fn edit(&self, relative: &str, old: &str, new: &str) {
        let text = self.read(relative);
        assert!(text.contains(old), "{relative} has no {old:?}");
        self.write(relative, text.replacen(old, new, 1));
    }

    pub fn copy_fixture(&self, name: &str, to: &str) {
        rocsmith_store::tree::copy(&repository().join("tests/fixtures").join(name), &self.path(to))
            .unwrap();
    }

    /// The files and links below a folder, sorted; none if it does not exist.
    pub fn files(&self, folder: &str) -> Vec<String> {
        let listing = rocsmith_store::tree::list(&self.path(folder)).unwrap_or_default();
        let files = listing.into_iter().filter(|(_, metadata)| !metadata.is_dir());
        files.map(|(path, _)| path.display().to_string()).collect()
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.dir.path()).env("ROCSMITH_CACHE_DIR", cache());
        for variable in
            ["GPU_TARGETS", "AMDGPU_TARGETS", "SOURCE_DATE_EPOCH", "ROCSMITH_REMOTE_CACHE"]
        {
            command.env_remove(variable);
        }
        command
    }

    pub fn run(&self, args: &[&str]) -> Run {
        Run::of(self.command(ROCSMITH).args(args))
    }

    /// Runs in this folder, with the repository's own stack.
    pub fn in_repository(&self, args: &[&str]) -> Run {
        Run::of(
            self.command(ROCSMITH).arg("--stack").arg(repository().join("packaging")).args(args),
        )
    }

    /// Runs a script on the host, and returns what it printed.
    pub fn on_host(&self, script: &str) -> String {
        Run::of(self.command("bash").args(["-euc", script])).succeeds().stdout
    }

    /// Runs a script in the folder `within` on the host, where git can commit.
    pub fn with_git(&self, within: &str, script: &str) -> String {
        let identity =
            "export GIT_{AUTHOR,COMMITTER}_NAME=Demo GIT_{AUTHOR,COMMITTER}_EMAIL=demo@example.org";
        self.on_host(&format!("{identity} GIT_EDITOR=true; cd '{within}'\n{script}")).trim().into()
    }

    /// Commits all of a folder, which becomes a repository if it is none. Returns the commit.
    pub fn commit(&self, folder: &str) -> String {
        self.with_git(folder, "git init -q; git add -A; git commit -qm all; git rev-parse HEAD")
    }

    /// Runs a script in the environment, and returns what it printed.
    pub fn in_shell(&self, options: &[&str], script: &str) -> String {
        let args =
            [&["shell"], options, &["--", "bash", "-euo", "pipefail", "-c", script]].concat();
        let has_stack = self.path("stack.toml").exists();
        if has_stack { self.run(&args) } else { self.in_repository(&args) }.succeeds().stdout
    }

    /// Runs a script in a throwaway system that has every distro's tools, and the test scripts in
    /// `tests`. `component` adds its own packages.
    pub fn as_distro(&self, component: &str, script: &str) -> String {
        for folder in ["distros", "stand-ins"] {
            let from = repository().join("tests").join(folder);
            rocsmith_store::tree::copy(&from, &self.path("tests").join(folder)).unwrap();
        }
        let with = format!("{DISTRO_TOOLS},{component}");
        self.in_shell(&["--writable", "--with", &with], &format!("exec 2>&1\n{script}"))
    }

    /// The GPUs that LLVM's own reader finds in a file.
    pub fn gpus_by_llvm(&self, file: &str) -> Vec<String> {
        // It extracts beside its input, so it gets a copy.
        let listing = self
            .in_shell(&[], &format!("cp {file} /tmp/file; llvm-objdump --offloading /tmp/file"));
        let mut gpus: Vec<String> = (listing.lines())
            .filter_map(|line| Some(line.split_once("amdgcn-amd-amdhsa--")?.1.trim().into()))
            .collect();
        gpus.sort();
        gpus.dedup();
        gpus
    }
}

#[derive(Debug)]
#[must_use]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Run {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Run {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Checked {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        Checked { stdout: self.stdout, stderr: self.stderr }
    }

    #[track_caller]
    pub fn succeeds(self) -> Checked {
        self.exits(0)
    }
}

/// A run whose exit code was as expected.
pub struct Checked {
    pub stdout: String,
    pub stderr: String,
}

impl Checked {
    #[track_caller]
    pub fn says(self, parts: &[&str]) -> Checked {
        assert_contains(&self.stderr, parts);
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Checked {
        assert!(!self.stderr.contains(text), "found {text:?} in:\n{}", self.stderr);
        self
    }

    /// No step ran, so no compiler, packer or download did.
    #[track_caller]
    pub fn did_no_work(self) -> Checked {
        self.never_says(" ...")
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

#[track_caller]
pub fn assert_contains(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}
