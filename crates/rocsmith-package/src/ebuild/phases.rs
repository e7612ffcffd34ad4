//! The functions of an ebuild, which do what the recipe's `[build]` and `[install]` say.

use std::collections::BTreeSet;

use rocsmith_recipe::{BuildSystem, CargoBuild, CmakeBuild, Component, Distro, HipDriver};
use rocsmith_recipe::{InstallFrom, InstallRule, Placeholder, Template};

use super::distfiles::Distfiles;
use super::shell::{block, function, or_die};
use super::{gpus, names, use_flags};
use crate::job::Job;
use crate::model::{Kind, folder_of};
use crate::source::script::{self, Dialect, escape};
use crate::source::{commands_name, listing};

const EPREFIX: &str = "${EPREFIX}";
const HIP_COMPILER: &str = "$(hipconfig --hipclangpath)/clang++";
const SCRATCH: &str = "${T}/build";

/// Each as its lines, which are none where the eclass's own function will do.
pub(super) fn functions(job: &Job, distfiles: &Distfiles) -> Vec<Vec<String>> {
    let component = job.component();
    let value = |placeholder| value(component, placeholder, EPREFIX);
    let dialect = &Dialect { escape, value: &value };
    let configure = match &component.build.system {
        BuildSystem::Cmake(cmake) => configure_cmake(job, cmake, dialect),
        BuildSystem::Cargo(cargo) => configure_cargo(component, cargo, dialect),
    };
    let bodies = [
        ("pkg_nofetch", nofetch(distfiles)),
        ("src_unpack", unpack(component, distfiles)),
        ("src_configure", configure),
        ("src_compile", compile(job, dialect)),
        ("src_test", test(component, dialect)),
        ("src_install", install(job, dialect)),
    ];
    let needed = bodies.into_iter().filter(|(_, body)| !body.is_empty());
    needed.map(|(name, body)| function(name, body)).collect()
}

fn nofetch(distfiles: &Distfiles) -> Vec<String> {
    let advice = |_| {
        format!(
            "einfo \"Copy distfiles/${{P}}.{} from this overlay into DISTDIR.\"",
            distfiles.upstream.ending
        )
    };
    distfiles.shipped.iter().map(advice).collect()
}

/// EAPI 8 cannot unpack zstd.
fn unpack(component: &Component, distfiles: &Distfiles) -> Vec<String> {
    if distfiles.upstream.ending != "tar.zst" {
        return Vec::new();
    }
    let mut lines = vec![r#"tar --zstd -xof "${DISTDIR}/${P}.tar.zst" || die"#.to_string()];
    if matches!(component.build.system, BuildSystem::Cargo(_)) {
        lines.push("cargo_src_unpack".into());
    }
    lines
}

fn configure_cmake(job: &Job, cmake: &CmakeBuild, dialect: &Dialect) -> Vec<String> {
    let mut lines = vec![match cmake.driver {
        HipDriver::Clang => "rocm_use_clang".into(),
        HipDriver::Hipcc => "rocm_use_hipcc".into(),
    }];
    lines.extend(gpus::selection(job));
    let flags = use_flags::of(job.component());
    let option = |(name, value): (&String, &String)| match flags.iter().find(|it| it.switch == name)
    {
        Some(flag) => format!("-D{name}=$(usex {} ON OFF)", flag.name),
        None => dialect.option(name, value),
    };
    let arguments = (script::GPU_VARIABLES.iter().map(|name| format!("-D{name}=\"${{gpus}}\"")))
        .chain([format!("-DCMAKE_HIP_COMPILER=\"{HIP_COMPILER}\"")])
        .chain(script::as_rocsmith_builds(job, Distro::Gentoo))
        .chain(script::cmake_options(job.component(), Distro::Gentoo).into_iter().map(option));
    lines.extend(block("local mycmakeargs=(", arguments, ")"));
    lines.push("cmake_src_configure".into());
    lines
}

fn configure_cargo(component: &Component, cargo: &CargoBuild, dialect: &Dialect) -> Vec<String> {
    let flags = use_flags::of(component);
    let feature = |name: &String| match flags.iter().find(|flag| flag.switch == name) {
        Some(flag) if flag.name == *name => format!("$(usev {name})"),
        Some(flag) => format!("$(usev {} {})", flag.name, dialect.word(name)),
        None => dialect.word(name),
    };
    let features: Vec<String> = cargo.features.iter().map(feature).collect();
    let features =
        (!features.is_empty()).then(|| format!("local myfeatures=( {} )", features.join(" ")));
    let configure = format!("cargo_src_configure --package {}", dialect.word(&cargo.crate_name));
    features.into_iter().chain([configure]).collect()
}

fn compile(job: &Job, dialect: &Dialect) -> Vec<String> {
    let component = job.component();
    if component.build.commands.is_empty() {
        return Vec::new();
    }
    let mut lines = vec![format!("{}_src_compile", component.build.system.name())];
    if commands_name(component, Placeholder::Gpus) {
        lines.extend(gpus::selection(job));
    }
    lines.push(format!("mkdir -p \"{SCRATCH}\" || die"));
    lines.extend(component.build.commands.iter().flat_map(|words| command(dialect, words)));
    lines
}

/// `env` runs the program even if bash or Portage has a function of that name.
fn command(dialect: &Dialect, words: &[Template]) -> Vec<String> {
    let mut phrases = vec!["env --".to_string()];
    let mut awaits_value = true;
    for word in words.iter().map(|word| dialect.argument(word)) {
        let is_option = word.starts_with('-');
        match phrases.last_mut().filter(|_| awaits_value && !is_option) {
            Some(phrase) => *phrase += &format!(" {word}"),
            None => phrases.push(word),
        }
        awaits_value = is_option;
    }
    or_die(phrases)
}

/// Portage tests before it installs, so the recipe's program has to be found in the build.
fn test(component: &Component, dialect: &Dialect) -> Vec<String> {
    let Some(test) = &component.test else {
        // This lets the project's own tests reach the GPU from Portage's sandbox.
        let has_tests = use_flags::of(component).iter().any(|flag| flag.name == "test");
        return match has_tests && matches!(component.build.system, BuildSystem::Cmake(_)) {
            true => vec!["check_amdgpu".into(), "cmake_src_test".into()],
            false => Vec::new(),
        };
    };
    let mut lines = Vec::from_iter(test.needs_gpu.then(|| "check_amdgpu".to_string()));
    let rule = component.install.iter().find(|rule| rule.to == test.command[0]);
    lines.extend(match rule.map(|rule| &rule.from) {
        Some(InstallFrom::Copy(program)) => {
            command(dialect, &[std::slice::from_ref(program), &test.command[1..]].concat())
        }
        _ => vec![format!("{}_src_test", component.build.system.name())],
    });
    lines
}

fn install(job: &Job, dialect: &Dialect) -> Vec<String> {
    let component = job.component();
    let fill_in = dialect.fill_in(component).map(|edits| block("local fill_in=(", edits, ")"));
    let mut lines = fill_in.unwrap_or_default();
    let mut folders = BTreeSet::new();
    lines.extend(component.install.iter().flat_map(|rule| install_rule(job, rule, &mut folders)));
    for pattern in listing::patterns(job.model, &job.model.left_out, None) {
        let literal =
            |text: &str| if text.is_empty() { String::new() } else { script::quote(escape(text)) };
        let place = match pattern.is_in(&job.model.libdir) {
            true => (job.model.libdir.as_str(), "/usr/$(get_libdir)"),
            false => ("", "/"),
        };
        lines.push(format!("rm -rf \"${{ED}}\"{} || die", pattern.spell(place, literal)));
    }
    lines.extend(shield_device_code(job));
    if !lines.is_empty() && matches!(component.build.system, BuildSystem::Cmake(_)) {
        lines.insert(0, "cmake_src_install".into());
    }
    lines
}

/// `folders` are those that earlier rules have made.
fn install_rule(job: &Job, rule: &InstallRule, folders: &mut BTreeSet<String>) -> Vec<String> {
    let component = job.component();
    let spell = |template: &Template, prefix| {
        template.render(escape, |placeholder| value(component, placeholder, prefix))
    };
    let to = spell(&rule.to, "");
    let folder = folder_of(&to);
    let mut make_folder = || folders.insert(folder.into()).then(|| format!("dodir \"{folder}/\""));
    match &rule.from {
        InstallFrom::Link(target) => vec![format!("dosym \"{}\" \"{to}\"", spell(target, EPREFIX))],
        InstallFrom::Copy(from) => {
            let from = spell(from, EPREFIX);
            let copy = or_die([format!("cp -RHT -- \"{from}\""), format!("\"${{ED}}{to}\"")]);
            make_folder().into_iter().chain(copy).collect()
        }
        InstallFrom::Template(from) => {
            let from = spell(from, EPREFIX);
            let fill_in = or_die([
                format!("sed \"${{fill_in[@]}}\" < \"{from}\""),
                format!("> \"${{ED}}{to}\""),
            ]);
            let runs = script::file_mode(job.model, rule) == Some(0o755);
            let mode = runs.then(|| format!("fperms +x \"{to}\""));
            make_folder().into_iter().chain(fill_in).chain(mode).collect()
        }
    }
}

/// The HIP runtime crashes on a code object that was stripped. Other flags give files other
/// names, so whole folders are shielded.
fn shield_device_code(job: &Job) -> Vec<String> {
    let files = job.model.packages.iter().flat_map(|package| package.regular_files());
    let device_files = files.filter(|(_, file)| file.kind == Kind::DeviceCode);
    let folders: BTreeSet<&str> = device_files.map(|(path, _)| folder_of(path)).collect();
    let shield = |folder: &str| match folder.strip_prefix(&job.model.libdir) {
        Some(rest) => format!("dostrip -x \"/usr/$(get_libdir){}\"", escape(rest)),
        None => format!("dostrip -x \"/{}\"", escape(folder)),
    };
    folders.into_iter().map(shield).collect()
}

/// A placeholder as bash, for use between double quotes. Installed paths start with `prefix`.
fn value(component: &Component, placeholder: Placeholder, prefix: &str) -> String {
    match placeholder {
        Placeholder::Prefix => format!("{prefix}/usr"),
        Placeholder::Bindir => format!("{prefix}/usr/bin"),
        Placeholder::Libdir => format!("{prefix}/usr/$(get_libdir)"),
        Placeholder::Includedir => format!("{prefix}/usr/include"),
        Placeholder::Datadir => format!("{prefix}/usr/share"),
        Placeholder::Version if names::version(component) == component.version.to_string() => {
            "${PV}".into()
        }
        Placeholder::Version => component.version.to_string(),
        Placeholder::Source => "${S}".into(),
        Placeholder::Build => SCRATCH.into(),
        Placeholder::Artifacts => match component.build.system {
            BuildSystem::Cmake(_) => "${BUILD_DIR}".into(),
            BuildSystem::Cargo(_) => "$(cargo_target_dir)".into(),
        },
        Placeholder::Gpus => "${gpus//;/,}".into(),
        Placeholder::HipCompiler => HIP_COMPILER.into(),
    }
}
