//! A recipe's options, commands and install map as lines of shell.
//! Text from a recipe reaches a rules file, a spec or an ebuild only through here.

use std::collections::BTreeMap;

use rocsmith_recipe::{BuildSystem, Component, Distro, InstallFrom, InstallRule};
use rocsmith_recipe::{Placeholder, Template};
use rocsmith_toolchain::{CMAKE_FLAG_VARIABLES, host_only};

use crate::job::Job;
use crate::model::{Entry, Kind, Model, folder_of};

/// Which one a project reads depends on its age, and on how it compiles HIP.
pub(crate) const GPU_VARIABLES: [&str; 3] =
    ["GPU_TARGETS", "AMDGPU_TARGETS", "CMAKE_HIP_ARCHITECTURES"];
/// rocm-cmake would add links and wrapper headers for the layout of ROCm 4.
const WITHOUT_OLD_LAYOUT: [&str; 2] =
    ["-DROCM_SYMLINK_LIBS=OFF", "-DBUILD_FILE_REORG_BACKWARD_COMPATIBILITY=OFF"];
/// CMake 4 refuses projects that ask for a version older than this.
pub(crate) const OLDEST_POLICIES: &str = "-DCMAKE_POLICY_VERSION_MINIMUM=3.5";

/// Stands for a line break where a command has to stay on one line.
pub(crate) const NEWLINE: &str = "${newline}";
pub(crate) const DEFINE_NEWLINE: &str = r"newline=$(printf '\nx'); newline=${newline%x}";

/// Makes `text` literal between double quotes.
pub(crate) fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        if matches!(c, '\\' | '"' | '$' | '`') {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// Like [`escape`], with [`NEWLINE`] for line breaks.
pub(crate) fn escape_to_one_line(text: &str) -> String {
    escape(text).replace('\n', NEWLINE)
}

/// `escaped` is fit to stand between double quotes, and gets them only if it needs them.
pub(crate) fn quote(escaped: String) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:,+@".contains(c);
    // Anywhere else, `=` could make the word an assignment.
    let is_option = escaped.starts_with('-');
    match !escaped.is_empty() && escaped.chars().all(|c| is_plain(c) || (c == '=' && is_option)) {
        true => escaped,
        false => format!("\"{escaped}\""),
    }
}

/// The recipe's CMake options, with those for `distro` on top.
pub(crate) fn cmake_options(component: &Component, distro: Distro) -> BTreeMap<&String, &String> {
    let BuildSystem::Cmake(cmake) = &component.build.system else { return BTreeMap::new() };
    cmake.options.iter().chain(&component.overrides(distro).options).collect()
}

/// The CMake options with which a distro installs the very files that rocsmith found.
pub(crate) fn as_rocsmith_builds(job: &Job, distro: Distro) -> Vec<String> {
    let mut options = Vec::from(WITHOUT_OLD_LAYOUT.map(String::from));
    let mut files = job.model.packages.iter().flat_map(|package| package.regular_files());
    let keeps_runpath = files.any(|(_, file)| {
        let runpath = file.linking.cleaned_runpath.as_ref().or(file.linking.runpath.as_ref());
        runpath.is_some_and(|runpath| !runpath.is_empty())
    });
    options.extend((!keeps_runpath).then(|| "-DCMAKE_SKIP_INSTALL_RPATH=ON".into()));
    // Fedora's macro and Gentoo's eclass switch it on, whatever the project's own default.
    let mut given = cmake_options(job.component(), distro).into_keys();
    if distro != Distro::Debian && !given.any(|name| name.starts_with("BUILD_SHARED_LIBS")) {
        options.push("-UBUILD_SHARED_LIBS".into());
    }
    options
}

/// Shell as it is written inside one kind of file.
pub(crate) struct Dialect<'a> {
    /// Makes text literal between double quotes.
    pub escape: fn(&str) -> String,
    /// A placeholder, for use between double quotes.
    pub value: &'a dyn Fn(Placeholder) -> String,
}

impl Dialect<'_> {
    pub fn word(&self, text: &str) -> String {
        quote((self.escape)(text))
    }

    pub fn argument(&self, word: &Template) -> String {
        quote(self.text(word))
    }

    pub fn command(&self, words: &[Template]) -> String {
        Vec::from_iter(words.iter().map(|word| self.argument(word))).join(" ")
    }

    pub fn options(&self, component: &Component, distro: Distro) -> Vec<String> {
        let options = cmake_options(component, distro).into_iter();
        options.map(|(name, value)| self.option(name, value)).collect()
    }

    /// A recipe's compiler and linker flags follow the distro's, which they would otherwise replace.
    pub fn option(&self, name: &str, value: &str) -> String {
        let mut variables = CMAKE_FLAG_VARIABLES.into_iter();
        let Some((_, distros)) = variables.find(|(it, _)| name.split(':').next() == Some(it))
        else {
            return format!("-D{name}={}", self.word(value));
        };
        let dollar = (self.escape)("$").replace('\\', "");
        let may_be_hip = ["CXXFLAGS", "HIPFLAGS"].contains(&distros);
        let own = if may_be_hip { host_only(value) } else { value.into() };
        format!("-D{name}=\"{dollar}{{{distros}}} {}\"", (self.escape)(&own))
    }

    fn text(&self, template: &Template) -> String {
        template.render(self.escape, self.value)
    }

    /// The commands that carry out the install map below the folder `root`.
    pub fn install(&self, model: &Model, root: &str) -> Vec<String> {
        let mut lines = Vec::new();
        let mut folders = std::collections::BTreeSet::new();
        for rule in &model.component.install {
            let to = format!("{root}{}", self.text(&rule.to));
            let (folder, to) = (quote(folder_of(&to).into()), quote(to));
            let from = |template| self.argument(template);
            let line = match (&rule.from, file_mode(model, rule)) {
                (InstallFrom::Copy(file), Some(mode)) => {
                    lines.push(format!("install -D -m {mode:o} -- {} {to}", from(file)));
                    continue;
                }
                (InstallFrom::Copy(folder), None) => format!("cp -RHT -- {} {to}", from(folder)),
                (InstallFrom::Link(target), _) => format!("ln -sfT -- {} {to}", from(target)),
                (InstallFrom::Template(file), mode) => {
                    let runs = (mode == Some(0o755)).then(|| format!(" && chmod +x {to}"));
                    format!("fill_in < {} > {to}{}", from(file), runs.unwrap_or_default())
                }
            };
            lines.extend(folders.insert(folder.clone()).then(|| format!("mkdir -p {folder}")));
            lines.push(line);
        }
        lines
    }

    /// The arguments for the `sed` that [`Self::install`] calls `fill_in`, if it calls it.
    pub fn fill_in(&self, component: &Component) -> Option<Vec<String>> {
        let substitution =
            |&it: &Placeholder| format!("-e \"s|@{}@|{}|g\"", it.name(), (self.value)(it));
        let mut origins = component.install.iter().map(|rule| &rule.from);
        origins
            .any(|from| matches!(from, InstallFrom::Template(_)))
            .then(|| Placeholder::INSTALLED.iter().map(substitution).collect())
    }
}

/// `None` unless the rule installs a single file.
pub(crate) fn file_mode(model: &Model, rule: &InstallRule) -> Option<u32> {
    let to = rule.to.expand(|it| model.layout.value(it, &model.component.version));
    match model.files().chain(&model.left_out).find(|(path, _)| **path == to[1..])? {
        (_, Entry::File(file)) if file.kind == Kind::DeviceCode => Some(0o644),
        (_, Entry::File(file)) if file.executable || file.is_linked() => Some(0o755),
        (_, Entry::File(_)) => Some(0o644),
        _ => None,
    }
}
