//! The text of an ebuild, down to its variables. Its functions are the job of `phases`.

use rocsmith_recipe::{BuildSystem, Distro};

use super::distfiles::Distfiles;
use super::{gpus, license, names, phases, shell, use_flags};
use crate::Pristine;
use crate::fields::Fields;
use crate::job::{Job, url_word};
use crate::model::{Kind, Requirement};
use crate::source::patches::PortablePatch;
use crate::source::script::escape;
use crate::{python, source};

/// The variables of each paragraph, in order. Any other goes with the licence.
const PARAGRAPHS: [&[&str]; 6] = [
    &["CRATES"],
    &[
        "ROCM_VERSION",
        "ROCM_SKIP_GLOBALS",
        "RUST_MIN_VER",
        "DISTUTILS_USE_PEP517",
        "PYTHON_COMPAT",
        INHERIT,
    ],
    &["DESCRIPTION", "HOMEPAGE", "SRC_URI", "S"],
    &["LICENSE", "SLOT", "KEYWORDS", "IUSE", "REQUIRED_USE", "RESTRICT"],
    &["RDEPEND", "DEPEND", "BDEPEND", "PDEPEND", "IDEPEND"],
    &["PATCHES"],
];
const OTHERS: usize = 3;
const OLDEST_RUST: [u32; 3] = [1, 74, 1];
/// Each one's module, and the eclass's name for it.
const PYTHON_BACKENDS: [(&str, &str); 8] = [
    ("flit_core", "flit"),
    ("hatchling", "hatchling"),
    ("maturin", "maturin"),
    ("mesonpy", "meson-python"),
    ("pdm", "pdm-backend"),
    ("poetry", "poetry"),
    ("scikit_build_core", "scikit-build-core"),
    ("setuptools", "setuptools"),
];
const INHERIT: &str = "inherit";
const ARRAYS: [&str; 4] = ["PATCHES", "PYTHON_COMPAT", "DOCS", "CMAKE_SKIP_TESTS"];

pub(super) fn render(
    job: &Job,
    pristine: &Pristine,
    distfiles: &Distfiles,
    series: &[PortablePatch],
) -> String {
    let mut fields = Fields::default();
    for name in PARAGRAPHS.concat() {
        fields.take(name);
    }
    add_eclasses(job, pristine, distfiles, &mut fields);
    let functions = phases::functions(job, distfiles);
    let counts_jobs = functions.iter().flatten().any(|line| line.contains(phases::JOBS));
    fields.add(INHERIT, counts_jobs.then_some("multiprocessing"));
    fields.add(INHERIT, source::is_script_for_gcc(job.component()).then_some("toolchain-funcs"));
    add_origin(job, distfiles, &mut fields);
    add_terms(job, distfiles, &mut fields);
    add_dependencies(job, distfiles, &mut fields);
    fields.add(
        "PATCHES",
        series.iter().map(|patch| format!("\"${{FILESDIR}}\"/${{P}}-{}", patch.name)),
    );
    fields.apply(job.component().overrides(Distro::Gentoo).of(None));
    // These are the ebuild's path.
    fields.take("CATEGORY");
    fields.take("PN");

    let mut paragraphs = vec![Vec::new(); PARAGRAPHS.len()];
    for (name, values) in fields.iter() {
        let place = PARAGRAPHS.iter().position(|names| names.contains(&name)).unwrap_or(OTHERS);
        paragraphs[place].extend(match name {
            INHERIT => vec![format!("inherit {}", values.join(" "))],
            _ if ARRAYS.contains(&name) => shell::block(&format!("{name}=("), values.to_vec(), ")"),
            _ => shell::list(name, values),
        });
    }
    paragraphs.insert(0, vec!["EAPI=8".into()]);
    paragraphs.extend(functions);
    paragraphs.retain(|lines| !lines.is_empty());
    paragraphs.iter().map(|lines| lines.join("\n")).collect::<Vec<_>>().join("\n\n") + "\n"
}

/// Whether the component's version is that of the ROCm release, as with AMD's own libraries.
fn is_part_of_rocm(job: &Job) -> bool {
    job.component().version.to_string().starts_with(&format!("{}.", job.hip_release(2)))
}

fn add_eclasses(job: &Job, pristine: &Pristine, distfiles: &Distfiles, fields: &mut Fields) {
    let component = job.component();
    fields.add(INHERIT, names::eclass(component));
    if component.build.is_python() {
        let backend = source::python_backend(pristine);
        let known = PYTHON_BACKENDS.iter().find(|(module, _)| *module == backend);
        fields
            .add_one("DISTUTILS_USE_PEP517", known.map_or("standalone", |(_, name)| name))
            .add_one("PYTHON_COMPAT", "python3_{12..14}");
    }
    if let BuildSystem::Cargo(_) = component.build.system {
        // The eclass takes an empty value for a forgotten one.
        fields.add("CRATES", distfiles.crates.is_empty().then_some(" "));
        fields.add("CRATES", distfiles.crates.iter().map(|name| escape(name)));
        let in_full = |it: String| if it.matches('.').count() == 1 { it + ".0" } else { it };
        // The eclass refuses a version below the oldest that it knows.
        let is_known = |it: &String| {
            Vec::from_iter(it.split('.').flat_map(str::parse::<u32>)) >= OLDEST_RUST.into()
        };
        fields.add("RUST_MIN_VER", source::rust_version(pristine).map(in_full).filter(is_known));
    }
    if component.uses_hip() || component.test.as_ref().is_some_and(|test| test.needs_gpu) {
        let release = if is_part_of_rocm(job) { "${PV}".into() } else { job.hip_release(2) + ".0" };
        fields
            .add_one("ROCM_VERSION", release)
            .add("ROCM_SKIP_GLOBALS", (!gpus::are_gentoos(job)).then_some("1"))
            .add_one(INHERIT, "rocm");
    }
}

fn add_origin(job: &Job, distfiles: &Distfiles, fields: &mut Fields) {
    let (component, upstream) = (job.component(), &distfiles.upstream);
    let version = component.version.to_string();
    let with_variable =
        |text: &str| match version == names::version(component) && version.contains('.') {
            true => Vec::from_iter(text.split(&version).map(escape)).join("${PV}"),
            false => escape(text),
        };
    // The prefix exempts an address from RESTRICT="fetch".
    let (exempt, crates) = match distfiles.shipped.is_empty() {
        true => ("", "${CARGO_CRATE_URIS}"),
        false => ("fetch+", "${CARGO_CRATE_URIS//https:/fetch+https:}"),
    };
    let entry = |url: Option<String>, end: String| match url {
        Some(url) => format!("{exempt}{url} -> ${{P}}{end}"),
        None => format!("${{P}}{end}"),
    };
    let source = entry(upstream.url.as_deref().map(with_variable), format!(".{}", upstream.ending));
    let extras = distfiles.extras.iter();
    let extras = extras.map(|it| entry(it.url.as_deref().map(escape), format!("-{}", it.name)));
    let project = component.build.cmake().and_then(|cmake| cmake.dir.as_ref());
    let usual = format!("{}-{}", names::package(component), names::version(component));
    let folder = match &upstream.top_folder {
        Some(folder) if *folder == usual => None,
        Some(folder) => Some(format!("${{WORKDIR}}/{}", with_variable(folder))),
        None => Some("${WORKDIR}".into()),
    };
    fields
        .add_one("DESCRIPTION", escape(&component.summary))
        .add("HOMEPAGE", component.homepage.iter().map(|url| escape(&url_word(url))))
        .add_one("SRC_URI", source)
        .add("SRC_URI", extras)
        .add("SRC_URI", (!distfiles.crates.is_empty()).then_some(crates))
        .add("S", folder)
        .add(
            "CMAKE_USE_DIR",
            project.map(|dir| format!("${{S}}/{}", escape(&dir.to_string_lossy()))),
        );
}

fn add_terms(job: &Job, distfiles: &Distfiles, fields: &mut Fields) {
    let component = job.component();
    let licenses =
        [vec![component.license.clone()], job.crates.licenses_beside(&component.license)];
    let flags = use_flags::of(component);
    let has_test_flag = flags.iter().any(|flag| flag.name == "test");
    let flags = flags.iter().map(|it| format!("{}{}", if it.is_on { "+" } else { "" }, it.name));
    fields
        .add("LICENSE", licenses.concat().iter().map(|it| license::spell(it)))
        .add_one("SLOT", "0/$(ver_cut 1-2)")
        .add_one("KEYWORDS", format!("~{}", escape(&job.built_on.architecture)))
        .add("IUSE", Some(Vec::from_iter(flags).join(" ")).filter(|row| !row.is_empty()));
    gpus::add_flags(job, fields);
    // A cargo source comes without the crates that only its own tests use, and the tests of a
    // script or a wheel have no known way to be run.
    let is_untestable = match component.build.system {
        BuildSystem::Cmake(_) => false,
        BuildSystem::Cargo(_) => component.test.is_none(),
        BuildSystem::Python | BuildSystem::Script => {
            phases::built_test_program(component).is_none()
        }
    };
    let restrictions = [
        (!distfiles.shipped.is_empty()).then_some("fetch"),
        if is_untestable { Some("test") } else { has_test_flag.then_some("!test? ( test )") },
    ];
    let restrictions = Vec::from_iter(restrictions.into_iter().flatten()).join(" ");
    fields.add("RESTRICT", Some(restrictions).filter(|text| !text.is_empty()));
}

fn add_dependencies(job: &Job, distfiles: &Distfiles, fields: &mut Fields) {
    let hip = job.component().uses_hip().then(|| match is_part_of_rocm(job) {
        true => "dev-util/hip:${SLOT}".to_string(),
        false => ">=dev-util/hip-${ROCM_VERSION}:=".into(),
    });
    let (libraries, tools): (Vec<_>, Vec<_>) =
        source::needs(job, Distro::Gentoo).into_iter().partition(|need| need.is_library);
    let linked = job.requirements.iter().filter(|requirement| !requirement.is_tool);
    let stack = linked.flat_map(|requirement| atoms(job, requirement));
    let modules = python::required(job).into_iter().flat_map(|module| {
        let names = job.stack.dependency_names.in_distro(Distro::Gentoo, &module.debian);
        names.unwrap_or_else(|| vec![format!("dev-python/{}", module.distribution)])
    });
    let to_run = hip.into_iter().chain(stack).chain(libraries.into_iter().map(|it| it.name));
    let to_run = Vec::from_iter(to_run.chain(modules.map(|it| it + "[${PYTHON_USEDEP}]")));
    let unpackers = [("zip", "app-arch/unzip"), ("tar.zst", "app-arch/zstd")].into_iter();
    let unpackers = unpackers.filter(|(ending, _)| {
        distfiles.upstream.ending == *ending
            || distfiles.extras.iter().any(|it| it.name.ends_with(ending))
    });
    // A build may run any program of a component that it depends on.
    let has_programs = |requirement: &&Requirement| {
        let mut files = requirement.on.packages.iter().flat_map(|part| part.regular_files());
        requirement.is_tool
            || files.any(|(path, file)| file.kind == Kind::Program || path.starts_with("usr/bin/"))
    };
    let programs = job.requirements.iter().filter(has_programs);
    fields
        .add("DEPEND", (!to_run.is_empty()).then_some("${RDEPEND}"))
        .add("RDEPEND", to_run)
        .add("BDEPEND", unpackers.map(|(_, package)| package))
        .add("BDEPEND", tools.into_iter().map(|it| it.name))
        .add("BDEPEND", programs.map(|tool| names::qualified(tool.on.component)));
}

fn atoms(job: &Job, requirement: &Requirement) -> Vec<String> {
    let component = requirement.on.component;
    let name = names::qualified(component);
    let least =
        format!(">={name}-{}:={}", names::version(component), gpus::matching(job, component));
    let limit = requirement.below.iter().map(|limit| format!("<{name}-{limit}_alpha"));
    [least].into_iter().chain(limit).collect()
}
