//! The compiler flags of a CMake build: hardening and debug information, for host code only.

use rocsmith_recipe::CmakeBuild;
use rocsmith_toolchain::{CMAKE_FLAG_VARIABLES, DEVICE_RESETS, Hardening, host_only};

use crate::site::Site;

/// They hold what the recipe's options or the environment give them too, which comes later and wins.
pub(super) fn definitions(site: &Site<'_>, recipe: &CmakeBuild) -> Vec<String> {
    let build = &site.task.component.build;
    let Hardening { compile, fortify, link } =
        if build.hardening { Hardening::of_distro(site.sandbox()) } else { Hardening::default() };
    let (compile, fortify, link) = (compile.join(" "), fortify.join(" "), link.join(" "));
    // In GPU code it would double the size, and could not be stripped.
    let debug = if build.debug_info { "-Xarch_host -g" } else { "" };
    let resets = if site.is_on_host() { DEVICE_RESETS.join(" ") } else { String::new() };
    let define = |(variable, inherited): (&str, &str)| {
        let mut options = recipe.options.iter();
        let own = options.find(|(name, _)| name.split(':').next() == Some(variable));
        let inherited_value = || site.sandbox().inherited(inherited)?.into_string().ok();
        let given =
            own.map(|(_, value)| value.clone()).or_else(inherited_value).unwrap_or_default();
        let flags = match inherited {
            "LDFLAGS" => format!("{link} -Wl,--build-id=sha1 {given}"),
            "CFLAGS" => {
                format!("{compile} {fortify} {} {given}", debug.trim_start_matches("-Xarch_host "))
            }
            _ => format!("{} {resets}", host_only(&format!("{compile} {debug} {given}"))),
        };
        format!("-D{variable}={}", flags.trim())
    };
    CMAKE_FLAG_VARIABLES.map(define).into()
}
