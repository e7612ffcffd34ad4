//! What a Python component needs at run time, by the names that the distros know.

use crate::job::Job;

pub(crate) struct Module<'a> {
    /// As Python's index has it.
    pub distribution: &'a str,
    pub debian: String,
}

/// Those that no component of the stack provides.
pub(crate) fn required<'a>(job: &Job<'a>) -> Vec<Module<'a>> {
    let is_own = |name: &String| {
        job.foundations.iter().any(|it| it.wheel.as_ref().is_some_and(|wheel| wheel.name == *name))
    };
    let module = |distribution: &'a String| {
        // Debian names a package after the module, which often lacks the `py` of PyYAML and its like.
        let short = distribution.trim_start_matches("python-").trim_start_matches("py");
        let guesses = [distribution, short].map(|name| format!("python3-{name}"));
        let mut listed = job.component().build.packages.iter().map(|name| &name.value);
        let debian = listed.find(|name| guesses.contains(name)).cloned().unwrap_or_else(|| {
            job.warn(format!(
                "it needs Python's `{distribution}`, whose Debian package is taken to be `{}`; \
                 confirm that by listing it in `packages`",
                guesses[0]
            ));
            guesses[0].clone()
        });
        Module { distribution, debian }
    };
    let names = job.model.wheel.iter().flat_map(|wheel| &wheel.requires);
    names.filter(|name| !is_own(name)).map(module).collect()
}
