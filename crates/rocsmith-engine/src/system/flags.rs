//! The compilers of a build and their flags. Hardening, debug information and sanitizers are for
//! host code only.

use std::ffi::OsString;
use std::path::PathBuf;

use rocsmith_recipe::{BuildSystem, HipDriver, Platform, Profile, Values};
use rocsmith_toolchain::{CMAKE_FLAG_VARIABLES, DEVICE_RESETS, Hardening, host_only};

use super::cross;
use crate::site::Site;

/// A result holds no time, and imports no DLL of MinGW's.
const MINGW_LINKING: &str = "-Wl,--no-insert-timestamp -static-libgcc -static-libstdc++";

/// For C and for C++.
pub(super) fn compilers(site: &Site<'_>) -> [PathBuf; 2] {
    let compiler = &site.compiler;
    let c = compiler.c_driver(site.sandbox()).unwrap_or_else(|| compiler.clang.clone());
    match site.task.component.build.compiler {
        HipDriver::Clang => [c, compiler.clang.clone()],
        HipDriver::Hipcc => [c, compiler.rocm.join("bin/hipcc")],
        HipDriver::Gcc if site.cross.is_some() => ["gcc", "g++"].map(|it| cross::tool(it).into()),
        HipDriver::Gcc => ["gcc".into(), "g++".into()],
    }
}

struct Flags<'a> {
    site: &'a Site<'a>,
    hardening: Hardening,
}

impl<'a> Flags<'a> {
    fn new(site: &'a Site<'a>) -> Self {
        let is_wanted = site.task.component.build.hardening;
        let hardening = is_wanted.then(|| Hardening::of_distro(site.sandbox()));
        Flags { site, hardening: hardening.unwrap_or_default() }
    }

    /// The value of a variable such as `CXXFLAGS`. What the recipe or the host gives it comes
    /// later, and wins.
    fn of(&self, variable: &str, option: Option<String>) -> String {
        let (site, Hardening { compile, fortify, link }) = (self.site, &self.hardening);
        let build = &site.task.component.build;
        // The host's flags are for its own system.
        let inherited = || {
            site.sandbox().inherited(variable).filter(|_| site.cross.is_none())?.into_string().ok()
        };
        let mut given = Vec::from_iter(
            option.into_iter().chain(build.env.get(variable).map(|it| site.expand(it))),
        );
        given.extend(given.is_empty().then(inherited).flatten());
        let (compile, given) = (compile.join(" "), given.join(" "));
        let sanitizer = (build.profile == Profile::Asan).then_some("-fsanitize=address");
        // In GPU code, debug information would double the size, and could not be stripped.
        let own = build.debug_info.then_some("-g").into_iter().chain(sanitizer);
        let is_plain = variable == "CXXFLAGS" && build.compiler == HipDriver::Gcc;
        let flags = if variable == "LDFLAGS" {
            let same_bytes = match (site.task.component.platform, &site.cross) {
                (Platform::Linux, _) => "-Wl,--build-id=sha1",
                (_, Some(_)) if build.debug_info => MINGW_LINKING,
                (_, Some(_)) => &format!("{MINGW_LINKING} -s"),
                (Platform::Windows, None) => "",
            };
            format!("{} {} {same_bytes} {given}", link.join(" "), sanitizer.unwrap_or(""))
        } else if variable == "CFLAGS" || is_plain {
            format!("{compile} {} {} {given}", fortify.join(" "), Vec::from_iter(own).join(" "))
        } else {
            let own = String::from_iter(own.map(|flag| format!("-Xarch_host {flag} ")));
            let resets = if site.is_on_host() { DEVICE_RESETS.join(" ") } else { String::new() };
            format!("{} {resets}", host_only(&format!("{compile} {own} {given}")))
        };
        flags.trim().into()
    }
}

/// As CMake's options.
pub(super) fn definitions(site: &Site<'_>, options: &Values) -> Vec<String> {
    let flags = Flags::new(site);
    let define = |(variable, inherited): (&str, &str)| {
        let own = options.iter().find(|(name, _)| name.split(':').next() == Some(variable));
        format!("-D{variable}={}", flags.of(inherited, own.map(|(_, value)| site.expand(value))))
    };
    CMAKE_FLAG_VARIABLES.map(define).into()
}

/// As the variables that make, autoconf and setuptools read. None for the other systems.
pub(crate) fn variables(site: &Site<'_>) -> Vec<(&'static str, OsString)> {
    let component = site.task.component;
    if !matches!(component.build.system, BuildSystem::Script | BuildSystem::Python) {
        return Vec::new();
    }
    let flags = Flags::new(site);
    let level = if component.build.profile == Profile::Debug { "-O0" } else { "-O2" };
    // A cross compiler ignores LIBRARY_PATH.
    let has_libraries = site.cross.is_some() && !site.task.dependencies.is_empty();
    let search = has_libraries.then(|| format!("-L{}/lib", site.dependencies.display()));
    let first = |name| if name == "LDFLAGS" { search.as_deref().unwrap_or("") } else { level };
    let value = |name| format!("{} {}", first(name), flags.of(name, None));
    let mut variables = Vec::from(
        ["CFLAGS", "CXXFLAGS", "HIPFLAGS", "LDFLAGS"].map(|name| (name, value(name).trim().into())),
    );
    // In front of the compiler, as with ccache. A path with a space could not stand there.
    let launcher = site.launcher.program.to_str().filter(|it| !it.contains(char::is_whitespace));
    let launcher = launcher.map(|path| format!("{path} ")).unwrap_or_default();
    let [cc, cxx] = compilers(site).map(|path| format!("{launcher}{}", path.display()).into());
    let mut own = vec![
        ("CC", cc),
        ("CXX", cxx),
        ("CMAKE_C_COMPILER_LAUNCHER", OsString::new()),
        ("CMAKE_CXX_COMPILER_LAUNCHER", OsString::new()),
        ("HIPCXX", site.compiler.clang.clone().into()),
        ("GPU_TARGETS", site.task.gpus.join(";").into()),
    ];
    if site.cross.is_some() {
        let tools = ["AR", "RANLIB", "STRIP", "DLLTOOL", "WINDRES"];
        own.extend(tools.map(|name| (name, cross::tool(&name.to_lowercase()).into())));
        own.push(("CHOST", rocsmith_environment::CrossTools::TRIPLE.into()));
    }
    variables.extend(own.into_iter().filter(|(name, _)| !component.build.env.contains_key(*name)));
    variables
}
