//! Which GPUs a run is for. There is never a silent default.

use rocsmith_diagnostic::{Error, Place, Reporter, Result};
use rocsmith_recipe::Stack;
use rocsmith_target::{Request, TargetList};

use crate::Invocation;

/// A list as it was written, and where.
pub(crate) struct Asked {
    request: Request,
    pub(crate) origin: &'static str,
    place: Option<Place>,
}

impl Asked {
    pub(crate) fn in_words(origin: &'static str, words: &[String]) -> Result<Option<Asked>> {
        if words.is_empty() {
            return Ok(None);
        }
        let request =
            Request::parse(&words.join(",")).map_err(|spelling| spelling.error.prefixed(origin))?;
        Ok(Some(Asked { request, origin, place: None }))
    }

    /// From `--gpu`, or else the environment. CI systems set unused variables to nothing.
    pub(crate) fn by_user(invocation: &Invocation<'_>) -> Result<Option<Asked>> {
        let mut asked = Asked::in_words("--gpu", &invocation.options.gpu)?;
        for variable in ["GPU_TARGETS", "AMDGPU_TARGETS"] {
            let value =
                std::env::var_os(variable).unwrap_or_default().to_string_lossy().trim().to_string();
            if asked.is_none() && !value.is_empty() {
                asked = Asked::in_words(variable, &[value])?;
            }
        }
        Ok(asked)
    }

    pub(crate) fn by_stack(stack: &Stack) -> Result<Asked> {
        let gpus = stack.gpus.as_ref().ok_or_else(|| {
            Error::bad_input("no GPUs were named")
                .help("pass `--gpu gfx90a,gfx1100`, set GPU_TARGETS, or add `gpus` to stack.toml")
        })?;
        Ok(Asked {
            request: gpus.value.clone(),
            origin: "stack.toml",
            place: Some(gpus.place.clone()),
        })
    }

    /// The targets, after showing what each family stands for.
    pub(crate) fn resolve(&mut self, reporter: &dyn Reporter) -> Result<TargetList> {
        let gpus = self
            .request
            .resolve(rocsmith_toolchain::local_gpus)
            .map_err(|error| self.blame(error))?;
        for expansion in self.request.expansions() {
            reporter.note(&format!("{} is {}", expansion.name, expansion.targets));
        }
        Ok(gpus)
    }

    /// Like [`Self::resolve`], for targets that must fit into one binary.
    pub(crate) fn resolve_for_build(&mut self, reporter: &dyn Reporter) -> Result<TargetList> {
        let gpus = self.resolve(reporter)?;
        gpus.check_combination().map_err(|error| self.blame(error))?;
        Ok(gpus)
    }

    fn blame(&self, error: Error) -> Error {
        match &self.place {
            Some(place) => error.at(place.clone()),
            None => error.prefixed(self.origin),
        }
    }
}
