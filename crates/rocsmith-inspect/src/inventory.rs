//! What was found under a path. Judging it is the job of `rules`.

use rocsmith_offload::{Detail, GpuCode};
use rocsmith_target::{Target, TargetList};
use serde::Serialize;

use crate::Reservation;

#[derive(Debug, Clone, Default)]
pub struct Inventory {
    /// Every regular file, sorted by path. Those without code count too: their names can promise
    /// data for a GPU.
    pub(crate) all_files: Vec<File>,
    pub(crate) packages: Vec<Package>,
    /// The path that was inspected, as the caller spelled it.
    pub(crate) root: String,
    /// The path is a file, and no package.
    pub(crate) is_one_file: bool,
    pub(crate) detail: Detail,
    /// The caller's own. Those of a package are in its [`Package::gpu_files`].
    pub(crate) reservations: Vec<Reservation>,
}

#[derive(Debug, Clone)]
pub struct File {
    /// Relative to the inspected folder or package, with `/` between its parts.
    /// A package inside a folder is one of those parts.
    pub path: String,
    /// The [`Package::path`] of the package that holds it.
    pub package: Option<String>,
    /// That package's own name, version and format, whatever its file is called.
    pub(crate) package_title: Option<String>,
    pub code: GpuCode,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Package {
    pub path: String,
    /// As a deb, an rpm or a zip of rocsmith's states them.
    pub name: Option<String>,
    pub version: Option<String>,
    /// Empty if it declares no GPUs.
    pub declared: TargetList,
    /// Declared names that are not known targets.
    pub declared_unknown: Vec<String>,
    /// Its files that it declares to be meant for some GPUs only.
    pub gpu_files: Vec<Reservation>,
}

impl Inventory {
    /// The files with GPU code or damage, sorted by path.
    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.all_files.iter().filter(|file| !file.code.is_empty())
    }

    pub fn packages(&self) -> &[Package] {
        &self.packages
    }

    /// Forgets the code that none of `gpus` loads, and the data for other GPUs.
    pub fn keep_only(&mut self, gpus: &TargetList) {
        let devices: Vec<Target> = gpus.iter().flat_map(Target::devices).collect();
        let is_wanted = |code: Target| devices.iter().any(|&device| code.runs_on(device));
        self.all_files.retain(|file| {
            let named = file.named_targets();
            named.is_empty() || named.iter().any(is_wanted) || !file.code.damage.is_empty()
        });
        for bundle in self.all_files.iter_mut().flat_map(|file| &mut file.code.bundles) {
            bundle.code_objects.retain(|object| object.gpu.target().is_some_and(is_wanted));
        }
    }

    /// Every later check asks less of the files that these match.
    pub fn reserve(&mut self, reservations: impl IntoIterator<Item = Reservation>) {
        self.reservations.extend(reservations);
    }

    /// The part of `gpus` that `file` must serve.
    pub(crate) fn duty_of(&self, file: &File, gpus: &TargetList) -> TargetList {
        let packages = self.packages.iter().filter(|package| package.holds(file));
        let declared = packages.flat_map(|package| &package.gpu_files);
        let matching: Vec<_> = (self.reservations.iter().chain(declared))
            .filter(|reservation| self.is_reserved_by(file, reservation))
            .map(|reservation| reservation.narrow(gpus))
            .collect();
        if matching.is_empty() { gpus.clone() } else { matching.iter().flatten().collect() }
    }

    /// A pattern may spell the path as installed, as listed, or as the caller's shell sees it.
    pub(crate) fn is_reserved_by(&self, file: &File, reservation: &Reservation) -> bool {
        let spelled_root = reservation.pattern().starts_with(self.root.trim_start_matches("./"));
        reservation.matches(file.installed_path())
            || reservation.matches(&file.path)
            || (spelled_root
                && reservation.matches(&format!(
                    "{}/{}",
                    self.root.trim_end_matches('/'),
                    file.path
                )))
    }

    /// Every target that some file has code for.
    pub fn targets(&self) -> TargetList {
        let mut targets = TargetList::default();
        for file in self.files() {
            targets.extend(&file.code.targets());
        }
        targets
    }

    /// Every GPU that some package declares. `None` if there is none.
    pub fn declared(&self) -> Option<TargetList> {
        let gpus: TargetList = self.packages.iter().flat_map(|package| &package.declared).collect();
        (!gpus.is_empty()).then_some(gpus)
    }
}

impl File {
    pub(crate) fn name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }

    /// Where the file is once its package is installed, with a `/` at the end unless empty.
    pub(crate) fn installed_folder(&self) -> &str {
        let folder = &self.path[..self.path.len() - self.name().len()];
        let inside = |package: &String| folder.strip_prefix(package.as_str())?.strip_prefix('/');
        self.package.as_ref().and_then(inside).unwrap_or(folder)
    }

    pub(crate) fn installed_path(&self) -> &str {
        &self.path[self.path.len() - self.name().len() - self.installed_folder().len()..]
    }

    /// The GPUs of its code that are not known targets, sorted.
    pub(crate) fn unknown_gpus(&self) -> Vec<String> {
        let gpus = self.code.code_objects().map(|object| &object.gpu);
        let mut names: Vec<_> =
            gpus.filter(|gpu| gpu.target().is_none()).map(ToString::to_string).collect();
        names.sort();
        names.dedup();
        names
    }

    /// The first damage, which is usually the cause of the rest, and how much more there is.
    pub(crate) fn damage_summary(&self) -> Option<String> {
        Some(match self.code.damage.split_first()? {
            (only, []) => only.to_string(),
            (first, rest) => format!("{first} (and {} more)", rest.len()),
        })
    }
}

impl Package {
    pub(crate) fn declare(&mut self, name: &str) {
        match name.parse() {
            Ok(target) => self.declared.extend([target]),
            Err(_) => self.declared_unknown.push(name.escape_debug().to_string()),
        }
    }

    /// A word that cannot be read excuses no file.
    pub(crate) fn reserve(&mut self, word: &str) {
        self.gpu_files.extend(Reservation::from_word(word));
    }

    pub(crate) fn declares_gpus(&self) -> bool {
        !self.declared.is_empty() || !self.declared_unknown.is_empty()
    }

    pub(crate) fn holds(&self, file: &File) -> bool {
        file.package.as_ref() == Some(&self.path)
    }
}
