//! The text of a component file for a source tree, with a mark at all that is not known.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use rocsmith_diagnostic::{Error, Result};
use rocsmith_recipe::{Stack, Version, check_name};

use crate::quoted;
use crate::release::{rocm_release, version_in};
use crate::survey::{ProjectOption, Reach, Survey, System};

const CMAKE_PACKAGES: &str = include_str!("../data/cmake-packages.toml");
const MARK: &str = "# CHECK:";
/// Where Debian's name is not `python3-` and the distribution's. Empty: it is always there.
const PYTHON_PACKAGES: [(&str, &str); 3] =
    [("pyyaml", "python3-yaml"), ("setuptools", ""), ("wheel", "")];

/// What is known of a source from outside its files.
#[derive(Default)]
pub struct Hints {
    pub name: Option<String>,
    pub version: Option<Version>,
    pub homepage: Option<String>,
    /// The names of its tag, file and folder, the most telling first.
    pub labels: Vec<String>,
    /// The keys of `[source]`.
    pub source: Vec<(&'static str, String)>,
}

pub struct Draft {
    pub name: String,
    pub version: String,
    pub text: String,
    /// Each is marked in the text too.
    pub doubts: Vec<String>,
}

/// Where what a project looks for comes from.
#[derive(Default)]
struct Needs {
    components: BTreeSet<String>,
    packages: BTreeSet<String>,
    unknown: Vec<String>,
    /// Only with other options.
    optional: Vec<String>,
}

impl Draft {
    pub fn of(root: &Path, hints: &Hints, stack: &Stack) -> Result<Draft> {
        let survey = &Survey::of(root)?;
        let mut draft = Draft {
            name: name(survey, hints)?,
            version: String::new(),
            text: String::new(),
            doubts: Vec::new(),
        };
        let needs = &needs(survey, &draft.name, stack);
        draft.describe(survey, hints);
        draft.list("depends", &needs.components);
        if !survey.has_gpu_code {
            draft.set("gpu-code", "none");
        }
        draft.text += "\n[source]\n";
        hints.source.iter().for_each(|(key, value)| draft.set(key, value));
        draft.build(survey, needs);
        Ok(draft)
    }

    fn set(&mut self, key: &str, value: &str) {
        self.text += &format!("{key} = {}\n", quoted(value));
    }

    fn list(&mut self, key: &str, values: &BTreeSet<String>) {
        if !values.is_empty() {
            let values = Vec::from_iter(values.iter().map(|value| quoted(value)));
            self.text += &format!("{key} = [{}]\n", values.join(", "));
        }
    }

    fn doubt(&mut self, text: &str) {
        self.text += &format!("{MARK} {}\n", one_line(text));
        self.doubts.push(one_line(text));
    }

    fn set_or(&mut self, key: &str, value: Option<&str>, fallback: &str, doubt: &str) {
        if value.is_none() {
            self.doubt(doubt);
        }
        self.set(key, value.unwrap_or(fallback));
    }

    fn describe(&mut self, survey: &Survey, hints: &Hints) {
        let version = (hints.version.clone())
            .or_else(|| rocm_release(&hints.labels, survey.uses_rocm_cmake))
            .or_else(|| survey.version.as_ref()?.parse().ok())
            .or_else(|| Some(hints.labels.iter().find_map(|label| version_in(label))?.1));
        let version = version.map(|version| version.to_string());
        self.set_or("version", version.as_deref(), "0", "the source names no version");
        self.version = version.unwrap_or_else(|| "0".into());
        let summary = survey.summary.as_deref().map(one_line).filter(|it| !it.is_empty());
        self.set_or(
            "summary",
            summary.as_deref(),
            &self.name.clone(),
            "the source has no summary of one line",
        );
        if let Some(url) =
            survey.homepage.as_ref().or(hints.homepage.as_ref()).filter(|it| is_public(it))
        {
            self.set("homepage", &one_line(url));
        }
        if survey.license.as_ref().is_some_and(|it| it.contains("GPL-") && it.contains("-only")) {
            self.doubt("the files' headers may allow later versions of the licence: `-or-later`");
        }
        let unknown = "the licence was not recognised; give its SPDX expression";
        self.set_or("license", survey.license.as_deref(), "LicenseRef-unknown", unknown);
    }

    fn build(&mut self, survey: &Survey, needs: &Needs) {
        self.text += "\n[build]\n";
        let system = match survey.system {
            System::Cmake => "cmake",
            System::Cargo => "cargo",
            System::Python => "python",
            System::Configure | System::Make | System::Unknown => "script",
        };
        self.set("system", system);
        for name in &needs.unknown {
            self.doubt(&format!(
                "it looks for {name}, which is neither a component nor a known package"
            ));
        }
        for folder in &survey.unread {
            self.doubt(&format!(
                "it adds the folder {folder}, which was not found; a submodule, perhaps"
            ));
        }
        self.list("packages", &needs.packages);
        if !needs.optional.is_empty() {
            self.text +=
                &format!("# With other options it also looks for {}.\n", needs.optional.join(", "));
        }
        match survey.system {
            System::Cmake => self.options(&survey.options),
            System::Cargo => self.cargo(survey),
            System::Python => {}
            System::Configure | System::Make | System::Unknown => self.script(survey.system),
        }
    }

    fn options(&mut self, options: &[ProjectOption]) {
        if !options.is_empty() {
            self.text += "\n# The project's options. Those in comments show their defaults.\n[build.options]\n";
        }
        for ProjectOption { name, help, default, is_turned_off } in options {
            let is_bare = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
            let key = if is_bare { name.clone() } else { quoted(name) };
            let line = match is_turned_off {
                true => format!("{key} = \"OFF\""),
                false => format!("# {key} = {}", quoted(default)),
            };
            self.text += format!("{line}  # {}", one_line(help)).trim_end_matches([' ', '#']);
            self.text += "\n";
        }
    }

    fn cargo(&mut self, survey: &Survey) {
        match &survey.name {
            Some(name) if *name == self.name => {}
            Some(name) => self.set("crate", name),
            None => self.doubt("this is a workspace; name the package to build in `crate`"),
        }
        self.text += "\n[install]\n";
        if survey.programs.is_empty() {
            self.doubt("it has no program; say what to install");
        }
        let fallback = [self.name.clone()];
        for program in if survey.programs.is_empty() { &fallback[..] } else { &survey.programs } {
            self.set(
                &quoted(&format!("{{bindir}}/{program}")),
                &format!("{{artifacts}}/{program}"),
            );
        }
    }

    fn script(&mut self, system: System) {
        self.doubt(match system {
            System::Unknown => "no build system was recognised; correct these commands",
            _ => "these commands are the usual ones; the project may take others",
        });
        let (configure, folders) = match system {
            System::Configure => {
                (r#"["./configure", "--prefix={prefix}", "--libdir={libdir}"], "#, "")
            }
            _ => ("", r#", "PREFIX={prefix}", "LIBDIR={libdir}""#),
        };
        self.text += &format!(
            "commands = [{configure}[\"make\"]]\n\
             install-commands = [[\"make\", \"install\", \"DESTDIR={{destdir}}\"{folders}]]\n"
        );
    }
}

/// A login in an address would end up in every package.
fn is_public(url: &str) -> bool {
    url.split('/').nth(2).is_some_and(|host| !host.contains('@'))
}

fn one_line(text: &str) -> String {
    let words =
        text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|it| !it.is_empty());
    Vec::from_iter(words).join(" ")
}

fn plain(name: &str) -> String {
    name.to_lowercase().replace(['_', '.', ' '], "-")
}

fn name(survey: &Survey, hints: &Hints) -> Result<String> {
    let from_label = |label: &String| {
        let start = version_in(label).map_or(label.as_str(), |(start, _)| start);
        plain(start.trim_end_matches('v').trim_end_matches(['-', '_']).trim_end_matches("-rocm"))
    };
    let found =
        survey.name.iter().map(|name| plain(name)).chain(hints.labels.iter().rev().map(from_label));
    let mut names = hints.name.iter().cloned().chain(found.filter(|name| check_name(name).is_ok()));
    let name = names.next().ok_or_else(|| {
        Error::bad_input("the source does not say what it is called").help("name it with `--name`")
    })?;
    check_name(&name).map(|()| name)
}

fn needs(survey: &Survey, own: &str, stack: &Stack) -> Needs {
    let table: BTreeMap<String, String> = toml::from_str(CMAKE_PACKAGES).unwrap_or_default();
    let debian = |name: &str| match survey.system {
        System::Python => {
            let irregular = PYTHON_PACKAGES.iter().find(|(it, _)| *it == plain(name));
            Some(
                irregular
                    .map_or_else(|| format!("python3-{}", plain(name)), |(_, it)| it.to_string()),
            )
        }
        _ => table.get(&name.to_lowercase()).cloned(),
    };
    let mut needs = Needs::default();
    for (name, reach) in survey.wants.iter().filter(|(name, _)| plain(name) != plain(own)) {
        let component = stack.components().find(|it| plain(&it.name) == plain(name));
        match (component, debian(name), reach) {
            (None, Some(package), _) if package.is_empty() => {}
            (.., Reach::Never) => needs.optional.push(one_line(name)),
            (Some(component), ..) => _ = needs.components.insert(component.name.clone()),
            // Documents are not packaged, and a project that finds this would only offer to make them.
            (None, Some(package), _) if package == "doxygen" => needs.optional.push(name.clone()),
            (None, Some(package), _) => _ = needs.packages.insert(package),
            (None, None, _) => needs.unknown.push(name.clone()),
        }
    }
    needs
}
