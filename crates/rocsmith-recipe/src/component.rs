//! One component file.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_target::TargetList;
use serde::Deserialize;
use toml::{Spanned, Value};

use crate::build::RawBuild;
use crate::claims::RawClaims;
use crate::distro::RawOverrides;
use crate::document::{Document, inner_path};
use crate::install::RawInstall;
use crate::smoke_test::RawSmokeTest;
use crate::source::RawSource;
use crate::{Build, BuildSystem, Claim, Distro, InstallRule, LintReasons, Located, Overrides};
use crate::{Patch, SmokeTest, Source, Version, claims, install, series, source};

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
    /// The GPUs that it can be built for. `None`: any.
    pub supported_gpus: Option<Located<TargetList>>,
    pub gpu_code: GpuCode,
    pub source: Located<Source>,
    /// Whether a local source includes what its `.gitignore` files name.
    pub includes_ignored: bool,
    pub patches: Vec<Located<Patch>>,
    pub build: Build,
    pub install: Vec<Located<InstallRule>>,
    pub claims: Vec<Located<Claim>>,
    pub test: Option<SmokeTest>,
    pub lint: LintReasons,
    /// In the order of [`Distro`].
    overrides: [Overrides; 3],
}

/// Another component of the stack: `rocprim`, or `rocprim >= 6.4`.
#[derive(Debug, Clone)]
pub struct Dependency {
    pub name: String,
    pub requirement: semver::VersionReq,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GpuCode {
    #[default]
    Required,
    None,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct RawComponent {
    version: Spanned<Value>,
    revision: Option<std::num::NonZeroU32>,
    summary: Spanned<String>,
    description: Option<String>,
    homepage: Option<Spanned<String>>,
    license: Spanned<String>,
    #[serde(default)]
    license_files: Vec<Spanned<String>>,
    #[serde(default)]
    copyright: Vec<Spanned<String>>,
    #[serde(default)]
    depends: Vec<Spanned<String>>,
    gpus: Option<Spanned<Value>>,
    #[serde(default)]
    gpu_code: GpuCode,
    source: Spanned<RawSource>,
    build: Spanned<RawBuild>,
    #[serde(default)]
    install: RawInstall,
    #[serde(default)]
    files: RawClaims,
    test: Option<RawSmokeTest>,
    #[serde(default)]
    lint: LintReasons,
    #[serde(default)]
    debian: RawOverrides,
    #[serde(default)]
    fedora: RawOverrides,
    #[serde(default)]
    gentoo: RawOverrides,
}

impl Component {
    /// Reads `file`, and the component's series below the stack's `patches` folder.
    pub fn read(file: &Path, patches: &Path) -> Result<Component> {
        let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        check_name(&name).map_err(|error| error.prefixed(file.display()))?;
        let document = Document::read(file)?;
        let raw: RawComponent = document.parse()?;
        let version = document.text(&raw.version)?.parse();
        let build_place = document.place(&raw.build);
        let license_file = |path| Ok(document.locate(path, document.convert(path, inner_path)?));
        let dependency =
            |text| Ok(document.locate(text, document.convert(text, parse_dependency)?));
        let component = Component {
            file: file.into(),
            version: version.map_err(|error: Error| error.at(document.place(&raw.version)))?,
            revision: raw.revision.map_or(1, u32::from),
            summary: document.line(&raw.summary, "summary")?,
            description: raw
                .description
                .map(|text| text.trim().into())
                .filter(|text: &String| !text.is_empty()),
            homepage: raw.homepage.map(|url| document.line(&url, "homepage")).transpose()?,
            license: document.convert(&raw.license, parse_license)?,
            license_files: raw.license_files.iter().map(license_file).collect::<Result<_>>()?,
            copyright: (raw.copyright.iter().map(|line| document.line(line, "copyright")))
                .collect::<Result<_>>()?,
            depends: raw.depends.iter().map(dependency).collect::<Result<_>>()?,
            supported_gpus: raw.gpus.map(|gpus| supported_gpus(&document, &gpus)).transpose()?,
            gpu_code: raw.gpu_code,
            source: source::read(&document, &raw.source)?,
            includes_ignored: raw.source.get_ref().include_ignored,
            patches: series::read(&patches.join(&name))?,
            build: raw.build.into_inner().read(&document, &name)?,
            install: install::read(&document, &raw.install)?,
            claims: claims::read(&document, &raw.files)?,
            test: raw.test.map(|test| test.read(&document)).transpose()?,
            lint: raw.lint,
            overrides: [
                raw.debian.read(&document, Distro::Debian)?,
                raw.fedora.read(&document, Distro::Fedora)?,
                raw.gentoo.read(&document, Distro::Gentoo)?,
            ],
            name,
        };
        if matches!(component.build.system, BuildSystem::Cargo(_)) && component.install.is_empty() {
            return Err(Error::bad_input(
                "cargo installs nothing, so this component would be empty",
            )
            .at(build_place)
            .help("add an `[install]` table: `\"{bindir}/NAME\" = \"{artifacts}/NAME\"`"));
        }
        Ok(component)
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
pub(crate) fn check_name(name: &str) -> Result<()> {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "-_+.".contains(c);
    if name.starts_with(char::is_alphanumeric) && name.chars().all(allowed) {
        return Ok(());
    }
    Err(Error::bad_input(format!("`{name}` cannot be part of a package's name")).help(
        "start with a letter or digit, and use only ASCII letters, digits, `-`, `_`, `+` and `.`",
    ))
}

fn supported_gpus(document: &Document, value: &Spanned<Value>) -> Result<Located<TargetList>> {
    let request = document.gpus(value)?;
    if request.wants_native() || request.is_empty() {
        return Err(document
            .error(value, "a component's `gpus` must name the GPUs that it supports")
            .help("list them, or remove the key to support any"));
    }
    Ok(document.locate(value, request.targets().iter().copied().collect()))
}

fn parse_dependency(text: &str) -> Result<Dependency> {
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
    Ok(Dependency { name: name.into(), requirement })
}

fn parse_license(text: &str) -> Result<String> {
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
