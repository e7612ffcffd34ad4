//! Finds the clang that compiles HIP, and asks it what it can do.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_target::TargetList;
use serde::{Deserialize, Serialize};

use crate::{Process, Sandbox};

/// Drivers below a ROCm folder, best first.
const DRIVERS: [&str; 5] = [
    "lib/llvm/bin/amdclang++",
    "lib/llvm/bin/clang++",
    "llvm/bin/clang++",
    "bin/amdclang++",
    "bin/clang++",
];

/// Paths are as commands in the sandbox see them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Compiler {
    /// The C++ driver. It is called directly: CMake's HIP language refuses hipcc.
    pub clang: PathBuf,
    /// The folder that holds HIP's `include`: `/usr` or `/opt/rocm`, say.
    pub rocm: PathBuf,
    /// Why this one was chosen.
    pub reason: String,
    /// The first line of `--version`.
    pub banner: String,
    pub hip_version: String,
    /// The processors that it generates code for.
    pub processors: Vec<String>,
}

impl Compiler {
    /// Takes `chosen` if given; else looks in `HIP_PATH`, `ROCM_PATH`, where the `hipconfig`
    /// on `PATH` points, and `/opt/rocm`, in that order.
    pub fn find(sandbox: &Sandbox, chosen: Option<&Path>) -> Result<Compiler> {
        let installation = Installation::find(sandbox);
        let (clang, rocm, reason) = match (chosen, installation) {
            (Some(clang), found) => {
                let own = clang.ancestors().find(|dir| version_file(sandbox, dir).is_some());
                let rocm = own.map(Path::to_path_buf).or(found.map(|found| found.rocm));
                (clang.into(), rocm.unwrap_or_else(|| "/usr".into()), "it was named".into())
            }
            (None, Some(found)) => (found.clang, found.rocm, found.reason),
            (None, None) => {
                return Err(Error::failed("no HIP compiler was found")
                    .detail("looked in HIP_PATH, ROCM_PATH, `hipconfig` on PATH, and /opt/rocm")
                    .help("install hipcc and the HIP headers, or set ROCM_PATH"));
            }
        };
        let ask = |args: &[&str]| sandbox.wrap(Process::new(&clang).args(args));
        let banner = ask(&["--version"]).read()?.lines().next().unwrap_or_default().into();
        // The list goes to standard error.
        let list = ask(&["--target=amdgcn-amd-amdhsa", "-nogpulib", "--print-supported-cpus"]);
        let list = list.expression().stdin_null().stderr_to_stdout().read()?;
        let processors = list.split_whitespace().filter(|word| word.starts_with("gfx"));
        let hip_version = version_file(sandbox, &rocm)
            .and_then(|text| parse_hip_version(&text))
            .or_else(|| parse_hip_version(&hipconfig(sandbox, "--version")?))
            .map_or_else(|| "unknown".into(), |version| version.to_string());
        let processors = processors.map(String::from).collect();
        Ok(Compiler { clang, rocm, reason, banner, hip_version, processors })
    }

    /// The C driver beside the C++ one.
    pub fn c_driver(&self) -> PathBuf {
        let name = self.clang.file_name().unwrap_or_default().to_string_lossy();
        self.clang.with_file_name(name.replace("++", ""))
    }

    /// One flag per GPU: given `--offload-arch=a,b`, some clangs silently build only `a`.
    pub fn offload_flags(gpus: &TargetList) -> Vec<String> {
        gpus.iter().map(|gpu| format!("--offload-arch={gpu}")).collect()
    }

    /// Refuses targets that this compiler is too old or too new for.
    pub fn check_supports(&self, gpus: &TargetList) -> Result<()> {
        let known = |name: &str| self.processors.iter().any(|known| known == name);
        let unknown: TargetList = gpus
            .iter()
            .filter(|gpu| !gpu.processor().is_spirv() && !known(gpu.processor().name))
            .collect();
        if unknown.is_empty() {
            return Ok(());
        }
        Err(Error::bad_input(format!("the compiler has no code generator for {unknown}"))
            .detail(&self.banner)
            .help("leave that out of the GPU list, or build with another ROCm release"))
    }
}

struct Installation {
    clang: PathBuf,
    rocm: PathBuf,
    reason: String,
}

impl Installation {
    fn find(sandbox: &Sandbox) -> Option<Installation> {
        let below = |rocm: PathBuf, reason: String| {
            let mut drivers = DRIVERS.iter().map(|driver| rocm.join(driver));
            let clang = drivers.find(|driver| exists(sandbox, driver))?;
            version_file(sandbox, &rocm).map(|_| Installation { clang, rocm, reason })
        };
        let from_variable =
            |name| below(sandbox.inherited(name)?.into(), format!("{name} names it"));
        let from_hipconfig = || {
            let named = Path::new(&hipconfig(sandbox, "--hipclangpath")?).join("clang++");
            // Debian's HIP 5 names /usr/bin, where `clang++` is missing or of another version.
            let owner = || clang_of_headers(&hipconfig(sandbox, "--cpp_config")?);
            let better = if named.starts_with("/usr/bin") { owner() } else { None };
            let clang = better.into_iter().chain([named]).find(|it| exists(sandbox, it))?;
            let rocm = hipconfig(sandbox, "--path")?.into();
            Some(Installation { clang, rocm, reason: "`hipconfig` on PATH names it".into() })
        };
        from_variable("HIP_PATH")
            .or_else(|| from_variable("ROCM_PATH"))
            .or_else(from_hipconfig)
            .or_else(|| below("/opt/rocm".into(), "it is in the usual folder".into()))
    }
}

fn hipconfig(sandbox: &Sandbox, question: &str) -> Option<String> {
    let process = Process::new("hipconfig").arg(question).env("HIP_PLATFORM", "amd");
    Some(sandbox.wrap(process).read().ok()?.trim().into())
}

/// The driver whose own headers are among these preprocessor flags.
fn clang_of_headers(flags: &str) -> Option<PathBuf> {
    let mut folders = flags.split_whitespace().filter_map(|flag| flag.strip_prefix("-I"));
    let (llvm, _version) = folders.find_map(|folder| folder.split_once("/lib/clang/"))?;
    Some(Path::new(llvm).join("bin/clang++"))
}

fn exists(sandbox: &Sandbox, path: &Path) -> bool {
    sandbox.outside_path(path).exists()
}

fn version_file(sandbox: &Sandbox, rocm: &Path) -> Option<String> {
    ["share/hip/version", "bin/.hipVersion"]
        .iter()
        .find_map(|file| std::fs::read_to_string(sandbox.outside_path(&rocm.join(file))).ok())
}

/// Reads HIP's version file, or what `hipconfig --version` or `hipcc --version` print.
pub fn parse_hip_version(text: &str) -> Option<semver::Version> {
    let setting = |part: &str| {
        let key = format!("HIP_VERSION_{part}=");
        text.lines().find_map(|line| line.trim().strip_prefix(&key)?.parse().ok())
    };
    if let (Some(major), Some(minor)) = (setting("MAJOR"), setting("MINOR")) {
        return Some(semver::Version::new(major, minor, setting("PATCH")?));
    }
    // Only a whole line counts, so the number in a clang banner is never taken.
    text.lines().find_map(|line| {
        let number = line.trim().trim_start_matches("HIP version:").trim_start();
        number.split('-').next()?.parse().ok()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clangs_headers_lead_to_its_driver() {
        let flags = "-D__HIP_PLATFORM_AMD__= -I/usr/include -I/usr/lib/llvm-17/lib/clang/17";
        assert_eq!(clang_of_headers(flags), Some("/usr/lib/llvm-17/bin/clang++".into()));
        assert_eq!(clang_of_headers("-I/usr/include"), None);
    }

    #[test]
    fn every_form_of_the_hip_version_is_read() {
        for text in [
            "7.2.53211-9999",
            "HIP version: 7.2.53211-9999\r\nDebian clang version 21.1.8 (14)\r\n",
            "clang version 21.1.8\nHIP version: 7.2.53211-0abc\n",
            "# note\nHIP_VERSION_MAJOR=7\nHIP_VERSION_MINOR=2\nHIP_VERSION_PATCH=53211\n",
        ] {
            assert_eq!(parse_hip_version(text), Some(semver::Version::new(7, 2, 53211)), "{text}");
        }
        assert_eq!(parse_hip_version("Debian clang version 21.1.8 (14)"), None);
    }
}
