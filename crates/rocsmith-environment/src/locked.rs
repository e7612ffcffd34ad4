//! Keeps `stack.lock` in step with the stack, and makes the roots that it describes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_recipe::Lock;
use rocsmith_store::{Area, Inputs, Key, write_atomically};

use crate::archive::{Archive, PoolFile};
use crate::resolve::{Resolver, Wanted, prune};
use crate::root::{self, Deb};
use crate::{Settings, host};

/// Raise this when the same packages give a root in which builds could differ.
const ROOT_LAYOUT: u32 = 1;

type Names<'a> = BTreeSet<&'a str>;

pub(crate) struct Locked<'a> {
    settings: Settings<'a>,
    archive: Archive<'a>,
    wanted: Wanted,
    pub(crate) lock: Lock,
}

impl<'a> Locked<'a> {
    /// Reads the lock, and writes it if it is missing or no longer fits the stack.
    pub(crate) fn open(settings: Settings<'a>) -> Result<Self> {
        let Settings { stack, store, .. } = settings;
        let archive = Archive::new(store, &stack.environment);
        let fits = |lock: &Lock| {
            lock.suite == archive.suite() && lock.architecture == host::architecture()
        };
        let read = Lock::read(&stack.lock_path())?;
        let wanted = wanted(&settings, read.as_ref());
        let lock = match read.clone() {
            Some(lock) if fits(&lock) => lock,
            other => {
                let reason =
                    other.map(|lock| format!("it is for {} on {}", lock.suite, lock.architecture));
                settings.allow_lock_change(reason.as_deref().unwrap_or("there is none"))?;
                if let Some(reason) = reason {
                    settings.reporter.warn(&format!("stack.lock is resolved again: {reason}"));
                }
                resolve(&settings, &archive, |resolver| resolver.resolve(archive.suite(), &wanted))?
            }
        };
        let mut locked = Locked { settings, archive, wanted, lock };
        if !settings.locked {
            locked.follow_stack()?;
        }
        if read.as_ref() != Some(&locked.lock) {
            locked.write()?;
        }
        Ok(locked)
    }

    fn write(&self) -> Result<()> {
        let path = self.settings.stack.lock_path();
        write_atomically(&path, self.lock.to_toml()?)?;
        self.settings.reporter.note(&format!(
            "pinned {} packages in {}",
            self.lock.packages.len(),
            path.display()
        ));
        Ok(())
    }

    /// Adds and drops layers, and moves no pin if that can be helped.
    fn follow_stack(&mut self) -> Result<()> {
        prune(&mut self.lock, &self.wanted);
        let Some(new) = self.wanted.keys().find(|name| !self.lock.layers.contains_key(*name))
        else {
            return Ok(());
        };
        let base = self.base_names();
        if self.fetch(&base)?.is_empty() {
            let mut status = String::new();
            for (_, deb) in self.debs(&base) {
                status += &format!("{}\nStatus: install ok installed\n\n", root::control(&deb)?);
            }
            let extend =
                |resolver: &Resolver<'_>| resolver.extend(&self.lock, &status, &self.wanted);
            if let Some(extended) = resolve(&self.settings, &self.archive, extend)? {
                self.lock = extended;
                return Ok(());
            }
        }
        let reason = format!("the archive's `{new}` does not fit the pinned packages");
        self.replace_with(self.resolve_afresh()?, &reason);
        Ok(())
    }

    fn resolve_afresh(&self) -> Result<Lock> {
        resolve(&self.settings, &self.archive, |resolver| {
            resolver.resolve(self.archive.suite(), &self.wanted)
        })
    }

    fn replace_with(&mut self, fresh: Lock, reason: &str) {
        let changes: Vec<String> = (self.lock.packages.iter())
            .filter_map(|(name, old)| {
                let new = fresh.packages.get(name).filter(|new| *new != old)?;
                Some(format!("\n  {name} {} -> {}", old.version, new.version))
            })
            .collect();
        self.settings.reporter.warn(&format!(
            "stack.lock is RESOLVED AGAIN, so this is not the environment that it pinned: {reason}{}\n\
             help: `--locked` fails instead; ROCSMITH_SNAPSHOT_MIRROR names a mirror that keeps old packages",
            changes.concat()
        ));
        self.lock = fresh;
    }

    /// Downloads what the roots with these packages need, so that no pin moves after planning.
    pub(crate) fn secure(&mut self, roots: &[Vec<&str>]) -> Result<()> {
        let lost = self.fetch(&self.needed_for(roots)?)?;
        let Some(first) = lost.first() else { return Ok(()) };
        let pinned = &self.lock.packages[first];
        let others =
            if lost.len() > 1 { format!(" (and {} more)", lost.len() - 1) } else { String::new() };
        let reason =
            format!("`{first}` {}{others} is in neither the cache nor a mirror", pinned.version);
        self.settings.allow_lock_change(&reason)?;
        let fresh = self.resolve_afresh()?;
        // If the archive still lists them all, the network failed, and that must not move pins.
        if lost.iter().any(|name| fresh.packages.get(name) != self.lock.packages.get(name)) {
            self.replace_with(fresh, &reason);
            self.write()?;
        }
        self.require(&self.needed_for(roots)?)
    }

    fn needed_for(&self, roots: &[Vec<&str>]) -> Result<Names<'_>> {
        let is_made = |packages: &[&str]| {
            Ok::<_, Error>(self.settings.store.find(Area::Roots, self.key(packages)?).is_some())
        };
        let mut needed = Names::new();
        for packages in roots {
            if !is_made(packages)? {
                needed.extend(self.layer_names(packages)?);
                if !is_made(&[])? {
                    needed.extend(self.base_names());
                }
            }
        }
        Ok(needed)
    }

    /// Returns the packages that could not be had.
    fn fetch(&self, names: &Names<'_>) -> Result<Vec<String>> {
        let mut files = Vec::new();
        for package in names.iter().map(|name| &self.lock.packages[*name]) {
            if self.settings.store.find_download(&package.sha256)?.is_none() {
                files.push(PoolFile { path: &package.file, sha256: &package.sha256 });
            }
        }
        if files.is_empty() {
            return Ok(Vec::new());
        }
        let label = format!("download {} packages", files.len());
        let lost = self.settings.step(&label, "download", |step| {
            self.archive.fetch(step, &files, Some(&self.lock.date))
        })?;
        let is_lost =
            |name: &&&str| lost.iter().any(|file| file.sha256 == self.lock.packages[**name].sha256);
        Ok(names.iter().filter(is_lost).map(|name| name.to_string()).collect())
    }

    fn require(&self, names: &Names<'_>) -> Result<()> {
        match &self.fetch(names)?[..] {
            [] => Ok(()),
            lost => {
                Err(Error::failed(format!("cannot download {}", lost.join(", "))).help(format!(
                    "the mirror's answers are in {}",
                    self.settings.log_path("download").display()
                )))
            }
        }
    }

    fn base_names(&self) -> Names<'_> {
        &names(&self.lock.bootstrap) | &names(&self.lock.base)
    }

    fn layer_names(&self, packages: &[&str]) -> Result<Names<'_>> {
        let mut names = Names::new();
        for package in packages {
            let layer = self.lock.layers.get(*package);
            let layer = layer
                .ok_or_else(|| Settings::lock_is_fixed(&format!("it does not pin `{package}`")))?;
            names.extend(layer.iter().map(String::as_str));
        }
        Ok(names)
    }

    fn debs<'n>(&self, names: &Names<'n>) -> Vec<Deb<'n>> {
        let path = |name: &str| {
            self.settings.store.path(Area::Downloads, &self.lock.packages[name].sha256)
        };
        names.iter().map(|name| (*name, path(name))).collect()
    }

    /// Identifies the root that has `packages` on top of the base.
    pub(crate) fn key(&self, packages: &[&str]) -> Result<Key> {
        let mut inputs = Inputs::default();
        inputs.add("root layout", ROOT_LAYOUT);
        for name in self.base_names().union(&self.layer_names(packages)?) {
            inputs.add(*name, &self.lock.packages[*name].sha256);
        }
        Ok(inputs.key())
    }

    /// That root's folder, made if need be.
    pub(crate) fn root(&self, packages: &[&str]) -> Result<PathBuf> {
        let store = self.settings.store;
        let layer = self.layer_names(packages)?;
        let entry = store.find_or_make(Area::Roots, self.key(packages)?, |entry| {
            let root = entry.join("root");
            if layer.is_empty() {
                return self.make_base(&root);
            }
            let base = self.root(&[])?;
            self.require(&layer)?;
            self.settings.step(&format!("add {}", packages.join(", ")), "add", |step| {
                root::clone_root(&base, &root)?;
                root::install(step, store, &self.debs(&layer), &root)
            })
        })?;
        Ok(entry.join("root"))
    }

    fn make_base(&self, root: &Path) -> Result<()> {
        let store = self.settings.store;
        host::check_subordinate_ids()?;
        self.require(&self.base_names())?;
        fs_err::create_dir(root)?;
        self.settings.step(
            &format!("bootstrap Debian {}", self.lock.suite),
            "bootstrap",
            |step| {
                let debs = self.debs(&names(&self.lock.bootstrap));
                root::bootstrap(step, store, &self.lock.suite, &debs, root)
            },
        )?;
        self.settings.step("install the HIP toolchain", "toolchain", |step| {
            root::install(step, store, &self.debs(&names(&self.lock.base)), root)
        })
    }
}

fn names(set: &BTreeSet<String>) -> Names<'_> {
    set.iter().map(String::as_str).collect()
}

fn resolve<T>(
    settings: &Settings<'_>,
    archive: &Archive<'_>,
    question: impl FnOnce(&Resolver<'_>) -> Result<T>,
) -> Result<T> {
    settings.step("resolve packages", "resolve", |step| {
        let (apt, _guard) = archive.index(step, "deb")?;
        question(&Resolver { apt: &apt, step })
    })
}

/// The lock covers the whole stack, so that it does not depend on what a run selects.
fn wanted(settings: &Settings<'_>, lock: Option<&Lock>) -> Wanted {
    let is_wanted = |tool: &&&str| {
        settings.needed_now.contains(tool) || lock.is_some_and(|it| it.layers.contains_key(**tool))
    };
    let tools = settings.tools.iter().chain(settings.occasional_tools.iter().filter(is_wanted));
    let mut wanted: Wanted = tools.map(|tool| (tool.to_string(), None)).collect();
    for build in settings.stack.components().map(|component| &component.build) {
        wanted.extend(build.system.packages().iter().map(|name| (name.to_string(), None)));
        wanted.extend(
            build.packages.iter().map(|name| (name.value.clone(), Some(name.place.clone()))),
        );
    }
    wanted
}
