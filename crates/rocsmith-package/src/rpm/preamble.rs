//! What both kinds of spec say alike: the tags and description of each package, and the changelog.

use rocsmith_diagnostic::Date;
use rocsmith_recipe::{Distro, FieldEdit, Role};

use super::names;
use crate::fields::Fields;
use crate::gpu_code::reservations;
use crate::job::{Job, url_word};
use crate::model::{Kind, Package, Part, Requirement};

/// rpm refuses changelog entries from before 1990.
const EARLIEST_CHANGELOG: u64 = 631_152_000;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Spec {
    /// Wraps files that are finished.
    Binary,
    /// Builds them.
    Source,
}

/// The tags at the top. Each kind of spec adds its own before [`render`].
pub(super) fn header(job: &Job, release: String) -> Fields {
    let component = job.component();
    let mut fields = Fields::default();
    fields
        .add_one("Name", names::main(job.model))
        .add_one("Version", names::version(component))
        .add_one("Release", release)
        .add_one("Summary", escape(&component.summary))
        .add_one("License", escape(&job.combined_license()))
        .add("URL", component.homepage.iter().map(|url| escape(&url_word(url))));
    fields
}

/// Everything above the first script.
pub(super) fn render(job: &Job, mut header: Fields, spec: Spec) -> String {
    let model = job.model;
    let overrides = job.component().overrides(Distro::Fedora);
    let applies = |edit: &&FieldEdit| {
        let field = edit.field.to_ascii_lowercase();
        let is_for_building =
            ["source", "patch", "release", "exclu"].iter().any(|it| field.starts_with(it))
                || (field.starts_with("build") && field != "buildarch");
        // The name is already the chosen one.
        field != "name" && (spec == Spec::Source || !is_for_building)
    };
    let is_main = |package: &&Package| names::package(model, package) == names::main(model);
    let main = model.packages.iter().find(is_main);
    match main {
        Some(runtime) => describe(&mut header, job, runtime, spec),
        // A spec must describe its main package, which without `%files` is not written.
        None => _ = header.add("Description", main_description(job)),
    }
    let of_runtime = overrides.of(Some(Role::Runtime)).filter(|_| main.is_some());
    header.apply(overrides.of(None).chain(of_runtime).filter(applies));
    let mut text = tags_and_description(header, "");
    for package in model.packages.iter().filter(|it| !is_main(it)) {
        let mut fields = Fields::default();
        fields.add_one("Summary", escape(&model.summary(package.part)));
        describe(&mut fields, job, package, spec);
        fields.apply(
            package.role().into_iter().flat_map(|role| overrides.of(Some(role))).filter(applies),
        );
        let name = section_name(job, package);
        text += &format!("\n%package{name}\n{}", tags_and_description(fields, &name));
    }
    text
}

/// What follows `%package`, `%description` and `%files`.
pub(super) fn section_name(job: &Job, package: &Package) -> String {
    let name = names::package(job.model, package);
    match name.strip_prefix(&names::main(job.model)) {
        Some("") => String::new(),
        Some(rest) if rest.starts_with('-') => format!(" {}", &rest[1..]),
        _ => format!(" -n {name}"),
    }
}

fn main_description(job: &Job) -> Vec<String> {
    let component = job.component();
    let text = component.description.as_ref().unwrap_or(&component.summary);
    crate::model::wrap_text(text).iter().map(|line| text_line(&escape(line))).collect()
}

fn tags_and_description(mut fields: Fields, name: &str) -> String {
    let description = fields.take("Description").join("\n");
    let mut text = String::new();
    for (tag, values) in fields.iter() {
        // Empty lines set the groups of tags apart, as they are usually written.
        let gap =
            if ["License", "BuildRequires"].contains(&tag) && name.is_empty() { "\n" } else { "" };
        text += gap;
        for value in values {
            text += &match tag {
                GENERATED => format!("{value}\n"),
                _ => format!("{:<15} {value}\n", format!("{tag}:")),
            };
        }
    }
    format!("{text}\n%description{name}\n{description}\n")
}

/// In place of a tag, for a macro that writes whole lines.
const GENERATED: &str = "%";

fn describe(fields: &mut Fields, job: &Job, package: &Package, spec: Spec) {
    let model = job.model;
    fields
        .add("BuildArch", is_noarch(job, package).then_some("noarch"))
        .add("Requires", requires(job, package, spec));
    match package.part {
        // dnf then installs the data of every GPU, unless the user has asked for that of one. Given
        // a choice between the two, as apt is, it would settle for the data of any one GPU.
        Part::AllGpuData => {
            let any = names::any_gpu_data(model);
            let runtime = Some(names::runtime(model)).filter(|it| *it != names::main(model));
            let runtime = runtime.unwrap_or_else(|| "%{name}".into());
            fields.add_one("Supplements", format!("({runtime} unless {any})"));
        }
        Part::GpuData(_) => {
            fields.add_one(
                "Provides",
                format!("{} = %{{version}}-%{{release}}", names::any_gpu_data(model)),
            );
        }
        // Fedora tracks header-only libraries by this name.
        Part::Files(Role::Development) if model.package(Role::Runtime).is_none() => {
            fields.add_one("Provides", "%{name}-static = %{version}-%{release}");
        }
        Part::Symbols(_) => {
            let ids =
                package.regular_files().filter_map(|(_, file)| file.linking.build_id.as_ref());
            fields.add_one("AutoReqProv", "no");
            fields.add("Provides", ids.map(|id| format!("debuginfo(build-id) = {id}")));
        }
        Part::Files(_) => {}
    }
    // On Fedora, rpm's generators write these.
    if let Some(wheel) =
        model.wheel.as_ref().filter(|_| spec == Spec::Binary && model.holds_wheel(package))
    {
        let modules = crate::python::required(job).into_iter();
        fields
            .add("Requires", wheel.python_release().map(|it| format!("python(abi) = {it}")))
            .add("Requires", modules.map(|module| format!("python3dist({})", module.distribution)))
            .add(
                "Provides",
                model
                    .is_system_wide()
                    .then(|| format!("python3dist({}) = {}", wheel.name, wheel.version)),
            );
    }
    if package.regular_files().any(|(_, file)| file.is_linked()) {
        fields.add(
            "Provides",
            job.crates.used().map(|it| {
                let version = it.version.split('+').next().unwrap_or_default().replace('-', "~");
                format!("bundled(crate({})) = {version}", it.name)
            }),
        );
    }
    let gpus = package.gpus();
    if spec == Spec::Source && package.role().is_some() && !gpus.is_empty() {
        fields.add_one(GENERATED, "%{gpu_provides}");
    } else {
        fields.add("Provides", gpus.iter().map(|gpu| format!("rocm-gpu({})", gpu.file_name())));
    }
    let words = reservations(model, package).into_iter().map(|it| escape(&it.to_word()));
    fields.add("Provides", words.map(|word| format!("rocm-gpu-file({word})")));
    let description = model.description(package, spec == Spec::Binary);
    fields.add("Description", description.iter().map(|line| text_line(&escape(line))));
}

/// A main package without an architecture would take it from its subpackages too.
fn is_noarch(job: &Job, package: &Package) -> bool {
    let model = job.model;
    match package.role() {
        Some(Role::Runtime) => model.packages.iter().all(|package| model.suits_any_cpu(package)),
        _ => model.suits_any_cpu(package),
    }
}

/// rpm's generators add what is linked, and what pkg-config files name.
fn requires(job: &Job, package: &Package, spec: Spec) -> Vec<String> {
    let (noarch, main) = (is_noarch(job, package), names::main(job.model));
    let exact = |sibling| {
        let name = names::capability(job.model, sibling, noarch);
        let name = name.strip_prefix(&main).map_or(name.clone(), |rest| format!("%{{name}}{rest}"));
        format!("{name} = %{{version}}-%{{release}}")
    };
    let mut requires: Vec<String> = job.model.siblings_needed_by(package).map(exact).collect();
    requires
        .extend(job.needs_of(package).flat_map(|(requirement, it)| range(requirement, it, noarch)));
    let holds_bare_code = package.regular_files().any(|(_, file)| file.kind == Kind::DeviceCode);
    match spec {
        Spec::Binary if !package.gpus().is_empty() => {
            requires.push(names::hip_runtime(&job.hip_release(1)))
        }
        Spec::Source if holds_bare_code => requires.push("rocm-hip".into()),
        _ => {}
    }
    if package.needs_hip_development {
        requires.push(names::HIP_DEVELOPMENT.into());
    }
    requires
}

/// From the version that was built against, up to the recipe's limit.
pub(super) fn range(
    requirement: &Requirement,
    needed: &Package,
    from_any_cpu: bool,
) -> Vec<String> {
    let name = names::capability(requirement.on, needed, from_any_cpu);
    let least = format!("{name} >= {}", names::version(requirement.on.component));
    let limit = requirement.below.iter().map(|limit| format!("{name} < {limit}~"));
    [least].into_iter().chain(limit).collect()
}

pub(super) fn changelog(job: &Job) -> String {
    let component = job.component();
    let Date { year, month, day, weekday, .. } =
        Date::from_epoch(job.epoch.max(EARLIEST_CHANGELOG));
    let version = crate::version::full(&component.version, component.revision, Distro::Fedora);
    format!(
        "%changelog\n* {weekday} {month} {day:02} {year} {} - {version}\n- Package {} {}\n",
        escape(job.maintainer()),
        component.name,
        component.version
    )
}

/// Releases of rpm disagree on how to quote a path, but in all of them `?` matches any character.
pub(super) fn path_pattern(path: &str) -> String {
    let is_special = |c: char| c.is_ascii() && !c.is_alphanumeric() && !"/._+-=@:,~".contains(c);
    path.replace(is_special, "?")
}

/// Whether rpm can paste a relative path into a script as it is.
pub(super) fn is_plain_path(path: &str) -> bool {
    path_pattern(path) == path && !path.starts_with(['-', '~'])
}

/// Keeps rpm from expanding macros in `text`, or running `%(commands)`.
pub(super) fn escape(text: &str) -> String {
    // While it looks for the end of a line, rpm skips what follows a backslash.
    let end = if text.ends_with('\\') { "%{nil}" } else { "" };
    text.replace('%', "%%").replace("\\%", "\\%{nil}%") + end
}

/// After expanding a line, rpm still takes `%` for a section and `#`, even indented, for a comment.
fn text_line(line: &str) -> String {
    const NO_BREAK_SPACE: char = '\u{a0}';
    match line.trim_start().starts_with(['%', '#']) {
        true => format!("{NO_BREAK_SPACE}{line}"),
        false => line.into(),
    }
}
