//! One run of packaging: find what the cache lacks, check it, write it, and publish everything.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Context, Error, Reporter, Result};
use rocsmith_recipe::{Layout, Stack};
use rocsmith_store::{Area, Inputs, Key, Store};
use rocsmith_toolchain::Step;

use crate::bench::Bench;
use crate::entry::{self, Record, RecordedFile};
use crate::job::{Job, Output};
use crate::model::{Model, Requirement};
use crate::publish::{self, Offer};
use crate::{Artifact, Built, BuiltOn, Format, Manifest, Workshop};
use crate::{deb, ebuild, parallel, rpm, tarball};

pub struct Dist<'a> {
    pub stack: &'a Stack,
    /// In build order, dependencies included.
    pub built: &'a [Built<'a>],
    pub formats: &'a [Format],
    pub out: &'a Path,
    pub built_on: BuiltOn,
    pub source_date_epoch: u64,
    pub jobs: usize,
    pub store: &'a Store,
    pub workshop: &'a dyn Workshop,
    pub reporter: &'a dyn Reporter,
}

/// One component in one format.
struct Task<'a> {
    built: &'a Built<'a>,
    /// The components that it depends on, directly or not.
    foundations: Vec<&'a Built<'a>>,
    format: Format,
    key: Key,
}

type Models<'a> = BTreeMap<(&'a str, Layout), Model<'a>>;

impl<'a> Dist<'a> {
    /// Returns the whole manifest, with what earlier runs left. If any component fails, the
    /// packages and the manifest in `out` stay as they were.
    pub fn write(&self) -> Result<Manifest> {
        let tasks = self.plan()?;
        let is_missing = |task: &&Task| self.store.find(Area::Packages, &task.key).is_none();
        let missing: Vec<&Task> = tasks.iter().filter(is_missing).collect();
        let models = self.check(&missing)?;
        parallel::try_map(self.jobs, &missing, |task| self.make(task, &models))?;

        let mut offers = Vec::new();
        let mut warnings = BTreeSet::new();
        for task in &tasks {
            let folder = self.store.path(Area::Packages, &task.key);
            let record = Record::read(&folder)?;
            let name = &task.built.component.name;
            warnings.extend(record.warnings.iter().map(|warning| format!("{name}: {warning}")));
            offers.extend(self.offers(&folder, record, task.format, Some(task.built)));
        }
        if self.formats.contains(&Format::Ebuild) {
            let folder = self.overlay()?;
            offers.extend(self.offers(&folder, Record::read(&folder)?, Format::Ebuild, None));
        }
        warnings.iter().for_each(|warning| self.reporter.warn(warning));
        let earlier = Manifest::read(self.out)?;
        let manifest = publish::publish(self.out, &self.stack.name, &self.built_on, offers)?;
        if let Some(earlier) = earlier {
            self.warn_of_stranded(&earlier, &manifest);
        }
        Ok(manifest)
    }

    /// Names the components whose packages stay while those of a dependency were replaced.
    fn warn_of_stranded(&self, earlier: &Manifest, now: &Manifest) {
        let built = |name: &str| self.built.iter().find(|built| built.component.name == name);
        let was_replaced = |name: &str| {
            let mut old = earlier.artifacts.iter().filter(|old| old.component == name);
            built(name).is_some_and(|new| old.any(|old| old.build != new.key.to_string()))
        };
        let present = BTreeSet::from_iter(now.artifacts.iter().map(|artifact| &artifact.component));
        for name in present.into_iter().filter(|name| built(name).is_none()) {
            // One that has left the stack has no dependencies to look at.
            let needed = self.stack.select(std::slice::from_ref(name)).unwrap_or_default();
            if let Some(replaced) = needed.iter().find(|needed| was_replaced(&needed.name)) {
                self.reporter.warn(&format!(
                    "{name}: its packages were built against a build of `{}` that is now \
                     replaced; run `dist {name}` to renew them",
                    replaced.name
                ));
            }
        }
    }

    fn plan(&self) -> Result<Vec<Task<'a>>> {
        let mut tasks = Vec::new();
        for (position, built) in self.built.iter().enumerate() {
            let foundations = foundations(built, &self.built[..position])?;
            for &format in BTreeSet::from_iter(self.formats) {
                let key = entry::key(self, built, &foundations, format)?;
                tasks.push(Task { built, foundations: foundations.clone(), format, key });
            }
        }
        Ok(tasks)
    }

    /// Reads every tree that `tasks` need, and so checks its GPU code, before any is packaged.
    fn check(&self, tasks: &[&Task<'a>]) -> Result<Models<'a>> {
        let mut trees = BTreeMap::new();
        for task in tasks {
            for &built in task.foundations.iter().chain([&task.built]) {
                trees.insert((built.component.name.as_str(), task.format.layout()), built);
            }
        }
        let models = parallel::try_map(self.jobs, &Vec::from_iter(trees), |&(tree, built)| {
            let (name, layout) = tree;
            Ok((tree, Model::read(built, layout).context(format!("cannot package `{name}`"))?))
        });
        let models = Models::from_iter(models?);
        for task in tasks {
            let model =
                |built: &Built<'a>| &models[&(built.component.name.as_str(), task.format.layout())];
            for foundation in &task.foundations {
                model(task.built).check_fits_on(model(foundation))?;
            }
        }
        Ok(models)
    }

    fn make(&self, task: &Task<'a>, models: &Models<'a>) -> Result<PathBuf> {
        let Task { built, format, .. } = *task;
        let component = built.component;
        let model = |name: &'a str| &models[&(name, format.layout())];
        let depends = component.depends.iter();
        let job = Job {
            built,
            model: model(&component.name),
            requirements: depends
                .map(|on| Requirement::new(model(&on.name), &on.requirement))
                .collect(),
            foundations: task
                .foundations
                .iter()
                .map(|built| model(&built.component.name))
                .collect(),
            maintainer: &self.stack.maintainer,
            built_on: &self.built_on,
            epoch: self.source_date_epoch,
        };
        self.store.find_or_make(Area::Packages, &task.key, |folder| {
            let out = entry::files(folder);
            fs_err::create_dir(&out)?;
            let outputs = match format {
                Format::Deb => self.on_bench(task, |bench| deb::write(&job, bench, &out)),
                Format::Rpm => self.on_bench(task, |bench| rpm::write(&job, bench, &out)),
                Format::Tar => self.on_bench(task, |bench| tarball::write(&job, bench, &out)),
                Format::Ebuild => {
                    let pristine = self.workshop.pristine(component)?;
                    self.as_step(task, |_| ebuild::write(&job, &pristine, &out))
                }
            };
            Record::write(folder, outputs?, &job.model.warnings)
        })
    }

    fn on_bench<T>(&self, task: &Task, work: impl FnOnce(&Bench) -> Result<T>) -> Result<T> {
        let sandbox = self.workshop.sandbox(task.built.component, task.format.tools())?;
        let scratch = self.store.scratch()?;
        let epoch = self.source_date_epoch;
        self.as_step(task, |step| work(&Bench::new(scratch.path(), sandbox, step, epoch)))
    }

    fn as_step<T>(&self, task: &Task, work: impl FnOnce(&Step) -> Result<T>) -> Result<T> {
        let (name, format) = (&task.built.component.name, task.format);
        let log = self.out.join("logs").join(name).join(format!("{format}.log"));
        Step::perform(self.reporter, &format!("{name}: {format}"), log, work)
    }

    /// The entry with the overlay's own files, which belong to no component.
    fn overlay(&self) -> Result<PathBuf> {
        let files = ebuild::overlay_files(&self.stack.name);
        let mut inputs = Inputs::default();
        inputs.add_each("overlay", files.iter().map(|(path, text)| format!("{path}\n{text}")));
        self.store.find_or_make(Area::Packages, inputs.key(), |folder| {
            let out = entry::files(folder);
            let outputs = files.iter().map(|(path, text)| Output::write(&out, path, text));
            Record::write(folder, outputs.collect::<Result<_>>()?, &[])
        })
    }

    fn offers(
        &self,
        folder: &Path,
        record: Record,
        format: Format,
        built: Option<&Built>,
    ) -> Vec<Offer> {
        let describe = |field: fn(&Built) -> String| built.map(field).unwrap_or_default();
        let offer = |RecordedFile { output, sha256, size }| Offer {
            file: entry::files(folder).join(&output.path),
            artifact: Artifact {
                path: Path::new(format.name()).join(output.path),
                format,
                component: describe(|built| built.component.name.clone()),
                version: describe(|built| built.component.version.to_string()),
                package: output.package,
                sha256,
                size,
                gpus: output.gpus,
                build: describe(|built| built.key.to_string()),
                distro: self.built_on.distro.clone(),
            },
        };
        record.files.into_iter().map(offer).collect()
    }
}

/// The members of `earlier` that `built` depends on, directly or not, the latest first.
fn foundations<'a>(built: &Built, earlier: &'a [Built<'a>]) -> Result<Vec<&'a Built<'a>>> {
    let names =
        |built: &Built| Vec::from_iter(built.component.depends.iter().map(|on| on.name.clone()));
    let mut wanted = BTreeSet::from_iter(names(built));
    let mut found = Vec::new();
    for candidate in earlier.iter().rev() {
        if wanted.remove(&candidate.component.name) {
            wanted.extend(names(candidate));
            found.push(candidate);
        }
    }
    match wanted.first() {
        None => Ok(found),
        Some(name) => Err(Error::failed(format!(
            "`{}` needs `{name}`, which was not built before it",
            built.component.name
        ))),
    }
}
