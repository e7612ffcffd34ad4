//! `debian/rules`, which has debhelper do what the recipe's `[build]` and `[install]` say.

use rocsmith_recipe::{BuildSystem, CargoBuild, CmakeBuild, Distro, HipDriver, Placeholder};

use super::control::GPU_VARIABLE;
use crate::job::Job;
use crate::model::Part;
use crate::source::script::{self, Dialect};
use crate::source::{self, Gpus, listing};

/// Below `debian`.
pub(super) const CARGO_CONFIG: &str = "cargo-vendor.toml";
const SCRATCH: &str = "debian/build";
const CARGO_HOME: &str = "debian/cargo-home";

const HOST_ONLY_FLAGS: &str = "\
# A GPU cannot take these, and debug information would double the size of its code.
HOST_ONLY = -g -fstack-% -fcf-protection% -mbranch-protection%
ALL_CXXFLAGS := $(shell DEB_BUILD_MAINT_OPTIONS='$(DEB_BUILD_MAINT_OPTIONS)' dpkg-buildflags --get CXXFLAGS)
export CXXFLAGS = $(filter-out $(HOST_ONLY),$(ALL_CXXFLAGS)) \\
\t$(addprefix -Xarch_host ,$(filter $(HOST_ONLY),$(ALL_CXXFLAGS)))
export HIPFLAGS = $(CXXFLAGS)";

pub(super) fn render(job: &Job) -> String {
    let component = job.component();
    let value = |placeholder| value(job, placeholder);
    let dialect = Dialect { escape, value: &value };
    let (settings, system) = match &component.build.system {
        BuildSystem::Cmake(cmake) => cmake_parts(job, cmake, &dialect),
        BuildSystem::Cargo(cargo) => cargo_parts(job, cargo, &dialect),
    };
    let mut paragraphs = vec!["#!/usr/bin/make -f".to_string(), gpus(job)];
    paragraphs.extend(settings);
    let fill_in = dialect.fill_in(component);
    paragraphs.extend(fill_in.map(|edits| format!("FILL_IN = {}", continued("sed", edits, 1))));
    paragraphs.extend(system);

    let mut commands =
        Vec::from_iter(component.build.commands.iter().map(|it| command(&dialect, it)));
    if !commands.is_empty() {
        commands.insert(0, format!("mkdir -p {SCRATCH}"));
    }
    let install = dialect.install(job.model, "debian/tmp").into_iter();
    let install = install.map(|line| match line.strip_prefix("fill_in") {
        Some(rest) => format!("$(FILL_IN){rest}"),
        None => line,
    });
    paragraphs.extend([
        target("execute_after_dh_auto_build", commands),
        target("execute_after_dh_auto_install", install.collect()),
    ]);
    paragraphs.extend(packing(job));
    if paragraphs.iter().any(|text| text.contains(script::NEWLINE)) {
        paragraphs.insert(1, "define newline\n\n\nendef\nexport newline".into());
    }
    paragraphs.retain(|text| !text.is_empty());
    paragraphs.join("\n\n") + "\n"
}

/// For `debian/clean`.
pub(super) fn leftovers(job: &Job) -> String {
    let build = &job.component().build;
    let mut folders = Vec::from_iter((!build.commands.is_empty()).then_some(SCRATCH));
    if let BuildSystem::Cargo(_) = build.system {
        folders.extend([CARGO_HOME, "target"]);
    }
    folders.iter().map(|folder| format!("{folder}/\n")).collect()
}

fn gpus(job: &Job) -> String {
    if !source::uses_hip(job.component()) {
        return String::new();
    }
    const DISTROS: &str = "$(shell rocm-target-arch)";
    let list = match Gpus::of(job) {
        Gpus::Distros => format!(
            "# ROCM_TARGET_ARCH_FIXED=gfx1100 builds for one GPU in place of the distribution's.\n\
             GPUS := {DISTROS}"
        ),
        Gpus::Exactly(gpus) => {
            format!("# Each of these has a package.\nGPUS := {}", gpus.join(" "))
        }
        Gpus::Among(supported) => format!(
            "# The distribution's GPUs, as far as upstream supports them.\n\
             SUPPORTED = {}\n\
             GPUS := $(sort $(foreach gpu,{DISTROS},\\\n\t$(filter $(gpu) $(gpu):%,$(SUPPORTED))))\n\
             ifeq ($(GPUS),)\n$(error none of the distribution's GPUs is supported)\nendif",
            supported.join(" ")
        ),
    };
    let joined =
        |name: &str, separator| format!("\n{name} = $(shell echo $(GPUS) | tr ' ' '{separator}')");
    let component = job.component();
    let is_cmake = matches!(component.build.system, BuildSystem::Cmake(_));
    let semicolons = is_cmake.then(|| joined("GPU_TARGETS", ';'));
    let commas =
        source::commands_name(component, Placeholder::Gpus).then(|| joined("GPU_LIST", ','));
    let compilers = "\nLLVM_BINDIR := $(shell hipconfig --hipclangpath)";
    list + &semicolons.unwrap_or_default() + &commas.unwrap_or_default() + compilers
}

/// The variables, and the targets.
fn cmake_parts(job: &Job, cmake: &CmakeBuild, dialect: &Dialect) -> (Vec<String>, Vec<String>) {
    let component = job.component();
    let cxx = match cmake.driver {
        HipDriver::Clang => "$(LLVM_BINDIR)/clang++",
        HipDriver::Hipcc => "hipcc",
    };
    let hardening = if component.build.hardening { "+all,-fortify" } else { "-all" };
    let settings = vec![
        format!(
            "export CC = $(LLVM_BINDIR)/clang\nexport CXX = {cxx}\nexport HIPCXX = $(LLVM_BINDIR)/clang++"
        ),
        format!(
            "# HIP has its own versions of the functions that fortifying redirects.\n\
             export DEB_BUILD_MAINT_OPTIONS = hardening={hardening} optimize=-lto"
        ),
        HOST_ONLY_FLAGS.into(),
    ];
    let mut options =
        vec!["-DCMAKE_BUILD_TYPE=Release".to_string(), script::OLDEST_POLICIES.into()];
    options.extend(script::GPU_VARIABLES.map(|name| format!("-D{name}=\"$(GPU_TARGETS)\"")));
    options.push("-DROCM_PATH=/usr".into());
    options.extend(script::as_rocsmith_builds(job, Distro::Debian));
    options.extend(dialect.options(component, Distro::Debian));
    let targets = vec![
        "%:\n\tdh $@ --buildsystem=cmake+ninja".into(),
        target("override_dh_auto_configure", vec![continued("dh_auto_configure --", options, 2)]),
        "# Builders have no GPU.\noverride_dh_auto_test:".into(),
        // With a single package, debhelper would install straight into it.
        target("override_dh_auto_install", vec!["dh_auto_install --destdir=debian/tmp".into()]),
    ];
    (settings, targets)
}

fn cargo_parts(job: &Job, cargo: &CargoBuild, dialect: &Dialect) -> (Vec<String>, Vec<String>) {
    let settings = format!(
        "include /usr/share/dpkg/buildopts.mk\n\n\
         export CARGO_HOME = $(CURDIR)/{CARGO_HOME}\n\
         export CARGO_PROFILE_RELEASE_DEBUG = true\n\
         export CARGO_PROFILE_RELEASE_STRIP = false"
    );
    let mut options = vec!["$(DEB_BUILD_OPTION_PARALLEL:%=--jobs %)".to_string()];
    options
        .extend((!job.crates.config.is_empty()).then(|| format!("--config debian/{CARGO_CONFIG}")));
    options.push(format!("--package {}", dialect.word(&cargo.crate_name)));
    options.extend(cargo.features.iter().map(|name| format!("--features {}", dialect.word(name))));
    let mut targets = vec![
        "%:\n\tdh $@".into(),
        ["clean", "configure", "test", "install"]
            .map(|step| format!("override_dh_auto_{step}"))
            .join(" ")
            + ":",
        target(
            "override_dh_auto_build",
            vec![continued("cargo build --release --offline", options, 2)],
        ),
    ];
    if !job.crates.all.is_empty() {
        targets.push(format!(
            "# Cargo checks every file of a vendored crate against its hash.\n\
             override_dh_update_autotools_config:\n\n\
             override_dh_clean:\n\tdh_clean --exclude={}/",
            job.crates.folder
        ));
    }
    (vec![settings], targets)
}

/// What keeps GPU code whole, and declares it.
fn packing(job: &Job) -> Vec<String> {
    let model = job.model;
    let mut paragraphs = Vec::new();
    if source::uses_hip(job.component()) {
        paragraphs
            .push("# dwz cannot read the DWARF 5 that clang writes.\noverride_dh_dwz:".into());
    }
    let endings = listing::device_code_endings(model);
    if !endings.is_empty() {
        let excluded: String =
            endings.iter().map(|it| format!(" -X{}", script::quote(escape(it)))).collect();
        paragraphs.push(format!(
            "# Code objects are not for this CPU, and the HIP runtime crashes on a stripped one.\n\
             override_dh_strip override_dh_makeshlibs override_dh_shlibdeps:\n\
             \t$(@:override_%=%){excluded}"
        ));
    }
    let mut holders = model.packages.iter().filter(|package| !package.gpus().is_empty());
    if holders.any(|package| !matches!(package.part, Part::GpuData(_))) {
        let command = format!("dh_gencontrol -- -V{GPU_VARIABLE}=\"$(GPUS)\"");
        paragraphs.push(target("override_dh_gencontrol", vec![command]));
    }
    paragraphs
}

/// make would take a leading `-`, `@` or `+` for its own.
fn command(dialect: &Dialect, words: &[rocsmith_recipe::Template]) -> String {
    let line = dialect.command(words);
    if line.starts_with(['-', '@', '+']) { format!("env -- {line}") } else { line }
}

fn target(name: &str, lines: Vec<String>) -> String {
    if lines.is_empty() { String::new() } else { format!("{name}:\n\t{}", lines.join("\n\t")) }
}

fn continued(start: &str, arguments: Vec<String>, tabs: usize) -> String {
    [vec![start.into()], arguments].concat().join(&format!(" \\\n{}", "\t".repeat(tabs)))
}

fn escape(text: &str) -> String {
    script::escape_to_one_line(text).replace('$', "$$")
}

fn value(job: &Job, placeholder: Placeholder) -> String {
    let component = job.component();
    match (placeholder, &component.build.system) {
        (Placeholder::Libdir, _) => "/usr/lib/$(DEB_HOST_MULTIARCH)".into(),
        (Placeholder::Source, _) => "$(CURDIR)".into(),
        (Placeholder::Build, _) => format!("$(CURDIR)/{SCRATCH}"),
        (Placeholder::Artifacts, BuildSystem::Cmake(_)) => {
            "$(CURDIR)/obj-$(DEB_HOST_GNU_TYPE)".into()
        }
        (Placeholder::Artifacts, BuildSystem::Cargo(_)) => "target/release".into(),
        (Placeholder::Gpus, _) => "$(GPU_LIST)".into(),
        (Placeholder::HipCompiler, _) => "$(LLVM_BINDIR)/clang++".into(),
        (other, _) => job.model.layout.value(other, &component.version),
    }
}
