//! The files and variables that a search sees, and what they say of one SDK.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use semver::Version;

use crate::program::{is_hipcc, windows_file_names};
use crate::{Process, Sandbox, parse_hip_version};

/// Where a distro keeps its ROCm, among all else.
pub(crate) const DISTRO: &str = "/usr";

const CLANGS: [&str; 2] = ["amdclang++", "clang++"];
const CLANG_FOLDERS: [&str; 3] = ["lib/llvm/bin", "llvm/bin", "bin"];
/// `hipcc.bin.exe` is what `hipcc.exe` was called before ROCm 6.4.
const WINDOWS_HIPCCS: [&str; 4] = ["hipcc.exe", "hipcc.bin.exe", "hipcc.bat", "hipcc.cmd"];
const VERSION_FILES: [&str; 3] =
    ["share/hip/version", "bin/.hipVersion", "include/hip/hip_version.h"];

pub(crate) struct Machine<'a> {
    pub(crate) sandbox: &'a Sandbox,
    /// Whether programs and folders have the names that they have on Windows.
    pub(crate) is_windows: bool,
    pub(crate) variables: &'a dyn Fn(&str) -> Option<OsString>,
}

impl Machine<'_> {
    /// cmd.exe's `set` keeps quotes in a value, and AMD's installer ends it with a backslash.
    pub(crate) fn folder_in(&self, variable: &str) -> Option<PathBuf> {
        let value = (self.variables)(variable)?;
        let unquoted = value.to_str().map(|text| text.trim().trim_matches('"').into());
        std::path::absolute::<OsString>(unquoted.unwrap_or(value)).ok().map(|it| tidy(&it))
    }

    pub(crate) fn search_path(&self) -> Vec<PathBuf> {
        let value = (self.variables)("PATH").unwrap_or_default();
        std::env::split_paths(&value).filter_map(|dir| std::path::absolute(dir).ok()).collect()
    }

    pub(crate) fn is_file(&self, path: &Path) -> bool {
        self.sandbox.outside_path(path).is_file()
    }

    pub(crate) fn is_folder(&self, path: &Path) -> bool {
        self.sandbox.outside_path(path).is_dir()
    }

    /// With its links followed.
    pub(crate) fn real(&self, path: &Path) -> PathBuf {
        let outside = self.sandbox.outside_path(path);
        match self.sandbox.root().and_then(|root| outside.strip_prefix(root).ok()) {
            Some(inside) => Path::new("/").join(inside),
            None => rocsmith_os::path::canonicalize(&outside).unwrap_or(outside),
        }
    }

    /// The file that can be started for `path`, which on Windows may lack its extension.
    pub(crate) fn program(&self, path: &Path) -> Option<PathBuf> {
        let name = path.file_name()?.to_string_lossy();
        let names = if self.is_windows { windows_file_names(&name, "") } else { vec![name.into()] };
        names.iter().map(|name| path.with_file_name(name)).find(|file| self.is_file(file))
    }

    pub(crate) fn version_in_files(&self, sdk: &Path) -> Option<Version> {
        VERSION_FILES.iter().find_map(|file| {
            let bytes = std::fs::read(self.sandbox.outside_path(&sdk.join(file))).ok()?;
            parse_hip_version(&String::from_utf8_lossy(&bytes))
        })
    }

    pub(crate) fn is_sdk(&self, folder: &Path) -> bool {
        self.version_in_files(folder).is_some() || !self.hipccs(folder).is_empty()
    }

    /// Whether tools may be told this folder. A distro's clang knows its layout better, and so
    /// does a hipcc without HIP's files around it, which is a wrapper.
    pub(crate) fn has_own_folder(&self, sdk: &Path) -> bool {
        let has_hip =
            self.is_folder(&sdk.join("include/hip")) || self.version_in_files(sdk).is_some();
        sdk != Path::new(DISTRO) && has_hip
    }

    /// The SDK that a program or a folder belongs to. One in a shared `bin` may be a link into it.
    pub(crate) fn owner(&self, path: &Path) -> Option<PathBuf> {
        let around = |path: &Path| {
            // `/bin` is `/usr/bin`, which does not make `/` an SDK.
            let mut folders = path.ancestors().filter(|folder| *folder != Path::new("/"));
            folders.find(|folder| self.is_sdk(folder)).map(tidy)
        };
        match around(path) {
            Some(sdk) if self.has_own_folder(&sdk) => Some(sdk),
            shared => around(&self.real(path)).or(shared),
        }
    }

    pub(crate) fn hipccs(&self, sdk: &Path) -> Vec<PathBuf> {
        let names = if self.is_windows { &WINDOWS_HIPCCS[..] } else { &["hipcc"] };
        let files = names.iter().map(|name| sdk.join("bin").join(name));
        files.filter(|file| self.is_file(file)).collect()
    }

    /// An SDK's drivers, best first.
    pub(crate) fn drivers(&self, sdk: &Path) -> Vec<PathBuf> {
        let places =
            CLANGS.iter().flat_map(|name| CLANG_FOLDERS.map(|dir| sdk.join(dir).join(name)));
        let mut drivers: Vec<PathBuf> =
            places.filter_map(|path| self.program(&tidy(&path))).collect();
        // A distro's `clang++` need not be the one that its HIP was made for.
        if !self.is_windows && (drivers.is_empty() || sdk == Path::new(DISTRO)) {
            drivers = self.clang_of_hipconfig(sdk).map_or(drivers, |clang| vec![clang]);
        }
        drivers.extend(self.hipccs(sdk));
        drivers
    }

    fn clang_of_hipconfig(&self, sdk: &Path) -> Option<PathBuf> {
        let named = Path::new(&self.ask_hipconfig(sdk, "--hipclangpath")?).join("clang++");
        // Debian's HIP 5 names /usr/bin, where `clang++` is missing or of another version.
        let owner = || clang_of_headers(&self.ask_hipconfig(sdk, "--cpp_config")?);
        let better = if named.starts_with("/usr/bin") { owner() } else { None };
        better.into_iter().chain([named]).find(|it| it.is_absolute() && self.is_file(it))
    }

    /// Without the variables, the SDK's own hipconfig speaks of that SDK.
    pub(crate) fn ask_hipconfig(&self, sdk: &Path, question: &str) -> Option<String> {
        let mut process = Process::new(self.program(&sdk.join("bin/hipconfig"))?).arg(question);
        for name in self.misleading(sdk).iter().map(String::as_str).chain(["HIP_PATH", "ROCM_PATH"])
        {
            process = process.env_remove(name);
        }
        Some(self.sandbox.wrap(process.env("HIP_PLATFORM", "amd")).read().ok()?.trim().into())
    }

    /// The variables that would lead clang or hipcc from this SDK into another.
    pub(crate) fn misleading(&self, sdk: &Path) -> Vec<String> {
        let leads_away = |name: &&str| {
            let other = self.folder_in(name).and_then(|folder| self.owner(&folder));
            other.is_some_and(|other| self.real(&other) != self.real(sdk))
        };
        let names = ["HIP_CLANG_PATH", "HIP_DEVICE_LIB_PATH", "DEVICE_LIB_PATH", "HIP_LIB_PATH"]
            .into_iter();
        names.filter(leads_away).map(String::from).collect()
    }

    /// The C driver beside a C++ one, if there is any.
    pub(crate) fn c_driver(&self, driver: &Path) -> Option<PathBuf> {
        let name = driver.file_name().filter(|_| !is_hipcc(driver))?.to_string_lossy();
        self.program(&driver.with_file_name(name.replace("++", "")))
    }
}

/// With the platform's separators, and none at the end.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    path.components().collect()
}

/// The driver whose own headers are among these preprocessor flags.
pub(super) fn clang_of_headers(flags: &str) -> Option<PathBuf> {
    let mut folders = flags.split_whitespace().filter_map(|flag| flag.strip_prefix("-I"));
    let (llvm, _version) = folders.find_map(|folder| folder.split_once("/lib/clang/"))?;
    Some(Path::new(llvm).join("bin/clang++"))
}
