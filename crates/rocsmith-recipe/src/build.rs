//! The `[build]` table.

use std::collections::BTreeMap;

use rocsmith_diagnostic::{Error, Result};
use serde::Deserialize;
use toml::{Spanned, Value};

use crate::document::Document;
use crate::{Located, Placeholder, Template};

#[derive(Debug, Clone)]
pub struct Build {
    pub system: BuildSystem,
    /// Debian packages that this component, and whatever depends on it, is built with.
    pub packages: Vec<Located<String>>,
    /// Run after the build system, in the source's root, without a shell.
    pub commands: Vec<Vec<Template>>,
    /// Whether host code gets the distro's hardening flags.
    pub hardening: bool,
    /// Whether host code gets debug information, which becomes packages of its own.
    pub debug_info: bool,
}

#[derive(Debug, Clone)]
pub enum BuildSystem {
    Cmake(CmakeBuild),
    Cargo(CargoBuild),
}

#[derive(Debug, Clone)]
pub struct CmakeBuild {
    /// Cache variables, as CMake spells their values.
    pub options: BTreeMap<String, String>,
    pub driver: HipDriver,
    /// Headers to precompile, and to put in front of every HIP file.
    pub precompile: Vec<String>,
}

/// What CMake is given as its C++ compiler.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum HipDriver {
    #[default]
    Clang,
    Hipcc,
}

#[derive(Debug, Clone)]
pub struct CargoBuild {
    /// The package to build.
    pub crate_name: String,
    pub features: Vec<String>,
}

impl BuildSystem {
    pub fn name(&self) -> &'static str {
        match self {
            BuildSystem::Cmake(_) => "cmake",
            BuildSystem::Cargo(_) => "cargo",
        }
    }

    /// The Debian packages that the system needs beyond the base root.
    pub fn packages(&self) -> &'static [&'static str] {
        match self {
            BuildSystem::Cmake(_) => &[],
            BuildSystem::Cargo(_) => &["cargo"],
        }
    }
}

#[derive(Deserialize, Clone, Copy, PartialEq)]
#[serde(rename_all = "lowercase")]
enum RawSystem {
    Cmake,
    Cargo,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct RawBuild {
    system: RawSystem,
    #[serde(default)]
    packages: Vec<Spanned<String>>,
    #[serde(default)]
    commands: Vec<Spanned<Vec<Spanned<String>>>>,
    hardening: Option<bool>,
    debug_info: Option<bool>,
    options: Option<Spanned<RawOptions>>,
    compiler: Option<Spanned<HipDriver>>,
    precompile: Option<Spanned<Vec<Spanned<String>>>>,
    #[serde(rename = "crate")]
    crate_name: Option<Spanned<String>>,
    features: Option<Spanned<Vec<String>>>,
}

pub(crate) type RawOptions = BTreeMap<Spanned<String>, Spanned<Value>>;

/// rocsmith sets these itself: a recipe that did would break what the packages declare.
const RESERVED_OPTIONS: [(&str, &str); 5] = [
    ("GPU_TARGETS", "use `--gpu`, or `gpus` in the stack or the component"),
    ("AMDGPU_TARGETS", "use `--gpu`, or `gpus` in the stack or the component"),
    ("CMAKE_HIP_ARCHITECTURES", "use `--gpu`, or `gpus` in the stack or the component"),
    ("CMAKE_INSTALL_PREFIX", "remove it; each package format has its own folders"),
    ("CMAKE_INSTALL_LIBDIR", "remove it; each package format has its own folders"),
];

impl RawBuild {
    pub(crate) fn read(self, document: &Document, component: &str) -> Result<Build> {
        self.refuse_foreign_keys(document)?;
        let system = match self.system {
            RawSystem::Cmake => {
                let headers = self.precompile.map(Spanned::into_inner).unwrap_or_default();
                let options = self.options.map(Spanned::into_inner).unwrap_or_default();
                BuildSystem::Cmake(CmakeBuild {
                    options: read_options(document, &options)?,
                    precompile: headers
                        .iter()
                        .map(|name| document.convert(name, header_name))
                        .collect::<Result<_>>()?,
                    driver: self.compiler.map(Spanned::into_inner).unwrap_or_default(),
                })
            }
            RawSystem::Cargo => BuildSystem::Cargo(CargoBuild {
                crate_name: self.crate_name.map_or_else(|| component.into(), Spanned::into_inner),
                features: self.features.map(Spanned::into_inner).unwrap_or_default(),
            }),
        };
        let command = |words| document.command(words, Placeholder::BUILDING);
        Ok(Build {
            system,
            packages: document.debian_packages(&self.packages)?,
            commands: self.commands.iter().map(command).collect::<Result<_>>()?,
            hardening: self.hardening.unwrap_or(true),
            debug_info: self.debug_info.unwrap_or(true),
        })
    }

    fn refuse_foreign_keys(&self, document: &Document) -> Result<()> {
        let keys = [
            ("options", RawSystem::Cmake, self.options.as_ref().map(|key| document.place(key))),
            ("compiler", RawSystem::Cmake, self.compiler.as_ref().map(|key| document.place(key))),
            (
                "precompile",
                RawSystem::Cmake,
                self.precompile.as_ref().map(|key| document.place(key)),
            ),
            ("crate", RawSystem::Cargo, self.crate_name.as_ref().map(|key| document.place(key))),
            ("features", RawSystem::Cargo, self.features.as_ref().map(|key| document.place(key))),
        ];
        for (key, owner, place) in keys {
            if let Some(place) = place.filter(|_| owner != self.system) {
                return Err(Error::bad_input(format!(
                    "`{key}` has no meaning for this build system"
                ))
                .at(place)
                .help("cmake takes `options`, `compiler` and `precompile`; cargo takes `crate` and `features`"));
            }
        }
        Ok(())
    }
}

pub(crate) fn read_options(
    document: &Document,
    raw: &RawOptions,
) -> Result<BTreeMap<String, String>> {
    let option =
        |(name, value)| Ok((document.convert(name, option_name)?, option_value(document, value)?));
    raw.iter().map(option).collect()
}

fn header_name(name: &str) -> Result<String> {
    if name.trim().is_empty() || name.contains(['"', '<', '>', '\n']) {
        return Err(Error::bad_input(format!("`{name}` is not the name of a header"))
            .help("write it as in an #include, without quotes or brackets: `hip/hip_runtime.h`"));
    }
    Ok(name.trim().into())
}

fn option_name(name: &str) -> Result<String> {
    let variable = name.split(':').next().unwrap_or_default();
    if let Some((_, instead)) = RESERVED_OPTIONS.iter().find(|(reserved, _)| *reserved == variable)
    {
        return Err(Error::bad_input(format!("rocsmith sets `{variable}` itself")).help(instead));
    }
    let allowed = |c: char| c.is_ascii_alphanumeric() || "_-.+:".contains(c);
    if variable.is_empty() || name.starts_with('-') || !name.chars().all(allowed) {
        return Err(Error::bad_input(format!("`{name}` is not the name of a CMake variable"))
            .help("write it without `-D`: `options = { BUILD_TESTING = \"OFF\" }`"));
    }
    Ok(name.into())
}

fn option_value(document: &Document, value: &Spanned<Value>) -> Result<String> {
    match value.get_ref() {
        Value::Boolean(on) => Ok(if *on { "ON" } else { "OFF" }.into()),
        Value::Array(items) if items.iter().all(Value::is_str) => {
            Ok(items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(";"))
        }
        _ => document.text(value),
    }
}
