//! The cache entry for one component in one format: its key, its files and their record.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Context, Error, Result};
use rocsmith_recipe::{Distro, Source};
use rocsmith_store::{Inputs, Key, hash_file, tree, write_atomically};
use serde::{Deserialize, Serialize};

use crate::job::Output;
use crate::{Built, Dist, Format, ListedFile};

const FILES: &str = "files";
const RECORD: &str = "record.json";

/// All that a later run needs to know of an entry, without reading its files.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    pub files: Vec<RecordedFile>,
    /// Repeated by every run that uses the entry.
    pub warnings: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RecordedFile {
    pub output: Output,
    pub sha256: String,
    pub size: u64,
    /// For a package. Its path starts at the entry.
    pub sbom: Option<ListedFile>,
}

/// The folder that outputs' paths start from.
pub(crate) fn files(entry: &Path) -> PathBuf {
    entry.join(FILES)
}

impl Record {
    /// `sbom` gives that of a package, from its SHA-256.
    pub fn write(
        entry: &Path,
        outputs: Vec<Output>,
        warnings: &[String],
        sbom: impl Fn(&Output, &str) -> String,
    ) -> Result<()> {
        let describe = |output: Output| {
            let ListedFile { sha256, size, .. } = ListedFile::read(&files(entry), &output.path)?;
            let sbom = output.package.as_ref().map(|_| {
                let name = output.path.file_name().unwrap_or_default().display();
                let path = PathBuf::from(format!("sbom/{name}.spdx.json"));
                write_atomically(&entry.join(&path), sbom(&output, &sha256))?;
                ListedFile::read(entry, &path)
            });
            Ok(RecordedFile { sbom: sbom.transpose()?, output, sha256, size })
        };
        let files = outputs.into_iter().map(describe).collect::<Result<_>>()?;
        let json = serde_json::to_vec(&Record { files, warnings: warnings.into() });
        Ok(fs_err::write(entry.join(RECORD), json.map_err(Error::failed)?)?)
    }

    pub fn read(entry: &Path) -> Result<Record> {
        let bytes = fs_err::read(entry.join(RECORD)).map_err(Error::from);
        let record = bytes.and_then(|bytes| serde_json::from_slice(&bytes).map_err(Error::failed));
        record.context("the cache is damaged").map_err(|error| error.help("run `cache clear`"))
    }
}

/// `foundations` are the components that `built` depends on, directly or not.
pub(crate) fn key(
    dist: &Dist,
    built: &Built,
    foundations: &[&Built],
    format: Format,
) -> Result<Key> {
    let component = built.component;
    let mut inputs = Inputs::default();
    inputs
        .add("format", format)
        .add("tools", dist.workshop.tools_key(component, format.tools())?)
        .add("environment", format!("{:?}", dist.built_on))
        .add("choices", format!("{:?}", dist.choices))
        .add("dependency names", format!("{:?}", dist.stack.dependency_names))
        .add("test", format!("{:?}", component.test))
        .add_each("copyright", &component.copyright)
        .add("time", dist.source_date_epoch)
        .add("maintainer", &dist.stack.maintainer)
        .add("revision", component.revision)
        .add("summary", &component.summary)
        .add("licence", &component.license)
        .add_each("description", &component.description)
        .add_each("homepage", &component.homepage)
        .add_each("supported GPUs", component.supported_gpus.iter().map(|gpus| &gpus.value));
    for entry in &component.gpu_files {
        inputs.add("files for some GPUs", format!("{:?}", entry.value));
    }
    for dependency in &component.depends {
        inputs.add("depends", format!("{:?}", dependency.value));
    }
    for part in [built].iter().chain(foundations) {
        let recipe = part.component;
        let overrides =
            [Distro::Debian, Distro::Fedora, Distro::Gentoo].map(|it| recipe.overrides(it));
        let claims = recipe.claims.iter().map(|claim| &claim.value);
        inputs.add("packaging", format!("{overrides:?} {:?}", Vec::from_iter(claims)));
        inputs.add_each("external DLLs", &recipe.external_dlls);
        inputs.add_each("build packages", recipe.build.packages.iter().map(|name| &name.value));
        inputs.add("builds", format!("{} {} {}", recipe.name, recipe.version, part.key)).add(
            "GPUs",
            format!("{} {:?} {:?}", part.gpus, recipe.gpu_code, recipe.supported_gpus.as_deref()),
        );
    }
    for (path, metadata) in tree::list(&built.licenses)? {
        let content = tree::describe(&built.licenses.join(&path), &metadata)?;
        inputs.add("licence files", format!("{path:?} {content}"));
    }
    // These can change without changing what is built, but a source recipe spells them out.
    for origin in component.origins().filter(|origin| !matches!(origin.value, Source::Path(_))) {
        inputs.add("source address", format!("{:?}", origin.value));
    }
    for table in component.build.cmake().iter().flat_map(|cmake| &cmake.gpu_options) {
        inputs.add("options per GPU", format!("{:?}", table.value));
    }
    for patch in &component.patches {
        inputs
            .add("patches", format!("{} {} {}", patch.name, patch.strip, hash_file(&patch.file)?));
    }
    Ok(inputs.key())
}
