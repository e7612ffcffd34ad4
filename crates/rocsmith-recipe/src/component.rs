//! One component file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_target::TargetList;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Value;

use crate::build_table::RawBuild;
use crate::claims::RawClaims;
use crate::distro::RawOverrides;
use crate::document::{Document, inner_path};
use crate::gpu_files::RawGpuFiles;
use crate::install::RawInstall;
use crate::setup::Variants;
use crate::smoke_test::{self, RawSmokeTest};
use crate::source::{RawSource, SharedSources};
use crate::stack::FORMAT;
use crate::suite::RawSuites;
use crate::windows::RawWindows;
use crate::written::{Loose, Spanned, Texts};
use crate::{Build, BuildSystem, Claim, Distro, HipDriver, InstallRule, LintReasons, Located};
use crate::{GpuFiles, HostOnly, Suite, claims, gpu_files, install, series, shape, source, suite};
use crate::{MINGW_PACKAGE, Platform, RUST_SOURCE_PACKAGE};
use crate::{
    Origin, Overrides, Patch, Placeholder, Setup, SmokeTest, SourceTree, Template, Version,
};

#[rustfmt::skip]
const TOP_KEYS: [&str; 12] = [
    "version", "summary", "license", "description", "homepage", "license-files", "copyright",
    "depends", "build-depends", "gpus", "gpu-code", "host-only",
];

#[derive(Debug, Clone)]
pub struct Component {
    pub name: String,
    pub file: PathBuf,
    pub version: Version,
    /// Counts packagings of one version, from 1.
    pub revision: u32,
    /// One line.
    pub summary: String,
    pub description: Option<String>,
    pub homepage: Option<String>,
    /// A valid SPDX expression.
    pub license: String,
    /// Relative to the source's root. Empty: those that are there under the usual names.
    pub license_files: Vec<Located<PathBuf>>,
    /// Years and holders, one to a line. Empty: those that the licence files name.
    pub copyright: Vec<String>,
    pub depends: Vec<Located<Dependency>>,
    /// In a cross build, its `build-depends`, which are then not among `depends`.
    pub native_tools: Vec<String>,
    pub platform: Platform,
    /// DLLs that its users get from elsewhere, in lower case.
    pub external_dlls: Vec<String>,
    /// The GPUs that it can be built for. `None`: any.
    pub supported_gpus: Option<Located<TargetList>>,
    pub gpu_code: GpuCode,
    pub gpu_files: Vec<Located<GpuFiles>>,
    pub host_only: HostOnly,
    pub source: Origin,
    pub tree: SourceTree,
    /// Those that this version and platform get.
    pub patches: Vec<Located<Patch>>,
    /// Every patch of its own series.
    pub series: Vec<Located<Patch>>,
    pub build: Build,
    pub install: Vec<Located<InstallRule>>,
    pub claims: Vec<Located<Claim>>,
    pub test: Option<SmokeTest>,
    pub suites: Vec<Suite>,
    /// The percentage of its lines that its tests must run, from 0 to 100.
    pub min_coverage: Option<f64>,
    pub lint: LintReasons,
    /// In the order of [`Distro`].
    overrides: [Overrides; 3],
}

/// Another component of the stack: `rocprim`, or `rocprim >= 6.4`.
#[derive(Debug, Clone)]
pub struct Dependency {
    pub name: String,
    pub requirement: semver::VersionReq,
    /// Needed only while building, and so by neither its packages nor its dependants.
    pub is_tool: bool,
}

/// What a component's file takes from its stack.
pub(crate) struct Surroundings<'a> {
    pub(crate) patches: &'a Path,
    pub(crate) sources: &'a SharedSources,
    pub(crate) variants: &'a Variants,
    pub(crate) setup: &'a Setup,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum GpuCode {
    #[default]
    Required,
    None,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct RawComponent {
    /// The packages' version: dotted numbers, then perhaps `-alphaN`, `-betaN`, `-preN` or `-rcN`,
    /// then perhaps `+gitN`. For AMD's libraries, the ROCm release.
    /// See docs/packages.md#names-and-versions.
    version: Loose<shape::Version>,
    /// What it is, in one line.
    summary: Spanned<String>,
    /// An SPDX expression, such as `MIT AND BSD-3-Clause`.
    license: Spanned<String>,
    /// Counts packagings of one version. Default: 1.
    #[schemars(extend("minimum" = 1))]
    revision: Option<Loose<shape::Count>>,
    /// What it is, at length.
    description: Option<String>,
    /// The project's address.
    homepage: Option<Spanned<String>>,
    /// Paths in the source. Default: `LICENSE*`, `LICENCE*`, `COPYING*`, `COPYRIGHT*`, `NOTICE*`.
    #[serde(default)]
    license_files: Texts,
    /// Lines such as `2024-2026 Demo`. Default: the notices in the licence files.
    #[serde(default)]
    copyright: Texts,
    /// Other components of the stack: `rocprim`, or `rocprim >= 6.4, < 7` as cargo writes it.
    /// See docs/builds.md#dependencies.
    #[serde(default)]
    depends: Texts,
    /// Components that only its build needs, written as in `depends`.
    /// See docs/builds.md#dependencies.
    #[serde(default)]
    build_depends: Texts,
    /// The GPUs that it supports. Default: any.
    /// See docs/gpu-targets.md#components-that-support-only-some-gpus.
    gpus: Option<Loose<shape::Gpus>>,
    /// Whether it holds GPU code. Default: `required`.
    /// See docs/gpu-code.md#the-check-before-packaging.
    #[serde(default)]
    gpu_code: GpuCode,
    /// Patterns of installed files, each with the only GPUs that those are meant for.
    /// See docs/gpu-code.md#files-for-some-gpus-only.
    #[serde(default)]
    gpu_files: RawGpuFiles,
    /// Patterns of the paths in its source that no GPU code is made from. See docs/ci.md#host-only.
    #[serde(default)]
    host_only: Texts,
    /// The format of this file. Default: that of `stack.toml`. See docs/formats.md.
    #[serde(rename = "format")]
    #[schemars(range(min = 1, max = FORMAT.newest))]
    _format: Option<u32>,
    /// Where its source comes from. See docs/sources.md.
    #[schemars(with = "shape::ComponentSource")]
    source: Spanned<RawSource>,
    /// How it is built. See docs/builds.md.
    build: Spanned<RawBuild>,
    /// Places on the installed system, each with what goes there. See docs/builds.md#install.
    #[serde(default)]
    #[schemars(with = "shape::Install")]
    install: RawInstall,
    /// Which file goes into which package. See docs/packages.md#what-goes-where.
    #[serde(default)]
    files: RawClaims,
    /// A command that shows that it works once installed, and the coverage that its tests must
    /// reach. See docs/testing.md.
    #[schemars(extend("anyOf" = [{"required": ["command"]}, {"required": ["coverage"]}]))]
    test: Option<Spanned<RawSmokeTest>>,
    /// Its tests, by name. See docs/testing.md#declaring-tests.
    #[serde(default)]
    tests: RawSuites,
    /// Changes to its Debian packages. See docs/source-packages.md#changing-any-field.
    #[serde(default)]
    debian: RawOverrides,
    /// Changes to its spec and rpms. See docs/source-packages.md#changing-any-field.
    #[serde(default)]
    fedora: RawOverrides,
    /// Changes to its ebuild. See docs/source-packages.md#changing-any-field.
    #[serde(default)]
    #[schemars(with = "shape::Gentoo")]
    gentoo: RawOverrides,
    /// What its Windows zips need. See docs/windows.md#zips.
    #[serde(default)]
    windows: RawWindows,
    /// Reasons for accepting a linter's findings. See docs/publishing.md#linting.
    #[serde(default)]
    lint: LintReasons,
}

impl Component {
    /// Reads `file`, and the component's series below the stack's `patches` folder.
    pub(crate) fn read(file: &Path, around: &Surroundings<'_>) -> Result<Component> {
        let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        check_name(&name).map_err(|error| error.prefixed(file.display()))?;
        let document = Document::read(file)?;
        let raw: RawComponent = document.parse_as(FORMAT, &TOP_KEYS)?;
        let version: Version = (document.text(&raw.version)?.parse())
            .map_err(|error: Error| error.at(document.place(&raw.version)))?;
        let license_file = |path| Ok(document.locate(path, document.convert(path, inner_path)?));
        let dependency = |text, is_tool| {
            Ok(document.locate(text, document.convert(text, |it| parse_dependency(it, is_tool))?))
        };
        let tools = raw.build_depends.iter().map(|text| dependency(text, true));
        let depends = raw.depends.iter().map(|text| dependency(text, false)).chain(tools);
        let series = series::read(&around.patches.join(&name), &version, around.setup.platform)?;
        let (test, min_coverage) = match &raw.test {
            Some(table) => smoke_test::read(&document, table, !raw.tests.is_empty())?,
            None => (None, None),
        };
        let mut component = Component {
            file: file.into(),
            revision: raw.revision.map_or(Ok(1), |count| document.count(&count, "revision", 1))?,
            summary: document.line(&raw.summary, "summary")?,
            description: raw.description.as_deref().map(prose).filter(|text| !text.is_empty()),
            homepage: raw.homepage.map(|url| document.line(&url, "homepage")).transpose()?,
            license: document.convert(&raw.license, parse_license)?,
            license_files: raw.license_files.iter().map(license_file).collect::<Result<_>>()?,
            copyright: (raw.copyright.iter().map(|line| document.line(line, "copyright")))
                .collect::<Result<_>>()?,
            depends: depends.collect::<Result<_>>()?,
            native_tools: Vec::new(),
            platform: around.setup.platform,
            external_dlls: raw.windows.external_dlls(&document)?,
            supported_gpus: raw
                .gpus
                .map(|gpus| named_gpus(&document, &gpus, "a component's `gpus`"))
                .transpose()?,
            gpu_files: gpu_files::read(&document, &raw.gpu_files)?,
            host_only: HostOnly::read(&document, &raw.host_only)?,
            suites: Vec::new(),
            gpu_code: raw.gpu_code,
            source: source::read(&document, &raw.source, around.sources)?,
            tree: SourceTree::read(&document, &raw.source, around.sources, &version)?,
            patches: series.iter().filter(|patch| patch.left_out.is_none()).cloned().collect(),
            series,
            build: raw.build.get_ref().read(&document, &name, around)?,
            install: install::read(&document, &raw.install, around.setup.platform)?,
            claims: claims::read(&document, &raw.files)?,
            test,
            min_coverage,
            lint: raw.lint,
            overrides: [
                raw.debian.read(&document, Distro::Debian)?,
                raw.fedora.read(&document, Distro::Fedora)?,
                raw.gentoo.read(&document, Distro::Gentoo)?,
            ],
            name,
            version,
        };
        component.suites =
            suite::read(&document, &raw.tests, component.test.as_ref(), &component.build.system)?;
        component.check_installs().map_err(|error| error.at(document.place(&raw.build)))?;
        component.serve_fetch_content()?;
        if let Some(folder) = around.setup.working_copies.get(&component.name) {
            component.source.replace_with(folder);
        }
        Ok(component)
    }

    fn check_installs(&self) -> Result<()> {
        let example = match self.build.system {
            BuildSystem::Cargo(_) => "{artifacts}/NAME",
            BuildSystem::Script => "NAME",
            _ => return Ok(()),
        };
        if self.install.is_empty() && self.build.install_commands.is_empty() {
            let system = self.build.system.name();
            let message = format!("{system} installs nothing, so this component would be empty");
            return Err(Error::bad_input(message).help(format!(
                "add `install-commands`, or an `[install]` table: `\"{{bindir}}/NAME\" = \"{example}\"`"
            )));
        }
        Ok(())
    }

    /// Points CMake at each extra source that stands in for a download.
    fn serve_fetch_content(&mut self) -> Result<()> {
        let at = self.tree.parent.as_ref().map_or(PathBuf::new(), |parent| parent.at.clone());
        for extra in &self.tree.extras {
            let Some(name) = &extra.fetch_content else { continue };
            let BuildSystem::Cmake(cmake) = &mut self.build.system else {
                return Err(Error::bad_input("`fetch-content` has a meaning only for cmake")
                    .at(extra.origin.place.clone())
                    .help("remove it, and name the folder in `env` or a command"));
            };
            let folder = format!("/{}", at.join(&extra.to).display());
            cmake.options.insert(
                format!("FETCHCONTENT_SOURCE_DIR_{}", name.to_uppercase()),
                Template::of(Placeholder::Source).then_text(&folder),
            );
        }
        Ok(())
    }

    /// Sets apart what has to run on the machine that builds.
    pub(crate) fn separate_tools(&mut self) {
        let tools = self.depends.extract_if(.., |dependency| dependency.is_tool);
        self.native_tools = tools.map(|tool| tool.value.name).collect();
    }

    /// Its own, then those of its extra sources.
    pub fn origins(&self) -> impl Iterator<Item = &Origin> {
        [&self.source].into_iter().chain(self.tree.extras.iter().map(|extra| &extra.origin))
    }

    /// The texts that have a part in what is compiled, apart from CMake's options.
    fn building_texts(&self) -> impl Iterator<Item = &Template> {
        let substituted = self.tree.substitutions.iter().map(|substitution| &substitution.with);
        self.build.commands.iter().flatten().chain(self.build.env.values()).chain(substituted)
    }

    /// Whether what is compiled names the folders that it is installed in.
    pub fn is_built_per_layout(&self) -> bool {
        self.building_texts().any(|text| Placeholder::FOLDERS.iter().any(|it| text.names(*it)))
    }

    /// Whether building it takes the HIP toolchain. A CMake project is always given that.
    pub fn uses_hip(&self) -> bool {
        use Placeholder::{GpuList, Gpus, HipCompiler, HipVersion};
        let is_given_it = match self.build.system {
            BuildSystem::Cmake(_) => true,
            BuildSystem::Script => self.build.compiler != HipDriver::Gcc,
            BuildSystem::Cargo(_) | BuildSystem::Python => false,
        };
        let names_it = |text: &Template| {
            [GpuList, Gpus, HipCompiler, HipVersion].iter().any(|it| text.names(*it))
        };
        let mut texts = self.building_texts().chain(self.build.install_commands.iter().flatten());
        is_given_it || self.gpu_code == GpuCode::Required || texts.any(names_it)
    }

    /// The Debian packages that it needs without naming them, and that its dependants do not.
    pub fn implied_packages(&self) -> impl Iterator<Item = &'static str> + use<> {
        let git = self.tree.git_tag.as_ref().map(|_| "git");
        let is_cross = self.platform.is_foreign();
        let mingw = is_cross.then_some(MINGW_PACKAGE);
        let rust = (is_cross && self.build.is_cargo()).then_some(RUST_SOURCE_PACKAGE);
        self.build.system.packages().iter().copied().chain([git, mingw, rust].into_iter().flatten())
    }

    /// All the Debian packages of its build, given the dependencies and tools that it sees.
    pub fn packages_beside<'a>(
        &'a self,
        seen: impl Iterator<Item = &'a Component>,
    ) -> Vec<&'a str> {
        let mut packages = BTreeSet::new();
        for member in seen.chain([self]) {
            packages.extend(member.build.packages.iter().map(|name| name.as_str()));
            packages.extend(member.build.is_python().then_some("python3"));
        }
        for name in self.implied_packages() {
            packages.insert(name);
        }
        packages.into_iter().collect()
    }

    pub fn overrides(&self, distro: Distro) -> &Overrides {
        &self.overrides[distro as usize]
    }

    /// The GPUs that it must hold code for, once it has been built for `built_for`.
    pub fn gpus_to_hold(&self, built_for: &TargetList) -> TargetList {
        match self.gpu_code {
            GpuCode::Required => built_for.clone(),
            GpuCode::None => TargetList::default(),
        }
    }

    /// The part of `requested` that this component supports, which is never empty.
    pub fn gpus_among(&self, requested: &TargetList) -> Result<TargetList> {
        let Some(supported) = &self.supported_gpus else { return Ok(requested.clone()) };
        let gpus = requested.restricted_to(supported);
        if gpus.is_empty() {
            let message =
                format!("`{}` supports none of the requested GPUs: {requested}", self.name);
            return Err(Error::bad_input(message)
                .at(supported.place.clone())
                .help(format!("request one of {}, or leave this component out", supported.value)));
        }
        Ok(gpus)
    }
}

/// Names become folders and parts of package names.
pub fn check_name(name: &str) -> Result<()> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "-_+.".contains(c);
    if name.starts_with(char::is_alphanumeric) && name.chars().all(allowed) {
        return Ok(());
    }
    Err(Error::bad_input(format!("`{name}` cannot be part of a package's name")).help(
        "start with a letter or digit, and use only ASCII letters, digits, `-`, `_`, `+` and `.`",
    ))
}

/// A list that is the same on every machine, as that of `whose`.
pub(crate) fn named_gpus(
    document: &Document,
    value: &Spanned<Value>,
    whose: &str,
) -> Result<Located<TargetList>> {
    let request = document.gpus(value)?;
    if request.wants_native() || request.is_empty() {
        return Err(document
            .error(value, format!("{whose} must name the GPUs that it is for"))
            .help("list them, or remove the key to mean any"));
    }
    Ok(document.locate(value, request.targets().iter().copied().collect()))
}

/// Without the spaces at the ends of its lines, which no editor shows.
fn prose(text: &str) -> String {
    Vec::from_iter(text.trim().lines().map(str::trim_end)).join("\n")
}

fn parse_dependency(text: &str, is_tool: bool) -> Result<Dependency> {
    let text = text.trim();
    let (name, requirement) =
        text.split_at(text.find([' ', '<', '>', '=', '^', '~']).unwrap_or(text.len()));
    let requirement = match requirement.trim() {
        "" => semver::VersionReq::STAR,
        written => written.parse().map_err(|cause| {
            Error::bad_input(format!("`{written}` is not a version requirement: {cause}"))
                .help("write one component per string: `rocprim` or `rocprim >= 6.4, < 7`")
        })?,
    };
    Ok(Dependency { name: name.into(), requirement, is_tool })
}

pub fn parse_license(text: &str) -> Result<String> {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mode = spdx::ParseMode { allow_deprecated: true, ..spdx::ParseMode::STRICT };
    let Err(cause) = spdx::Expression::parse_mode(&text, mode) else { return Ok(text) };
    let error =
        Error::bad_input(format!("`{text}` is not an SPDX licence expression: {}", cause.reason));
    Err(match spdx::Expression::canonicalize(&text) {
        Ok(Some(meant)) => error.help(format!("did you mean `{meant}`?")),
        _ => error
            .help("write `MIT`, `MIT AND BSD-3-Clause`, or `LicenseRef-NAME` for one of your own"),
    })
}
