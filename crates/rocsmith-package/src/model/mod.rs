//! The neutral model: which packages a component has, and what each holds and needs.
//! How a distro spells any of it is known only to that format's module.

mod elf;
mod files;
mod relocate;
mod requirement;
mod split;

use std::collections::BTreeMap;
use std::path::PathBuf;

use rocsmith_diagnostic::{Error, Result};
use rocsmith_recipe::{Component, Layout};
use rocsmith_store::tree;
use rocsmith_target::TargetList;

pub(crate) use files::{Entry, File, Files, Kind, file_name, folder_of, is_below};
pub(crate) use requirement::Requirement;

use crate::{Built, gpu_code};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// Shared libraries and their data. Without a library, the programs are here too.
    Runtime,
    /// The programs of a library, kept apart so that two SONAMEs of it can be installed at once.
    Tools,
    Development,
}

#[derive(Debug)]
pub(crate) struct Package {
    pub role: Role,
    pub files: Files,
    /// Its headers or build files name HIP's, or it holds GPU code that is yet to be linked.
    pub needs_hip_development: bool,
}

/// One component, installed in one layout.
#[derive(Debug)]
pub(crate) struct Model<'a> {
    pub component: &'a Component,
    /// Such as `usr/lib64`.
    pub libdir: String,
    /// In the order of their roles. None is empty.
    pub packages: Vec<Package>,
    /// By their paths in the source.
    pub licenses: BTreeMap<String, PathBuf>,
    pub warnings: Vec<String>,
}

impl<'a> Model<'a> {
    /// Fails unless the tree holds GPU code for exactly the GPUs that it should.
    pub fn read(built: &Built<'a>, layout: Layout) -> Result<Self> {
        let root = built.trees.get(&layout).ok_or_else(|| {
            Error::failed(format!("it was not installed in the {} layout", layout.name()))
        })?;
        let files = files::read(root, &gpu_code::check_tree(built, root)?)?;
        let licenses = tree::list(&built.licenses)?
            .into_iter()
            .filter(|(_, metadata)| metadata.is_file())
            .map(|(path, _)| Ok((files::portable(&path)?, built.licenses.join(path))))
            .collect::<Result<_>>()?;
        Model::new(built.component, layout, files, licenses)
    }

    pub fn new(
        component: &'a Component,
        layout: Layout,
        mut files: Files,
        licenses: BTreeMap<String, PathBuf>,
    ) -> Result<Self> {
        if files.values().all(|entry| matches!(entry, Entry::Folder)) {
            return Err(Error::failed("it installs no files")
                .help("give the project `install()` rules, or the recipe an `[install]` table"));
        }
        let libdir = format!("usr/{}", layout.libdir());
        let mut warnings = relocate::into_libdir(&mut files, &layout.libdir())?;
        files::add_soname_links(&mut files, &libdir);
        if licenses.is_empty() {
            warnings.push(
                "its source has no licence file for the packages; name one in `license-files`"
                    .into(),
            );
        }
        Ok(Model { component, packages: split::split(files, &libdir)?, libdir, licenses, warnings })
    }

    /// Fails if both have a file at one path: they could not be installed together.
    pub fn check_fits_on(&self, dependency: &Model) -> Result<()> {
        let is_taken =
            |path| dependency.packages.iter().any(|package| package.files.contains_key(path));
        let mut files = self.packages.iter().flat_map(|package| &package.files);
        match files.find(|&(path, entry)| !matches!(entry, Entry::Folder) && is_taken(path)) {
            None => Ok(()),
            Some((path, _)) => Err(Error::failed(format!(
                "both `{}` and its dependency `{}` install /{path}",
                self.component.name, dependency.component.name
            ))
            .help("only one package can own a file: leave it out of one component, or rename it")),
        }
    }

    /// The component's name in the letters that every distro allows.
    pub fn name(&self) -> String {
        plain_name(&self.component.name)
    }

    pub fn package(&self, role: Role) -> Option<&Package> {
        self.packages.iter().find(|package| package.role == role)
    }

    /// The component's other packages that `package` needs, at its own exact version.
    pub fn siblings_needed_by(&self, package: &Package) -> impl Iterator<Item = &Package> {
        // CMake refuses a config whose exported programs are missing, so headers need tools too.
        self.packages.iter().filter(|sibling| sibling.role < package.role)
    }

    /// The package of this component that a dependant's package with `role` needs.
    pub fn package_serving(&self, role: Role) -> Option<&Package> {
        let development = self.package(Role::Development).filter(|_| role == Role::Development);
        development.or_else(|| self.package(Role::Runtime))
    }

    /// The names of the shared libraries that the dynamic linker finds by itself.
    pub fn public_libraries<'p>(&self, package: &'p Package) -> Vec<&'p str> {
        let public = package.libraries().filter(|(path, ..)| is_public(path, &self.libdir));
        public.map(|(_, name, _)| name).collect()
    }

    /// Whether one build of the package serves every CPU architecture.
    pub fn suits_any_cpu(&self, package: &Package) -> bool {
        package.regular_files().all(|(_, file)| file.kind == Kind::Other)
            && !package.files.keys().any(|path| self.is_in_libdir(path))
    }

    pub fn is_in_libdir(&self, path: &str) -> bool {
        is_below(path, &self.libdir)
    }

    pub fn summary(&self, role: Role) -> String {
        let summary = &self.component.summary;
        match role {
            Role::Runtime => summary.clone(),
            Role::Tools => format!("{summary} - programs"),
            Role::Development => format!("{summary} - development files"),
        }
    }

    /// Lines without control characters. An empty one separates paragraphs.
    pub fn description(&self, package: &Package) -> Vec<String> {
        let name = &self.component.name;
        let contents = match package.role {
            Role::Runtime if !self.public_libraries(package).is_empty() => "the shared library",
            Role::Runtime => "the run-time files",
            Role::Tools => "the programs",
            Role::Development => "the headers and build files",
        };
        let mut text = self.component.description.clone().unwrap_or_default();
        text += &format!("\n\nThis package holds {contents} of {name}.");
        let gpus = package.gpus();
        if !gpus.is_empty() {
            text += &format!("\nIt has GPU code for {gpus}.");
        }
        let lines = text.trim().lines().map(|line| line.replace(char::is_control, " "));
        lines.flat_map(|line| wrap(line.trim_end())).collect()
    }
}

impl Package {
    /// The GPUs that its files hold code for, which are the ones that it declares.
    pub fn gpus(&self) -> TargetList {
        self.regular_files().flat_map(|(_, file)| &file.gpus).collect()
    }

    pub fn regular_files(&self) -> impl Iterator<Item = (&str, &File)> {
        self.files.iter().filter_map(|(path, entry)| Some((path.as_str(), entry.as_file()?)))
    }

    /// Every shared library: its path, the name that programs ask for, and its file.
    pub fn libraries(&self) -> impl Iterator<Item = (&str, &str, &File)> {
        self.regular_files().filter_map(|(path, file)| match &file.kind {
            Kind::Library { soname } => {
                Some((path, soname.as_deref().unwrap_or(file_name(path)), file))
            }
            _ => None,
        })
    }
}

/// Whether the dynamic linker searches the folder that holds `path`.
fn is_public(path: &str, libdir: &str) -> bool {
    [libdir, "usr/lib"].contains(&folder_of(path))
}

pub(crate) fn plain_name(name: &str) -> String {
    name.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '+', "-")
}

/// Breaks a line that is too long for a terminal. An indented one is laid out on purpose.
fn wrap(line: &str) -> Vec<String> {
    const WIDTH: usize = 76;
    if line.chars().count() <= WIDTH || line.starts_with(' ') {
        return vec![line.into()];
    }
    let mut lines: Vec<String> = Vec::new();
    for word in line.split_whitespace() {
        match lines.last_mut() {
            Some(last) if last.chars().count() + word.chars().count() < WIDTH => {
                *last += &format!(" {word}");
            }
            _ => lines.push(word.into()),
        }
    }
    lines
}
