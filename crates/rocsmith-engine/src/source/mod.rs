//! From a recipe's `[source]` to a patched copy that a build may write to.

mod archive;
mod cargo_lock;
mod cargo_workspace;
pub(crate) mod carried_crates;
mod commit;
pub(crate) mod git;
mod ignored;
mod licenses;
mod links;
mod original;
mod pointers;
mod snapshot;
mod substitute;
mod sync;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Context, Error, Result, SourceFile};
use rocsmith_environment::host::{self, Need};
use rocsmith_os::IS_WINDOWS;
use rocsmith_recipe::{BuildSystem, Component, Extra, Origin, Source, Stack};
use rocsmith_store::{Area, Inputs, Key, Store, tree};

pub(crate) use cargo_lock::CargoLock;
pub(crate) use git::git;
pub(crate) use ignored::Exclusions;
pub(crate) use licenses::copy_licenses;
use original::Original;
pub(crate) use snapshot::{CODE_EXTENSIONS, holds_results};
pub(crate) use substitute::adapt;
pub(crate) use sync::sync;

use crate::plan::{Purpose, Scope};
use crate::system::vendor;
use crate::{Builder, patch};

/// A component's source and its extra ones before patching, known well enough to identify them.
#[derive(Clone)]
pub struct Sources<'a> {
    pub(crate) component: &'a Component,
    main: Original<'a>,
    extras: Vec<(&'a Extra, Original<'a>)>,
}

/// A download, and the name of the top folder that it unpacks into.
pub type Download = (PathBuf, Option<String>);

impl<'a> Sources<'a> {
    /// Reads local sources. Any other is known by its pin.
    pub fn read(component: &'a Component, stack: &Stack, store: &Store) -> Result<Self> {
        Self::read_for(Purpose::Install, component, &Exclusions::of(stack, store))
    }

    /// Like [`Self::read`], with the crates and files that only its tests use.
    pub fn read_with_tests(component: &'a Component, stack: &Stack, store: &Store) -> Result<Self> {
        Self::read_for(Purpose::Tests, component, &Exclusions::of(stack, store))
    }

    pub(crate) fn read_for(
        purpose: Purpose,
        component: &'a Component,
        excluded: &Exclusions,
    ) -> Result<Self> {
        let extra = |extra: &'a Extra| Ok((extra, Original::read(&extra.origin, excluded)?));
        Ok(Sources {
            component,
            main: Original::read_project(component, purpose, excluded)?,
            extras: component.tree.extras.iter().map(extra).collect::<Result<_>>()?,
        })
    }

    /// Identifies them wherever they lie.
    pub fn key(&self) -> Key {
        let mut inputs = Inputs::default();
        self.add_to(&mut inputs, Scope::Result);
        inputs.key()
    }

    pub(crate) fn add_to(&self, inputs: &mut Inputs, scope: Scope) {
        self.main.add_to(inputs, scope);
        for (name, _, own) in self.extra_inputs(scope) {
            inputs.add(name, own.key());
        }
    }

    /// For each extra source: the one input that stands for it, its place, and its own inputs.
    pub(crate) fn extra_inputs(&self, scope: Scope) -> Vec<(String, &'a Path, Inputs)> {
        let describe = |(index, (extra, original)): (usize, &(&'a Extra, Original<'_>))| {
            let mut own = Inputs::default();
            original.add_to(own.add("placed", format!("{index} {}", extra.is_unpacked)), scope);
            (format!("the source of `{}`", extra.to.display()), extra.to.as_path(), own)
        };
        self.extras.iter().enumerate().map(describe).collect()
    }

    /// Writes the unpatched tree to the new folder `to`. Returns the top folder of each origin.
    pub(crate) fn assemble(&self, builder: &Builder<'_>, to: &Path) -> Result<Vec<Option<String>>> {
        let fetcher = Fetcher::of(builder, self.component);
        let mut top_folders = vec![self.main.write(fetcher, to)?];
        for (index, (extra, original)) in self.extras.iter().enumerate() {
            let place = || -> Result<Option<String>> {
                let parent = tree::join_inside(to, extra.to.parent().unwrap_or(Path::new("")))?;
                let path = to.join(&extra.to);
                if self.is_up_to_the_user(index) && pointers::holds_something(&path) {
                    return Ok(None);
                }
                tree::remove(&path)?;
                fs_err::create_dir_all(parent)?;
                match extra.is_unpacked {
                    true => original.write(fetcher, &path),
                    false => {
                        Ok(fs_err::copy(fetcher.download(&extra.origin)?, path).map(|_| None)?)
                    }
                }
            };
            top_folders.push(place().map_err(|error| error.at(extra.origin.place.clone()))?);
        }
        self.check_links(to)?;
        pointers::warn_of_empty_submodules(builder.reporter, self.component, to);
        Ok(top_folders)
    }

    /// Whether this extra's place lies in a working copy, whose own files then stay.
    fn is_up_to_the_user(&self, index: usize) -> bool {
        let to = &self.extras[index].0.to;
        let is_subproject = self.component.tree.parent.as_ref().is_some_and(|it| it.at == *to);
        let around = self.extras[..index].iter().rev().find(|(it, _)| to.starts_with(&it.to));
        !is_subproject
            && around.map_or(&self.component.source, |(it, _)| &it.origin).is_working_copy
    }

    /// Like [`Self::assemble`], with the patches applied.
    pub(crate) fn prepare(&self, builder: &Builder<'_>, to: &Path) -> Result<()> {
        self.assemble(builder, to)?;
        patch::apply_series(builder, self.component, to)?;
        self.check_links(to)?;
        pointers::refuse(self.component, to)
    }

    fn check_links(&self, root: &Path) -> Result<()> {
        let Component { name, source, .. } = self.component;
        links::refuse_those_to_the_host(root)
            .map_err(|it| it.prefixed(name).at(source.place.clone()))
    }
}

/// Gets sources into the cache, in steps that bear a component's name.
#[derive(Clone, Copy)]
pub struct Fetcher<'a> {
    pub builder: &'a Builder<'a>,
    pub name: &'a str,
    /// Debian's archive is asked for this one first.
    pub version: &'a str,
}

impl<'a> Fetcher<'a> {
    fn of(builder: &'a Builder<'a>, component: &'a Component) -> Self {
        Fetcher { builder, name: &component.name, version: component.version.as_str() }
    }

    /// Writes one origin to the new folder `to`, for rocsmith itself to read: without the links
    /// that lead out of it. Returns the name of an archive's top folder.
    pub fn write(self, origin: &Origin, to: &Path) -> Result<Option<String>> {
        let exclusions = Exclusions::new(vec![self.builder.store.dir().into()]);
        let top_folder = Original::read(origin, &exclusions)?.write(self, to)?;
        links::remove_those_that_lead_out(to).map(|()| top_folder)
    }
}

/// The host programs that getting a source takes.
pub fn source_needs(source: &Source) -> Vec<Need> {
    match source {
        Source::Path(_) => Vec::new(),
        Source::Git { .. } => vec![host::GIT],
        Source::Archive { url, debian, .. } => {
            let asks_debian = debian.is_some() && (url.is_none() || host::reaches_archive());
            let archive = host::ARCHIVE_NEEDS.into_iter().filter(|_| asks_debian);
            // Debian's archive is out of reach on Windows.
            url.iter().map(|_| host::CURL).chain(archive.filter(|_| !IS_WINDOWS)).collect()
        }
    }
}

/// The host programs that getting this component's sources takes.
pub fn host_needs(component: &Component) -> Vec<Need> {
    let cargo = component.build.is_cargo().then_some(host::CARGO);
    component.origins().flat_map(|origin| source_needs(origin)).chain(cargo).collect()
}

/// A source as a source package ships it.
pub struct Unpatched {
    /// With the extra sources in their places.
    pub folder: PathBuf,
    /// For each of the component's origins, the archive that it is the whole of.
    pub downloads: Vec<Option<Download>>,
}

/// The crates of a cargo component.
pub struct Vendored {
    /// Holds them unpacked in `vendor`, the settings for using them in `.cargo/config.toml`, and
    /// the `.crate` files in `archives`.
    pub folder: PathBuf,
    /// `NAME-VERSION` of those that are compiled on Linux.
    pub used: BTreeSet<String>,
}

/// What a component takes from the network.
#[derive(Default)]
pub struct Fetched {
    /// Of its downloads: archives, the packs of commits, and crates.
    pub hashes: Vec<String>,
    /// `NAME-VERSION` of the crates that are no downloads, such as those from git.
    pub other_crates: Vec<String>,
}

impl Builder<'_> {
    pub fn unpatched_source(&self, sources: &Sources<'_>) -> Result<Unpatched> {
        const TOP_FOLDERS: &str = "top-folders.json";
        let name = format!("assembled-{}", sources.key());
        let entry = self.store.find_or_make(Area::Sources, name, |entry| {
            let names = sources.assemble(self, &entry.join("source"))?;
            let json = serde_json::to_vec(&names).context("recording folders")?;
            Ok(fs_err::write(entry.join(TOP_FOLDERS), json)?)
        })?;
        let names: Vec<Option<String>> =
            serde_json::from_slice(&fs_err::read(entry.join(TOP_FOLDERS))?).context("the cache")?;
        let component = sources.component;
        let fetcher = Fetcher::of(self, component);
        let download = |(origin, top_folder): (&Origin, _)| match origin.value {
            Source::Archive { .. } if origin.is_whole() => {
                Ok(Some((fetcher.download(origin)?, top_folder)))
            }
            _ => Ok(None),
        };
        let downloads = component.origins().zip(names).map(download).collect::<Result<_>>()?;
        Ok(Unpatched { folder: entry.join("source"), downloads })
    }

    /// `None` unless it is a cargo component.
    pub fn vendored_crates(&self, sources: &Sources<'_>) -> Result<Option<Vendored>> {
        let BuildSystem::Cargo(recipe) = &sources.component.build.system else { return Ok(None) };
        let scratch = self.store.scratch()?;
        let prepared = scratch.path().join("source");
        sources.prepare(self, &prepared)?;
        let folder = vendor::fetch(self, sources.component, &prepared)?;
        let used = vendor::used_on(sources.component.platform, recipe, &prepared, &folder)?;
        Ok(Some(Vendored { used, folder }))
    }

    /// Brings all that building takes from the network into the cache.
    pub fn fetch(&self, sources: &Sources<'_>) -> Result<Fetched> {
        let component = sources.component;
        let fetcher = Fetcher::of(self, component);
        let mut fetched = Fetched::default();
        for origin in component.origins() {
            match &origin.value {
                Source::Path(_) => {}
                Source::Archive { sha256, .. } => {
                    fetcher.download(origin)?;
                    fetched.hashes.push(sha256.clone());
                }
                Source::Git { .. } => fetched.hashes.extend(fetcher.packs(origin)?),
            }
        }
        if let Some(crates) = self.vendored_crates(sources)? {
            carried_crates::keep(self.store, &crates.folder, &mut fetched)?;
        }
        Ok(fetched)
    }
}

/// Reads one of cargo's files.
pub(crate) fn read_toml<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let file = SourceFile::read(path)?;
    toml::from_str(file.text()).map_err(|error| {
        Error::bad_input(error.message())
            .at(file.place(error.span().unwrap_or_default()))
            .help("check that `cargo build` works in the source")
    })
}
