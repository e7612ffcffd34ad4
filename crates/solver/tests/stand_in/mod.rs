//! Builds the stand-in for the HIP runtime, which `runtime.cpp` describes. fin's tests use it too.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use gemmgen::Description;
use rocsmith_target::Target;

/// solver's folder. It is set where the tests were built elsewhere, and run in a fresh folder.
const SOURCE_VARIABLE: &str = "SOLVER_TEST_SOURCE";

/// The workspace's `crates`.
pub fn crates() -> PathBuf {
    let own = std::env::var_os(SOURCE_VARIABLE).unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    Path::new(&own).join("..")
}

/// The library that takes code objects for `target`, and runs that target's kernel sources.
pub fn runtime(target: &str) -> PathBuf {
    let target: Target = target.parse().unwrap();
    let [own, kernels, emulator] =
        ["solver/tests/stand_in", "solver/kernels", "gemmgen/tests/stand_in"]
            .map(|it| crates().join(it));
    let source = gemmgen::emit(&Description::built_in().kernels(target).unwrap(), target)
        + "#include \"conv_columns.hip\"\n#include \"conv_direct.hip\"\n";
    let build = |folder: &Path| {
        fs::write(folder.join("kernels.hip"), &source).unwrap();
        output_of(
            Command::new("sh")
                .arg(emulator.join("compile-for-cpu"))
                .args([folder.join("kernels.hip"), folder.join("kernels.so")])
                .arg(format!("-D__{}__", target.processor().name.replace('-', "_")))
                .arg("-I")
                .arg(&kernels),
        );
        output_of(
            strict("c++")
                .args(["-std=c++20", "-shared", "-fPIC", "-pthread", "-I"])
                .args([&emulator, &own.join("runtime.cpp")])
                .arg(format!("-DCODE_PROCESSOR=\"{}\"", target.processor().name))
                .args(["-ldl", "-Wl,-soname,libamdhip64.so.7", "-o"])
                .arg(folder.join("libamdhip64.so.7")),
        );
    };
    let name = format!("stand-in-{}", target.file_name());
    built_once(&name, &source, &[&own, &kernels, &emulator], build).join("libamdhip64.so.7")
}

/// A folder that `build` has filled, now or in an earlier run with the same `text` and `sources`.
pub fn built_once(name: &str, text: &str, sources: &[&Path], build: impl FnOnce(&Path)) -> PathBuf {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    sources.iter().for_each(|source| hash_tree(source, &mut hasher));
    let key = hasher.finish().to_string();

    let folder = match std::env::var_os(SOURCE_VARIABLE) {
        Some(_) => std::path::absolute(name).unwrap(),
        None => Path::new(env!("CARGO_TARGET_TMPDIR")).join(name),
    };
    fs::create_dir_all(&folder).unwrap();
    let lock = File::create(folder.join("lock")).unwrap();
    lock.lock().unwrap();
    let stamp = folder.join("key");
    if !fs::read_to_string(&stamp).is_ok_and(|built| built == key) {
        fs::write(&stamp, "").unwrap();
        build(&folder);
        fs::write(&stamp, key).unwrap();
    }
    folder
}

fn hash_tree(path: &Path, hasher: &mut DefaultHasher) {
    let Ok(entries) = fs::read_dir(path) else { return fs::read(path).unwrap().hash(hasher) };
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().for_each(|path| hash_tree(path, hasher));
}

/// A C or C++ compiler that takes no warnings.
pub fn strict(compiler: &str) -> Command {
    let mut command = Command::new(compiler);
    command.args(["-Wall", "-Wextra", "-Werror"]);
    command
}

/// The standard output of a command that must succeed.
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
    let [stdout, stderr] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{command:?}: {}\n{stdout}{stderr}", output.status);
    stdout
}
