//! A binary package's `control` file.

use super::names;
use crate::job::{Job, url_word};
use crate::model::{Kind, Package, Role};

/// `linked` is what `dpkg-shlibdeps` found. `size` is in KiB.
pub(crate) fn render(job: &Job, package: &Package, linked: &[String], size: u64) -> String {
    let (model, component) = (job.model, job.component());
    let (name, source) = (names::package(model, package), names::source(model));
    let section = match package.role {
        Role::Development => "libdevel",
        _ if !model.public_libraries(package).is_empty() => "libs",
        _ => "science",
    };
    let fields = [
        ("Package", name.clone()),
        ("Source", if source == name { String::new() } else { source }),
        ("Version", names::full_version(component)),
        ("Architecture", names::architecture(job, package).into()),
        ("Maintainer", job.maintainer.into()),
        ("Installed-Size", size.to_string()),
        ("Depends", depends(job, package, linked).join(", ")),
        ("Section", section.into()),
        ("Priority", "optional".into()),
        ("Multi-Arch", if is_co_installable(job, package) { "same" } else { "" }.into()),
        ("Homepage", component.homepage.as_deref().map(url_word).unwrap_or_default()),
        ("X-ROCm-GPU-Architecture", package.gpus().join(" ")),
        ("Description", description(job, package)),
    ];
    let fields = fields.into_iter().filter(|(_, value)| !value.is_empty());
    fields.map(|(field, value)| format!("{field}: {value}\n")).collect()
}

fn depends(job: &Job, package: &Package, linked: &[String]) -> Vec<String> {
    let version = names::full_version(job.component());
    let siblings = job.model.siblings_needed_by(package);
    let mut depends: Vec<String> = siblings
        .map(|sibling| format!("{} (= {version})", names::package(job.model, sibling)))
        .collect();
    for (requirement, needed) in job.needs_of(package) {
        let name = names::package(requirement.on, needed);
        depends.push(format!("{name} (>= {})", names::upstream_version(requirement.on.component)));
        depends.extend(requirement.below.iter().map(|limit| format!("{name} (<< {limit}~)")));
    }

    // On a host, HIP may have come from AMD's own packages.
    let hip = |debian: String, amd: &str| match job.built_on.kind.as_str() {
        "host" => format!("{debian} | {amd}"),
        _ => debian,
    };
    let runtime = hip(format!("libamdhip64-{}", job.hip_release(1)), "hip-runtime-amd");
    let implied = [
        (!package.gpus().is_empty()).then_some(runtime),
        package.needs_hip_development.then(|| hip("libamdhip64-dev".into(), "hip-dev")),
    ];
    // Each of these gives way to an earlier, stricter relation with the same package.
    for relation in linked.iter().cloned().chain(implied.into_iter().flatten()) {
        if !depends.iter().any(|known| package_of(known) == package_of(&relation))
            || relation.contains("(<")
        {
            depends.push(relation);
        }
    }
    depends
}

fn package_of(relation: &str) -> &str {
    relation.split(' ').next().unwrap_or(relation)
}

/// Whether its builds for two CPU architectures can be installed side by side.
fn is_co_installable(job: &Job, package: &Package) -> bool {
    let is_shareable = |path: &str, kind: &Kind| {
        job.model.is_in_libdir(path) || (*kind == Kind::Other && !path.starts_with("usr/lib"))
    };
    !job.model.suits_any_cpu(package)
        && package.regular_files().all(|(path, file)| is_shareable(path, &file.kind))
}

fn description(job: &Job, package: &Package) -> String {
    let continuation = |line: String| match line.as_str() {
        "" => "\n .".into(),
        // A full stop after the first space is markup.
        _ if line.starts_with('.') => format!("\n  {line}"),
        _ => format!("\n {line}"),
    };
    let lines: String = job.model.description(package).into_iter().map(continuation).collect();
    job.model.summary(package.role) + &lines
}
