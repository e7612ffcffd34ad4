//! The functions of an ebuild, which do what the recipe's `[build]` and `[install]` say.

use std::cell::Cell;
use std::collections::BTreeSet;

use rocsmith_recipe::{
    BuildSystem, CargoBuild, CmakeBuild, Component, HipDriver, InstallFrom, InstallRule,
    Placeholder, Template,
};

use super::distfiles::Distfiles;
use super::shell::{self, block, escape, function};
use super::{gpus, names};
use crate::job::Job;
use crate::model::{Kind, folder_of};

const EPREFIX: &str = "${EPREFIX}";
const HIP_COMPILER: &str = "$(hipconfig --hipclangpath)/clang++";
const SCRATCH: &str = "${T}/build";
/// rocm-cmake would add links and wrapper headers for the layout of ROCm 4.
const WITHOUT_OLD_LAYOUT: [&str; 2] =
    ["-DROCM_SYMLINK_LIBS=OFF", "-DBUILD_FILE_REORG_BACKWARD_COMPATIBILITY=OFF"];

/// Each as its lines, which are none where the eclass's own function will do.
pub(super) fn functions(job: &Job, distfiles: &Distfiles) -> Vec<Vec<String>> {
    let configure = match &job.component().build.system {
        BuildSystem::Cmake(cmake) => configure_cmake(job, cmake),
        BuildSystem::Cargo(cargo) => configure_cargo(cargo),
    };
    let bodies = [
        ("pkg_nofetch", nofetch(distfiles)),
        ("src_unpack", unpack(job.component(), distfiles)),
        ("src_prepare", prepare(job.component())),
        ("src_configure", configure),
        ("src_compile", compile(job)),
        ("src_install", install(job)),
    ];
    let needed = bodies.into_iter().filter(|(_, body)| !body.is_empty());
    needed.map(|(name, body)| function(name, body)).collect()
}

fn nofetch(distfiles: &Distfiles) -> Vec<String> {
    let advice = |_| {
        format!(
            "einfo \"Copy distfiles/${{P}}.{} from this overlay into DISTDIR.\"",
            distfiles.ending
        )
    };
    distfiles.shipped.iter().map(advice).collect()
}

/// EAPI 8 cannot unpack zstd.
fn unpack(component: &Component, distfiles: &Distfiles) -> Vec<String> {
    if distfiles.ending != "tar.zst" {
        return Vec::new();
    }
    let mut lines = vec![r#"tar --zstd -xof "${DISTDIR}/${P}.tar.zst" || die"#.to_string()];
    if matches!(component.build.system, BuildSystem::Cargo(_)) {
        lines.push("cargo_src_unpack".into());
    }
    lines
}

/// Whether `PATCHES` can apply them: it knows only `-p1`.
pub(super) fn patches_are_usual(component: &Component) -> bool {
    component.patches.iter().all(|patch| patch.strip == 1)
}

fn prepare(component: &Component) -> Vec<String> {
    if patches_are_usual(component) {
        return Vec::new();
    }
    let patches = names::patches(component).into_iter();
    let rest = match component.build.system {
        BuildSystem::Cmake(_) => "cmake_src_prepare",
        BuildSystem::Cargo(_) => "default",
    };
    patches
        .map(|(name, patch)| format!("eapply -p{} \"${{FILESDIR}}\"/{name}", patch.strip))
        .chain([rest.into()])
        .collect()
}

fn configure_cmake(job: &Job, cmake: &CmakeBuild) -> Vec<String> {
    let mut lines = vec![match cmake.driver {
        HipDriver::Clang => "rocm_use_clang".into(),
        HipDriver::Hipcc => "rocm_use_hipcc".into(),
    }];
    lines.extend(gpus::selection(job));
    let lists = ["GPU_TARGETS", "AMDGPU_TARGETS", "CMAKE_HIP_ARCHITECTURES"];
    let options =
        cmake.options.iter().map(|(name, value)| format!("-D{name}={}", shell::word(value)));
    let arguments = (lists.iter().map(|name| format!("-D{name}=\"${{gpus}}\"")))
        .chain([format!("-DCMAKE_HIP_COMPILER=\"{HIP_COMPILER}\"")])
        .chain(WITHOUT_OLD_LAYOUT.map(Into::into))
        .chain(options);
    lines.extend(block("local mycmakeargs=(", arguments, ")"));
    lines.push("cmake_src_configure".into());
    lines
}

fn configure_cargo(cargo: &CargoBuild) -> Vec<String> {
    let features: Vec<String> = cargo.features.iter().map(|name| shell::word(name)).collect();
    let features =
        (!features.is_empty()).then(|| format!("local myfeatures=( {} )", features.join(" ")));
    let configure = format!("cargo_src_configure --package {}", shell::word(&cargo.crate_name));
    features.into_iter().chain([configure]).collect()
}

fn compile(job: &Job) -> Vec<String> {
    let component = job.component();
    if component.build.commands.is_empty() {
        return Vec::new();
    }
    let mut lines = vec![format!("{}_src_compile", component.build.system.name())];
    if commands_name(component, Placeholder::Gpus) {
        lines.extend(gpus::selection(job));
    }
    lines.push(format!("mkdir -p \"{SCRATCH}\" || die"));
    for command in &component.build.commands {
        let word = |word| shell::expand(word, |placeholder| value(component, placeholder, EPREFIX));
        // `env` runs the program even if bash or Portage has a function of that name.
        let words: Vec<String> = command.iter().map(word).collect();
        lines.push(format!("env -- {} || die", words.join(" ")));
    }
    lines
}

pub(super) fn commands_name_hip(component: &Component) -> bool {
    commands_name(component, Placeholder::HipCompiler)
}

fn commands_name(component: &Component, wanted: Placeholder) -> bool {
    let found = Cell::new(false);
    for word in component.build.commands.iter().flatten() {
        word.expand(|placeholder| {
            found.set(found.get() || placeholder == wanted);
            String::new()
        });
    }
    found.get()
}

fn install(job: &Job) -> Vec<String> {
    let component = job.component();
    let mut lines = Vec::new();
    if component.install.iter().any(|rule| matches!(rule.from, InstallFrom::Template(_))) {
        let substitution = |&placeholder: &Placeholder| {
            format!(
                "-e \"s|@{}@|{}|g\"",
                placeholder.name(),
                value(component, placeholder, EPREFIX)
            )
        };
        lines.extend(block(
            "local fill_in=(",
            Placeholder::INSTALLED.iter().map(substitution),
            ")",
        ));
    }
    lines.extend(component.install.iter().flat_map(|rule| install_rule(component, rule)));
    lines.extend(shield_device_code(job));
    if !lines.is_empty() && matches!(component.build.system, BuildSystem::Cmake(_)) {
        lines.insert(0, "cmake_src_install".into());
    }
    lines
}

fn install_rule(component: &Component, rule: &InstallRule) -> Vec<String> {
    let spell = |template: &Template, prefix| {
        template.render(escape, |placeholder| value(component, placeholder, prefix))
    };
    let to = spell(&rule.to, "");
    let make_folder = format!("dodir \"{}/\"", folder_of(&to));
    match &rule.from {
        InstallFrom::Link(target) => vec![format!("dosym \"{}\" \"{to}\"", spell(target, EPREFIX))],
        InstallFrom::Copy(from) => {
            vec![
                make_folder,
                format!("cp -RHT -- \"{}\" \"${{ED}}{to}\" || die", spell(from, EPREFIX)),
            ]
        }
        InstallFrom::Template(from) => {
            let from = spell(from, EPREFIX);
            vec![
                make_folder,
                format!("sed \"${{fill_in[@]}}\" < \"{from}\" > \"${{ED}}{to}\" || die"),
            ]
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
        Placeholder::Version if component.version.pre_release().is_none() => "${PV}".into(),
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
