//! Tools that Debian lacks and Python's package index has, each in a virtual environment.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::Result;
use rocsmith_store::{Area, Inputs};
use rocsmith_toolchain::{Access, Process, Sandbox};

use crate::Environment;

/// How the user's pip reaches its index.
const PASSED_ON: [&str; 8] = [
    "PIP_INDEX_URL",
    "PIP_EXTRA_INDEX_URL",
    "PIP_TRUSTED_HOST",
    "PIP_DEFAULT_TIMEOUT",
    "https_proxy",
    "HTTPS_PROXY",
    "no_proxy",
    "NO_PROXY",
];
const CERTIFICATES: [&str; 2] = ["/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/cert.pem"];

pub struct PythonTool {
    pub name: &'static str,
    /// Every package that it needs, each with its version.
    pub requirements: &'static [&'static str],
}

impl PythonTool {
    /// The Debian package that a root needs for such a tool.
    pub const PACKAGE: &str = "python3-venv";

    /// It names its own path, so that is the same when it is made and when it is used.
    fn mount(&self, sandbox: &mut Sandbox, folder: &Path, access: Access) -> PathBuf {
        sandbox.mount(self.name, folder, access)
    }
}

impl Environment<'_> {
    /// Adds `tool` to `sandbox`, and returns the folder of its programs. The host has its own.
    pub fn add_python_tool(
        &self,
        sandbox: &mut Sandbox,
        tool: &PythonTool,
    ) -> Result<Option<PathBuf>> {
        if sandbox.root().is_none() {
            return Ok(None);
        }
        let mut inputs = Inputs::default();
        inputs.add("root", self.key(&[PythonTool::PACKAGE])?).add_each("pip", tool.requirements);
        let name = format!("{}-{}", tool.name, inputs.key());
        let entry =
            self.settings.store.find_or_make(Area::Roots, name, |to| self.install(tool, to))?;
        Ok(Some(tool.mount(sandbox, &entry, Access::ReadOnly).join("bin")))
    }

    fn install(&self, tool: &PythonTool, folder: &Path) -> Result<()> {
        self.allow_network(tool.name)?;
        let mut sandbox = self.sandbox(&[PythonTool::PACKAGE])?;
        let inside = tool.mount(&mut sandbox, folder, Access::Writable);
        let create = sandbox.wrap(Process::new("python3").args(["-m", "venv"]).arg(&inside));

        sandbox.allow_network();
        let mut pip = Process::new(inside.join("bin/pip"))
            .args(["install", "--no-deps", "--only-binary=:all:", "--no-cache-dir", "--no-input"])
            .args(tool.requirements);
        for name in PASSED_ON {
            pip = std::env::var_os(name).into_iter().fold(pip, |pip, value| pip.env(name, value));
        }
        for (variable, file) in host_files() {
            pip = pip.env(variable, sandbox.mount(variable, &file, Access::ReadOnly));
        }
        self.settings.step(&format!("install {}", tool.name), tool.name, |step| {
            step.run(&create)?;
            step.run(&sandbox.wrap(pip))
        })
    }
}

/// The host's certificates and pip settings, each with the variable that names it to pip.
fn host_files() -> impl Iterator<Item = (&'static str, PathBuf)> {
    let named = |variable| std::env::var_os(variable).map(PathBuf::from);
    let certificates = [named("PIP_CERT"), named("SSL_CERT_FILE")].into_iter().flatten();
    let users = std::env::home_dir().map(|home| home.join(".config/pip/pip.conf"));
    let settings = [named("PIP_CONFIG_FILE"), users, Some("/etc/pip.conf".into())];
    let existing = |file: PathBuf| rocsmith_os::path::canonicalize(&file).ok();
    [
        ("PIP_CERT", certificates.chain(CERTIFICATES.map(Into::into)).find_map(existing)),
        ("PIP_CONFIG_FILE", settings.into_iter().flatten().find_map(existing)),
    ]
    .into_iter()
    .filter_map(|(variable, file)| Some((variable, file?)))
}
