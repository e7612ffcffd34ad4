//! The place where one component is built: its folders, its sandbox and its variables.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Context, Result};
use rocsmith_recipe::{BuildSystem, Placeholder};
use rocsmith_store::tree;
use rocsmith_toolchain::{Access, Compiler, Process, Sandbox, Step};

use crate::{Builder, Task};

/// A folder, as rocsmith and as the build see it.
#[derive(Clone)]
pub(crate) struct Folder {
    pub(crate) outside: PathBuf,
    pub(crate) inside: PathBuf,
}

impl Folder {
    fn join(&self, name: &str) -> Folder {
        Folder { outside: self.outside.join(name), inside: self.inside.join(name) }
    }
}

pub(crate) struct Site<'a> {
    builder: &'a Builder<'a>,
    pub(crate) task: &'a Task<'a>,
    pub(crate) compiler: Compiler,
    pub(crate) source: Folder,
    /// The build system's own folder.
    pub(crate) objects: Folder,
    /// Empty at first, for the recipe's commands.
    pub(crate) scratch: Folder,
    /// Holds one installed tree per layout.
    pub(crate) installed: Folder,
    sandbox: Sandbox,
    variables: BTreeMap<&'static str, OsString>,
}

impl<'a> Site<'a> {
    pub(crate) fn new(
        builder: &'a Builder<'a>,
        task: &'a Task<'a>,
        work: &Path,
        epoch: u64,
    ) -> Result<Self> {
        let mut sandbox = builder.environment.sandbox(&task.packages)?;
        let mut folder = |name, outside: PathBuf| -> Result<Folder> {
            fs_err::create_dir_all(&outside)?;
            Ok(Folder { inside: sandbox.mount(name, &outside, Access::Writable), outside })
        };
        for used in ["scratch", "installed"] {
            tree::remove(&work.join(used))?;
        }
        let source = folder("source", work.join("source"))?;
        let compiler = builder.environment.compiler()?;
        let variables = BTreeMap::from([
            ("HIP_PLATFORM", "amd".into()),
            ("SOURCE_DATE_EPOCH", epoch.to_string().into()),
            // Or `git describe` answers for whatever checkout the cache happens to be in.
            ("GIT_CEILING_DIRECTORIES", source.inside.parent().unwrap_or(work).into()),
        ]);
        Ok(Site {
            objects: folder("objects", work.join("objects"))?,
            scratch: folder("scratch", work.join("scratch"))?,
            installed: folder("installed", work.join("installed"))?,
            builder,
            task,
            compiler,
            source,
            sandbox,
            variables,
        })
    }

    pub(crate) fn jobs(&self) -> String {
        self.builder.jobs.to_string()
    }

    pub(crate) fn is_on_host(&self) -> bool {
        self.sandbox.root().is_none()
    }

    pub(crate) fn mount_read_only(&mut self, name: &str, outside: &Path) -> PathBuf {
        self.sandbox.mount(name, outside, Access::ReadOnly)
    }

    /// Puts `folders` in front of a search path.
    pub(crate) fn search_first(
        &mut self,
        variable: &'static str,
        folders: &[PathBuf],
    ) -> Result<()> {
        let inherited = self.sandbox.inherited(variable).filter(|value| !value.is_empty());
        let rest = inherited.iter().flat_map(std::env::split_paths);
        let value = std::env::join_paths(folders.iter().cloned().chain(rest)).context(variable)?;
        self.variables.insert(variable, value);
        Ok(())
    }

    /// The host command that runs `process` here, in the source's root.
    pub(crate) fn command(&self, process: Process) -> Process {
        let process =
            self.variables.iter().fold(process, |process, (name, value)| process.env(name, value));
        self.sandbox.wrap(process.dir(&self.source.inside))
    }

    pub(crate) fn step<T>(
        &self,
        name: &str,
        work: impl FnOnce(&Step<'_>) -> Result<T>,
    ) -> Result<T> {
        self.builder.step(&self.task.component.name, name, work)
    }

    /// The folder that a placeholder stands for, if it is one of the build's.
    pub(crate) fn folder(&self, placeholder: Placeholder) -> Option<Folder> {
        match (placeholder, &self.task.component.build.system) {
            (Placeholder::Source, _) => Some(self.source.clone()),
            (Placeholder::Build, _) => Some(self.scratch.clone()),
            (Placeholder::Artifacts, BuildSystem::Cargo(_)) => Some(self.objects.join("release")),
            (Placeholder::Artifacts, BuildSystem::Cmake(_)) => Some(self.objects.clone()),
            _ => None,
        }
    }

    /// Runs the recipe's own commands.
    pub(crate) fn run_commands(&self) -> Result<()> {
        let component = self.task.component;
        let value = |placeholder| match (self.folder(placeholder), placeholder) {
            (Some(folder), _) => folder.inside.display().to_string(),
            (_, Placeholder::Gpus) => self.task.gpus.join(","),
            (_, Placeholder::HipCompiler) => self.compiler.clang.display().to_string(),
            _ => component.version.to_string(),
        };
        for (index, command) in component.build.commands.iter().enumerate() {
            let mut words = command.iter().map(|word| word.expand(value));
            let process = Process::new(words.next().unwrap_or_default()).args(words);
            self.step(&format!("command {}", index + 1), |step| step.run(&self.command(process)))?;
        }
        Ok(())
    }
}
