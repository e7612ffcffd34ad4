//! One run of the command: its options, with their defaults worked out.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_environment::host::{self, Need};
use rocsmith_environment::{Environment, Kind, Settings};
use rocsmith_recipe::Stack;
use rocsmith_store::{Area, Store};

use crate::cli::Env;
use crate::{Console, Options};

/// Installs Debian packages on the host.
pub type Installer = fn(&Console, &[&str]) -> Result<()>;

pub struct Invocation<'a> {
    pub options: &'a Options,
    pub console: &'a Console,
    pub(crate) installer: Option<Installer>,
}

impl Invocation<'_> {
    /// Installs the host programs that are missing, or else says how to.
    pub fn require(&self, needs: &[Need]) -> Result<()> {
        let mut missing = host::missing_packages(needs);
        let may_install = !missing.is_empty() && !self.options.no_install && host::is_debian_like();
        if let Some(install) = self.installer.filter(|_| may_install) {
            install(self.console, &missing)?;
            missing = host::missing_packages(needs);
        }
        if missing.is_empty() {
            return Ok(());
        }
        Err(Error::failed(format!("this machine lacks {}", missing.join(", ")))
            .help(host::how_to_install(&missing)))
    }

    pub(crate) fn stack(&self) -> Result<Stack> {
        match &self.options.stack {
            Some(dir) => Stack::load(dir),
            None => Stack::load(&Stack::find(&std::env::current_dir()?)?),
        }
    }

    pub(crate) fn store(&self) -> Result<Store> {
        Store::open(&self.options.cache_dir.clone().map_or_else(Store::default_dir, Ok)?)
    }

    pub(crate) fn out_dir(&self) -> Result<PathBuf> {
        if let Some(dir) = &self.options.out {
            return Ok(dir.clone());
        }
        let here = std::env::current_dir()?;
        let manifest = |dir: &Path| std::fs::read_to_string(dir.join("Cargo.toml")).ok();
        let workspace = here
            .ancestors()
            .find(|dir| {
                manifest(dir)
                    .is_some_and(|text| text.lines().any(|line| line.starts_with("[workspace")))
            })
            .or_else(|| here.ancestors().find(|dir| manifest(dir).is_some()));
        // Beside a stack that was found above, not in whichever of its folders the user stands.
        let found = Stack::find(&here)
            .ok()
            .filter(|dir| self.options.stack.is_none() && here.starts_with(dir));
        Ok(workspace.map_or_else(
            || found.unwrap_or(here.clone()).join("dist"),
            |dir| dir.join("target/dist"),
        ))
    }

    pub(crate) fn jobs(&self) -> usize {
        self.options
            .jobs
            .or_else(|| std::thread::available_parallelism().ok())
            .map_or(1, usize::from)
    }

    pub(crate) fn environment_needs(&self) -> Vec<Need> {
        match self.options.env {
            Env::Locked => host::locked_needs(),
            Env::Host => Vec::new(),
        }
    }

    pub(crate) fn environment<'e>(
        &'e self,
        stack: &'e Stack,
        store: &'e Store,
        logs: &'e Path,
    ) -> Result<Environment<'e>> {
        self.environment_with(stack, store, logs, &[])
    }

    /// `tools` are pinned too, if they are not yet.
    pub(crate) fn environment_with<'e>(
        &'e self,
        stack: &'e Stack,
        store: &'e Store,
        logs: &'e Path,
        tools: &'e [&'e str],
    ) -> Result<Environment<'e>> {
        self.require(&self.environment_needs())?;
        Environment::open(Settings {
            kind: if self.options.env == Env::Host { Kind::Host } else { Kind::Locked },
            locked: self.options.locked,
            stack,
            tools: rocsmith_package::TOOLS,
            occasional_tools: crate::tools::occasional(),
            needed_now: tools,
            store,
            logs,
            reporter: self.console,
        })
    }
}

/// Where verbs that have no results keep their logs.
pub(crate) fn spare_logs(store: &Store) -> PathBuf {
    store.path(Area::Work, "logs")
}

/// For what records when it was done, unlike a package.
pub(crate) fn now() -> Result<u64> {
    let clock = || std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    Ok(source_date_epoch()?.unwrap_or_else(clock))
}

pub(crate) fn source_date_epoch() -> Result<Option<u64>> {
    let Some(text) = std::env::var("SOURCE_DATE_EPOCH").ok().filter(|text| !text.is_empty()) else {
        return Ok(None);
    };
    text.trim().parse().map(Some).map_err(|_| {
        Error::bad_input(format!("SOURCE_DATE_EPOCH is `{text}`, which is not a number of seconds"))
            .help("set it to what `git log -1 --format=%ct` prints, or unset it")
    })
}
