//! A command as plain data, so that what is printed is what runs.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};

/// No shell ever sees the arguments. Displays as a line that can be pasted into one.
#[derive(Debug, Clone)]
#[must_use]
pub struct Process {
    pub(crate) program: OsString,
    pub(crate) args: Vec<OsString>,
    pub(crate) env: BTreeMap<OsString, OsString>,
    pub(crate) unset: Vec<OsString>,
    pub(crate) dir: Option<PathBuf>,
    /// The program that messages name, which for a sandboxed command is the inner one.
    pub(crate) name: String,
}

impl Process {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        let program = program.as_ref();
        Process {
            program: program.into(),
            args: Vec::new(),
            env: BTreeMap::new(),
            unset: Vec::new(),
            dir: None,
            name: Path::new(program).file_name().unwrap_or(program).to_string_lossy().into(),
        }
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.args.push(arg.as_ref().into());
        self
    }

    pub fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        args.into_iter().fold(self, Process::arg)
    }

    /// Adds one argument such as `--output=PATH`.
    pub fn joined_arg(self, prefix: &str, value: impl AsRef<OsStr>) -> Self {
        let mut arg = OsString::from(prefix);
        arg.push(value);
        self.arg(arg)
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.env.insert(name.as_ref().into(), value.as_ref().into());
        self
    }

    /// Like [`Self::env`], unless the variable is already set for this command.
    pub fn env_default(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.env.entry(name.as_ref().into()).or_insert_with(|| value.as_ref().into());
        self
    }

    pub fn env_remove(mut self, name: impl AsRef<OsStr>) -> Self {
        self.env.remove(name.as_ref());
        self.unset.push(name.as_ref().into());
        self
    }

    /// Keeps a variable from being inherited. A value that was set for this command stays.
    pub fn env_uninherited(mut self, name: impl AsRef<OsStr>) -> Self {
        self.unset.push(name.as_ref().into());
        self
    }

    pub fn dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.dir = Some(dir.as_ref().into());
        self
    }

    /// Runs a quick query, and returns its standard output.
    pub fn read(&self) -> Result<String> {
        let expression = self.expression().stdin_null().stdout_capture().stderr_capture();
        let output = expression.run().map_err(|cause| self.start_error(&cause))?;
        if !output.status.success() {
            let message = format!("`{}` failed ({})", self.name, output.status);
            return Err(Error::failed(message).detail(String::from_utf8_lossy(&output.stderr)));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into())
    }

    /// Runs on this program's own terminal, and returns the exit code as a shell would.
    pub fn interact(&self) -> Result<u8> {
        let status = self.expression().run().map_err(|cause| self.start_error(&cause))?.status;
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Ok(128 + signal as u8);
        }
        Ok(status.code().and_then(|code| code.try_into().ok()).unwrap_or(1))
    }

    pub(crate) fn expression(&self) -> duct::Expression {
        let mut expression = duct::cmd(&self.program, &self.args).unchecked();
        for name in self.unset.iter().filter(|name| !self.env.contains_key(*name)) {
            expression = expression.env_remove(name);
        }
        for (name, value) in &self.env {
            expression = expression.env(name, value);
        }
        match &self.dir {
            Some(dir) => expression.dir(dir),
            None => expression,
        }
    }

    pub(crate) fn start_error(&self, cause: &std::io::Error) -> Error {
        let error = Error::failed(format!("cannot start `{}`: {cause}", self.program.display()));
        match cause.kind() {
            std::io::ErrorKind::NotFound => error.help("install it, or put it on PATH"),
            _ => error,
        }
    }
}

impl fmt::Display for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn quote(word: impl AsRef<OsStr>) -> String {
            let word = word.as_ref().to_string_lossy();
            // `=` needs no quotes in an argument, and flags read better without them.
            let plain = |c: char| c.is_ascii_alphanumeric() || "-_./=:,+@".contains(c);
            if !word.is_empty() && word.chars().all(plain) {
                return word.into();
            }
            shlex::try_quote(&word).unwrap_or_default().into()
        }
        let mut words = Vec::new();
        if !self.unset.is_empty() {
            words.push("env".into());
            words.extend(self.unset.iter().map(|name| format!("-u {}", quote(name))));
        }
        words.extend(
            self.env.iter().map(|(name, value)| format!("{}={}", name.display(), quote(value))),
        );
        words.extend(std::iter::once(&self.program).chain(&self.args).map(quote));
        match &self.dir {
            Some(dir) => write!(f, "(cd {} && {})", quote(dir), words.join(" ")),
            None => f.write_str(&words.join(" ")),
        }
    }
}

/// Where `PATH` leads for a program's name.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|dir| dir.join(&file))
        .find(|path| path.is_file())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_printed_form_does_the_same_in_a_shell() {
        let dir = tempfile::Builder::new().prefix("it's a dir").tempdir().unwrap();
        let process = Process::new("sh")
            .args(["-c", r#"printf '<%s>' "$PWD" "$NOTE" "${HOME-unset}" "$@""#, "sh"])
            .args(["-DGPU_TARGETS=gfx90a;gfx1100", "$(id) `id`", "", "a\nb", "it's \"é\""])
            .env("NOTE", "two words")
            .env_remove("HOME")
            .dir(dir.path());
        let direct = process.read().unwrap();
        assert!(direct.contains("<two words><unset><-DGPU_TARGETS=gfx90a;gfx1100><$(id) `id`><>"));
        assert_eq!(Process::new("sh").arg("-c").arg(process.to_string()).read().unwrap(), direct);
    }
}
