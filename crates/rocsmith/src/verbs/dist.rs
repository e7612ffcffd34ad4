//! `dist`: hands what the engine built to the packagers.

use std::collections::BTreeSet;

use rocsmith_diagnostic::{Error, Result};
use rocsmith_engine::{Planned, Task};
use rocsmith_package::{Built, BuiltOn, Dist, Format, Pristine, PristineSource, Workshop};
use rocsmith_recipe::{Component, Layout};
use rocsmith_store::{Inputs, Key};
use rocsmith_toolchain::Sandbox;

use super::build::{Finished, build_then};
use crate::Invocation;
use crate::cli::Selection;

pub(super) fn run(
    invocation: &Invocation<'_>,
    selection: &Selection,
    formats: &[String],
) -> Result<()> {
    let named: BTreeSet<Format> = formats.iter().map(|name| name.parse()).collect::<Result<_>>()?;
    let formats =
        if named.is_empty() { Format::DEFAULT.to_vec() } else { named.into_iter().collect() };
    let tools: Vec<&str> = formats.iter().flat_map(|format| format.tools()).copied().collect();
    build_then(invocation, selection, &tools, |finished| {
        let builder = finished.builder;
        let built: Vec<_> =
            finished.plan.steps.iter().map(|planned| finished.built(planned)).collect();
        let manifest = Dist {
            stack: finished.stack,
            built: &built,
            formats: &formats,
            out: builder.output.dir(),
            built_on: finished.built_on()?,
            source_date_epoch: finished.plan.timestamp(),
            jobs: builder.jobs,
            store: builder.store,
            workshop: &finished,
            reporter: builder.reporter,
        }
        .write()?;
        // The manifest also keeps what earlier runs wrote.
        let paths = manifest.artifacts.iter().filter(|artifact| {
            artifact.package.is_some()
                && formats.contains(&artifact.format)
                && finished.products.contains_key(artifact.component.as_str())
        });
        let text: String = paths
            .map(|artifact| format!("{}\n", builder.output.dir().join(&artifact.path).display()))
            .collect();
        invocation.console.answer(&manifest, text)
    })
}

impl<'a> Finished<'a> {
    fn built(&self, planned: &Planned<'a>) -> Built<'a> {
        let product = &self.products[planned.task.component.name.as_str()];
        Built {
            component: planned.task.component,
            key: planned.key.clone(),
            gpus: planned.task.gpus.clone(),
            trees: Layout::ALL.map(|layout| (layout, product.tree(layout))).into(),
            licenses: product.licenses(),
        }
    }

    fn built_on(&self) -> Result<BuiltOn> {
        let (description, compiler) =
            (self.builder.environment.describe()?, self.builder.environment.compiler()?);
        Ok(BuiltOn {
            kind: description.kind.into(),
            distro: description.distro,
            architecture: description.architecture.into(),
            compiler: compiler.banner,
            hip_version: compiler.hip_version,
            key: description.key.to_string(),
        })
    }

    fn task(&self, component: &Component) -> Result<&Task<'a>> {
        let mut tasks = self.plan.steps.iter().map(|planned| &planned.task);
        tasks
            .find(|task| task.component.name == component.name)
            .ok_or_else(|| Error::failed(format!("`{}` is not part of this build", component.name)))
    }
}

impl Workshop for Finished<'_> {
    fn sandbox(&self, component: &Component, tools: &[&str]) -> Result<Sandbox> {
        self.builder.environment.sandbox(&[&self.task(component)?.packages, tools].concat())
    }

    fn tools_key(&self, component: &Component, tools: &[&str]) -> Result<Key> {
        let root =
            self.builder.environment.key(&[&self.task(component)?.packages, tools].concat())?;
        // Packing is quick, so any other build of rocsmith does it again.
        let program = fs_err::metadata(std::env::current_exe()?)?;
        let program = format!("{} {:?}", program.len(), program.modified()?);
        Ok(Inputs::default().add("root", root).add("rocsmith", program).key())
    }

    fn pristine(&self, component: &Component) -> Result<Pristine> {
        let unpatched = self.builder.unpatched_source(self.task(component)?)?;
        let source = match unpatched.archive {
            Some((file, top_folder)) => PristineSource::Archive { file, top_folder },
            None => PristineSource::Folder(unpatched.folder),
        };
        Ok(Pristine { source, crate_files: unpatched.crate_files })
    }
}
