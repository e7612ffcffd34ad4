//! The text of an ebuild, down to its variables. Its functions are the job of `phases`.

use rocsmith_recipe::{BuildSystem, GpuCode};

use super::distfiles::Distfiles;
use super::shell::{self, escape};
use super::{gpus, license, names, phases};
use crate::job::{Job, url_word};
use crate::model::{Kind, Requirement};

pub(super) fn render(job: &Job, distfiles: &Distfiles) -> String {
    let mut paragraphs = vec![
        vec!["# Written by rocsmith from the component's recipe.".into()],
        vec!["EAPI=8".into()],
        crates(job, distfiles),
        inherit(job),
        origin(job, distfiles),
        terms(job, distfiles),
        dependencies(job, distfiles),
        patches(job),
    ];
    paragraphs.extend(phases::functions(job, distfiles));
    paragraphs.retain(|lines| !lines.is_empty());
    paragraphs.iter().map(|lines| lines.join("\n")).collect::<Vec<_>>().join("\n\n") + "\n"
}

fn crates(job: &Job, distfiles: &Distfiles) -> Vec<String> {
    match (&job.component().build.system, &distfiles.crates[..]) {
        // The eclass takes an empty value for a forgotten one.
        (BuildSystem::Cargo(_), []) => vec!["CRATES=\" \"".into()],
        (_, crates) => shell::list("CRATES", crates.iter().map(|name| escape(name)).collect()),
    }
}

/// A CMake project is always given HIP's compiler; a cargo one only if it needs it.
fn uses_hip(job: &Job) -> bool {
    let component = job.component();
    matches!(component.build.system, BuildSystem::Cmake(_))
        || component.gpu_code == GpuCode::Required
        || phases::commands_name_hip(component)
}

fn inherit(job: &Job) -> Vec<String> {
    let eclass = job.component().build.system.name();
    if !uses_hip(job) {
        return vec![format!("inherit {eclass}")];
    }
    vec![
        format!("ROCM_VERSION={}", shell::word(&job.hip_release(2))),
        "ROCM_SKIP_GLOBALS=1".into(),
        format!("inherit {eclass} rocm"),
    ]
}

fn origin(job: &Job, distfiles: &Distfiles) -> Vec<String> {
    let component = job.component();
    let mut lines = vec![format!("DESCRIPTION=\"{}\"", escape(&component.summary))];
    let homepage = component.homepage.iter().map(|url| escape(&url_word(url)));
    lines.extend(shell::list("HOMEPAGE", homepage.collect()));

    let source = format!("${{P}}.{}", distfiles.ending);
    let (source, crates) = match &distfiles.url {
        Some(url) => (format!("{} -> {source}", escape(url)), "${CARGO_CRATE_URIS}"),
        // The prefix exempts an address from RESTRICT="fetch".
        None => (source, "${CARGO_CRATE_URIS//https:/fetch+https:}"),
    };
    let crates = (!distfiles.crates.is_empty()).then(|| crates.to_string());
    lines.extend(shell::list("SRC_URI", [source].into_iter().chain(crates).collect()));

    let usual = format!("{}-{}", names::package(job.model), names::version(component));
    match &distfiles.top_folder {
        Some(folder) if *folder == usual => {}
        Some(folder) => lines.push(format!("S=\"${{WORKDIR}}/{}\"", escape(folder))),
        None => lines.push("S=\"${WORKDIR}\"".into()),
    }
    lines
}

fn terms(job: &Job, distfiles: &Distfiles) -> Vec<String> {
    let mut lines = vec![
        format!("LICENSE=\"{}\"", license::spell(&job.component().license)),
        "SLOT=\"0/$(ver_cut 1-2)\"".into(),
        format!("KEYWORDS=\"~{}\"", escape(&job.built_on.architecture)),
    ];
    lines.extend(gpus::variables(job));
    if distfiles.url.is_none() {
        lines.push("RESTRICT=\"fetch\"".into());
    }
    lines
}

fn dependencies(job: &Job, distfiles: &Distfiles) -> Vec<String> {
    let build = &job.component().build;
    let hip = uses_hip(job).then(|| ">=dev-util/hip-${ROCM_VERSION}:=".to_string());
    let stack = job.requirements.iter().flat_map(|requirement| atoms(job, requirement));
    let mut lines = shell::list("RDEPEND", hip.into_iter().chain(stack).collect());
    if !lines.is_empty() {
        lines.push("DEPEND=\"${RDEPEND}\"".into());
    }

    let system = match build.system {
        BuildSystem::Cmake(_) => Some("dev-build/rocm-cmake"),
        BuildSystem::Cargo(_) => (!job.requirements.is_empty()).then_some("virtual/pkgconfig"),
    };
    let unpacker = match distfiles.ending {
        "zip" => Some("app-arch/unzip"),
        "tar.zst" => Some("app-arch/zstd"),
        _ => None,
    };
    let mut tools: Vec<String> = unpacker.into_iter().chain(system).map(Into::into).collect();
    // A build may run any program of a component that it depends on.
    let has_programs = |requirement: &&Requirement| {
        let mut files = requirement.on.packages.iter().flat_map(|part| part.regular_files());
        files.any(|(path, file)| file.kind == Kind::Program || path.starts_with("usr/bin/"))
    };
    tools
        .extend(job.requirements.iter().filter(has_programs).map(|tool| names::qualified(tool.on)));
    lines.extend(shell::list("BDEPEND", tools));

    if !build.packages.is_empty() {
        let packages: Vec<&str> = build.packages.iter().map(|name| name.as_str()).collect();
        lines.push(format!("# Also needs what Debian calls: {}", packages.join(", ")));
    }
    lines
}

fn atoms(job: &Job, requirement: &Requirement) -> Vec<String> {
    let (name, component) = (names::qualified(requirement.on), requirement.on.component);
    let least =
        format!(">={name}-{}:={}", names::version(component), gpus::matching(job, component));
    let limit = requirement.below.iter().map(|limit| format!("<{name}-{limit}_alpha"));
    [least].into_iter().chain(limit).collect()
}

fn patches(job: &Job) -> Vec<String> {
    let patches = names::patches(job.component());
    if patches.is_empty() || !phases::patches_are_usual(job.component()) {
        return Vec::new();
    }
    shell::block(
        "PATCHES=(",
        patches.iter().map(|(name, _)| format!("\"${{FILESDIR}}\"/{name}")),
        ")",
    )
}
