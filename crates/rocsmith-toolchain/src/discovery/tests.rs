//! Trees of empty files, with the names of either platform.

use std::collections::BTreeMap;
use std::ffi::OsString;

use super::*;
use crate::Sandbox;

const VERSION: &str = "HIP_VERSION_MAJOR=6\r\nHIP_VERSION_MINOR=4\r\nHIP_VERSION_PATCH=1\r\n";
const INSTALLED: &str = "Program Files/AMD/ROCm";

struct Tree {
    folder: tempfile::TempDir,
    sandbox: Sandbox,
    is_windows: bool,
    variables: BTreeMap<&'static str, OsString>,
}

impl Tree {
    fn windows() -> Tree {
        let (folder, sandbox) = (tempfile::tempdir().unwrap(), Sandbox::host());
        let mut tree = Tree { folder, sandbox, is_windows: true, variables: BTreeMap::new() };
        tree.set("ProgramFiles", &["Program Files"]);
        tree
    }

    #[cfg(unix)]
    fn linux() -> Tree {
        let folder = tempfile::tempdir().unwrap();
        let sandbox = Sandbox::in_root(folder.path(), crate::Access::ReadOnly);
        Tree { folder, sandbox, is_windows: false, variables: BTreeMap::new() }
    }

    /// As the search sees it.
    fn path(&self, relative: &str) -> PathBuf {
        if self.is_windows { self.folder.path() } else { Path::new("/") }.join(relative)
    }

    fn write(&self, file: &str, text: &str) {
        let file = self.folder.path().join(file);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }

    fn sdk(&self, folder: &str, programs: &[&str]) {
        self.write(&format!("{folder}/bin/.hipVersion"), VERSION);
        programs.iter().for_each(|program| self.write(&format!("{folder}/{program}"), ""));
    }

    fn set(&mut self, variable: &'static str, folders: &[&str]) {
        let value = std::env::join_paths(folders.iter().map(|folder| self.path(folder))).unwrap();
        self.variables.insert(variable, value);
    }

    fn with<T>(&self, work: impl FnOnce(&Machine<'_>) -> T) -> T {
        let variables = |name: &str| self.variables.get(name).cloned();
        work(&Machine {
            sandbox: &self.sandbox,
            is_windows: self.is_windows,
            variables: &variables,
        })
    }

    fn find(&self, choice: Option<&Choice>) -> Result<Found> {
        self.with(|machine| find(machine, choice))
    }

    #[track_caller]
    fn chooses(&self, choice: Option<&Choice>, sdk: &str, driver: &str, reason: &str) -> Found {
        let (found, sdk) = (self.find(choice).unwrap(), self.path(sdk));
        assert_eq!((&found.driver, &found.sdk, &*found.reason), (&sdk.join(driver), &sdk, reason));
        found
    }
}

#[test]
fn an_sdks_drivers_are_taken_in_order_and_a_perl_script_never() {
    let order = [
        "lib/llvm/bin/amdclang++.exe",
        "bin/amdclang++.exe",
        "lib/llvm/bin/clang++.exe",
        "bin/clang++.exe",
        "bin/hipcc.exe",
        "bin/hipcc.bin.exe",
        "bin/hipcc.bat",
    ];
    let mut tree = Tree::windows();
    tree.sdk("sdk", &[&order[..], &["bin/hipcc", "bin/hipcc.pl"]].concat());
    tree.set("HIP_PATH", &["sdk"]);
    for driver in order {
        tree.chooses(None, "sdk", driver, "HIP_PATH names it");
        std::fs::remove_file(tree.path("sdk").join(driver)).unwrap();
    }
    let error = tree.find(None).unwrap_err();
    assert!(error.details()[1].ends_with("sdk: HIP_PATH names it, but it holds no compiler"));
}

#[test]
fn each_source_beats_the_next() {
    let mut tree = Tree::windows();
    let newest = format!("{INSTALLED}/6.4");
    for sdk in ["named", "hip", "rocm", "first", "second", &newest] {
        tree.sdk(sdk, &["bin/clang++.exe"]);
    }
    tree.sdk("second", &["bin/hipcc.exe"]);
    tree.write("LLVM/bin/clang++.exe", "");
    tree.set("HIP_PATH", &["hip/"]);
    tree.set("ROCM_PATH", &["rocm"]);
    tree.set("PATH", &["LLVM/bin", "first/bin", "second/bin"]);
    let choice = Choice::of_option(tree.path("named"));
    let found = tree.chooses(Some(&choice), "named", "bin/clang++.exe", "`--compiler` names it");
    assert_eq!(found.passed_over.len(), 5, "{found:?}");
    for (variable, sdk, reason) in [
        ("HIP_PATH", "hip", "HIP_PATH names it"),
        ("ROCM_PATH", "rocm", "ROCM_PATH names it"),
        ("PATH", "first", "its `clang++.exe` is on PATH"),
        ("ProgramFiles", &newest, "it is the newest installed SDK"),
    ] {
        tree.chooses(None, sdk, "bin/clang++.exe", reason);
        tree.variables.insert(variable, OsString::new());
    }
}

#[test]
fn sdk_6_10_is_newer_than_6_9() {
    let mut tree = Tree::windows();
    for version in ["6.9", "6.10", "5.7", "backup"] {
        tree.sdk(&format!("{INSTALLED}/{version}"), &["bin/hipcc.bat"]);
    }
    tree.write(&format!("{INSTALLED}/7.1/uninstall.log"), "");
    tree.set("HIP_PATH", &["removed"]);
    let newest = format!("{INSTALLED}/6.10");
    let found = tree.chooses(None, &newest, "bin/hipcc.bat", "it is the newest installed SDK");
    let ends = [
        "removed: HIP_PATH names it, but it does not exist",
        "6.9: it is an older installed SDK",
        "5.7: it is an older installed SDK",
    ];
    assert_eq!(found.passed_over.len(), ends.len());
    assert!(found.passed_over.iter().zip(ends).all(|(line, end)| line.ends_with(end)), "{found:?}");
}

#[test]
fn a_chosen_driver_brings_its_own_sdk_and_older_variables_are_known_to_mislead() {
    let mut tree = Tree::windows();
    tree.sdk("old", &["bin/clang++.exe"]);
    tree.write("rocm/bin/hipcc.bat", "");
    tree.write("rocm/bin/hipcc", "#!/usr/bin/perl");
    tree.set("HIP_PATH", &["old"]);
    tree.set("HIP_CLANG_PATH", &["old/bin"]);
    tree.set("DEVICE_LIB_PATH", &["my bitcode"]);
    tree.set("PATH", &["rocm/bin"]);
    for name in [tree.path("rocm/bin/hipcc"), tree.path("rocm/bin"), "hipcc".into()] {
        let choice = Choice::of_option(name);
        let found = tree.chooses(Some(&choice), "rocm", "bin/hipcc.bat", "`--compiler` names it");
        assert_eq!(
            found.passed_over,
            [format!("{}: HIP_PATH names it", tree.path("old").display())]
        );
        assert_eq!(tree.with(|machine| machine.misleading(&found.sdk)), ["HIP_CLANG_PATH"]);
    }
}

#[test]
fn a_choice_that_is_no_compiler_is_bad_input_and_nothing_takes_its_place() {
    let mut tree = Tree::windows();
    tree.sdk("sdk", &["bin/clang++.exe", "bin/hipcc.pl", "doc/README"]);
    tree.set("HIP_PATH", &["sdk"]);
    for (path, end) in [
        (tree.path("sdk/bin/hipcc.pl"), "which Windows cannot start"),
        (tree.path("sdk/doc"), "which holds no amdclang++, clang++ or hipcc"),
        (tree.path("gone"), "which does not exist"),
        ("gone".into(), "which is not on PATH"),
    ] {
        let error = tree.find(Some(&Choice::of_option(path))).unwrap_err();
        assert!(error.message().ends_with(end) && error.kind().exit_code() == 2, "{error}");
    }
}

#[test]
#[cfg(unix)]
fn linux_takes_the_newest_in_opt_before_the_distros_plain_clang() {
    let mut tree = Tree::linux();
    let (driver, newest) = ("lib/llvm/bin/amdclang++", "it is the newest installed SDK");
    tree.sdk("usr", &["bin/clang++"]);
    tree.set("PATH", &["usr/bin"]);
    tree.chooses(None, "usr", "bin/clang++", "it is the distro's own");

    tree.sdk("opt/rocm-6.9.1", &[driver, "bin/hipcc"]);
    let link =
        |target, link| rocsmith_os::fs::symlink(Path::new(target), &tree.folder.path().join(link));
    link("/opt/rocm-6.9.1", "opt/rocm").unwrap();
    tree.chooses(None, "opt/rocm", driver, newest);
    tree.sdk("opt/rocm-6.10.0", &[driver]);
    tree.chooses(None, "opt/rocm-6.10.0", driver, newest);
    link("/opt/rocm/bin/hipcc", "usr/bin/hipcc").unwrap();
    tree.chooses(None, "opt/rocm-6.9.1", driver, "its `hipcc` is on PATH");
}

#[test]
fn clangs_headers_lead_to_its_driver() {
    let flags = "-D__HIP_PLATFORM_AMD__= -I/usr/include -I/usr/lib/llvm-17/lib/clang/17";
    assert_eq!(machine::clang_of_headers(flags), Some("/usr/lib/llvm-17/bin/clang++".into()));
    assert_eq!(machine::clang_of_headers("-I/usr/include"), None);
}
