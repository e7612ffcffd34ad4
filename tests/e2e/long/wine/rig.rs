//! A Windows machine for the tests: Wine, with CMake, Ninja, a stand-in for AMD's SDK, and this
//! repository's own programs. What it leaves unproven is in tests/stand-ins/README.md.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use rocsmith_store::{sha256_file, tree};

use crate::harness::{Project, ROCSMITH, Run, cache, repository};

pub const SDK: &str = r"C:\Program Files\AMD\ROCm\6.4";
const CACHE: &str = r"C:\the cäche";
const PACKAGES: &str = "--with=fin,g++-mingw-w64-x86-64-win32,rust-src,wine,wine64";

/// The only driver that the SDK has.
#[derive(Debug, Clone, Copy)]
pub enum Form {
    /// Beside an extensionless Perl `hipcc`.
    Batch,
    /// `hipcc.exe`.
    Program,
    Clang,
}

impl Form {
    pub const ALL: [Form; 3] = [Form::Batch, Form::Program, Form::Clang];

    fn files(self) -> &'static [&'static str] {
        match self {
            Form::Batch => &["hipcc.bat", "hipcc"],
            Form::Program => &["hipcc.exe"],
            Form::Clang => &["amdclang++.exe"],
        }
    }

    pub fn driver(self) -> String {
        format!(r"{SDK}\bin\{}", self.files()[0])
    }
}

/// There is one, and a test has it to itself.
pub struct Windows {
    _turn: MutexGuard<'static, ()>,
}

impl Windows {
    pub fn with(form: Form) -> Windows {
        static TURN: Mutex<()> = Mutex::new(());
        static IS_SET_UP: OnceLock<()> = OnceLock::new();
        let windows = Windows { _turn: TURN.lock().unwrap_or_else(PoisonError::into_inner) };
        IS_SET_UP.get_or_init(set_up);
        let sdk = windows.path(SDK);
        for file in Form::ALL.iter().flat_map(|form| form.files()) {
            tree::remove(&sdk.join("bin").join(file)).unwrap();
        }
        for file in form.files() {
            fs_err::copy(sdk.join("drivers").join(file), sdk.join("bin").join(file)).unwrap();
        }
        for used in [CACHE, r"C:\rocm", r"C:\Program Files\AMD\ROCm\6.1"] {
            tree::remove(&windows.path(used)).unwrap();
        }
        windows
    }

    /// Where Linux finds a path on `C:`.
    pub fn path(&self, path: &str) -> PathBuf {
        home().join("prefix/drive_c").join(path.trim_start_matches(r"C:\").replace('\\', "/"))
    }

    /// Runs a bash script in the project's folder. `wine` starts a Windows program.
    pub fn run(&self, project: &Project, script: &str) -> Run {
        in_root(project, script)
    }
}

/// `shell` shares the folder of results, and so that is where Wine's files lie.
fn home() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("wine")
}

fn in_root(project: &Project, script: &str) -> Run {
    let script = format!(
        r#"export WINEPREFIX=$1/prefix WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml=
           export WINEPATH='C:\tools\usr\bin;C:\tools\cmake\data\bin' ROCSMITH_CACHE_DIR='{CACHE}'
           # The server is kept between commands, and writes the registry as it ends.
           mkdir -p "$WINEPREFIX"; server=$(echo /usr/lib/*/wine/wineserver); $server --persistent
           trap '$server --kill; $server --wait' EXIT
           # Or Wine's services would inherit the first command's output, and keep it open.
           wineboot >/dev/null 2>&1
           {script}"#
    );
    let mut command = project.command(ROCSMITH);
    command.arg("--stack").arg(repository().join("packaging")).arg("--out").arg(home());
    command.args(["shell", PACKAGES, "--", "bash", "-euo", "pipefail", "-c", &script, "bash"]);
    Run::of(command.arg(home()))
}

fn set_up() {
    let stand_ins = repository().join("tests/stand-ins/windows");
    tree::remove(&home()).unwrap();
    fs_err::create_dir_all(home()).unwrap();
    let project = Project::new();
    tree::copy(&stand_ins, &project.path("windows")).unwrap();
    tree::copy(&wheels(&stand_ins.join("wheels.txt")), &project.path("wheels")).unwrap();
    build_programs(&project);
    let script = r#"c=$WINEPREFIX/drive_c; sdk="$c/Program Files/AMD/ROCm/6.4"
        mkdir "$c/tools"; cp -r dist/stage/*/usr "$c/tools"
        unzip() { cmake -E chdir "$1" cmake -E tar xf "$PWD"/wheels/"$2"-*.whl "${@:3}"; }
        unzip "$c/tools" cmake; unzip . ninja; unzip . ziglang ziglang/zig.exe
        cp ninja-*.data/scripts/ninja.exe "$c/tools/usr/bin"
        windows/sdk.sh ziglang/zig.exe "$sdk"
        # As the GPU's driver would.
        mv "$sdk/bin/amdhip64_6.dll" "$c/windows/system32""#;
    in_root(&project, script).succeeds();
}

/// Leaves each in `dist/stage`. Unoptimised, they compile in a fraction of the time.
fn build_programs(project: &Project) {
    for name in ["rocsmith", "gemmgen", "fin"] {
        let recipe = format!(
            "version = '1.0'\nsummary = 'Under test'\nlicense = 'MIT'\ngpu-code = 'none'\n\
             source.path = '{}'\nbuild.system = 'cargo'\n\
             install.'{{bindir}}/{name}' = '{{artifacts}}/{name}'\n",
            repository().display()
        );
        project.write(&format!("components/{name}.toml"), recipe);
    }
    project.run(&["build", "--platform=windows", "--variant=debug", "--out=dist"]).succeeds();
}

/// pip checks each against its hash. They are fetched once for each list.
fn wheels(list: &Path) -> PathBuf {
    let folder = cache().join(format!("wheels-{:.16}", sha256_file(list).unwrap()));
    if !folder.exists() {
        let staged = tempfile::tempdir_in(cache()).unwrap();
        let mut pip = Command::new("pip3");
        pip.args(["download", "--no-deps", "--require-hashes", "--only-binary=:all:"]);
        pip.args(["--platform=win_amd64", "--requirement"]).arg(list);
        Run::of(pip.arg("--dest").arg(staged.path())).succeeds();
        fs_err::rename(staged.keep(), &folder).unwrap();
    }
    folder
}
