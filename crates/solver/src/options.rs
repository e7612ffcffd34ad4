//! What the environment may change about a context.

use std::time::Duration;

use crate::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Options {
    pub deprecated_solvers: bool,
    /// After this long, a search takes the best that it has.
    pub search_limit: Duration,
    /// im2col unfolds as many images at a time as fit into this, and at least one.
    pub im2col_bytes: u64,
}

impl Default for Options {
    fn default() -> Options {
        let search_limit = Duration::from_secs(2 * 60 * 60);
        Options { deprecated_solvers: false, search_limit, im2col_bytes: 256 << 20 }
    }
}

impl Options {
    pub fn from_env() -> Result<Options> {
        Options::read(|name| Some(std::env::var_os(name)?.to_string_lossy().into()))
    }

    fn read(variable: impl Fn(&str) -> Option<String>) -> Result<Options> {
        let text = |name| variable(name).filter(|text| !text.is_empty());
        let refuse =
            |name, text, wanted| Error::invalid(format!("{name} is `{text}`, not {wanted}"));
        let number = |name| {
            let parse =
                |text: String| text.parse().map_err(|_| refuse(name, text, "a whole number"));
            text(name).map(parse).transpose()
        };
        let switch = |name| {
            let parse = |text: String| match text.to_lowercase().as_str() {
                "1" | "on" | "yes" | "true" | "enable" | "enabled" => Ok(true),
                "0" | "off" | "no" | "false" | "disable" | "disabled" => Ok(false),
                _ => Err(refuse(name, text, "0 or 1")),
            };
            text(name).map(parse).transpose()
        };
        let default = Options::default();
        Ok(Options {
            deprecated_solvers: match switch("SOLVER_ENABLE_DEPRECATED")? {
                Some(chosen) => chosen,
                None => switch("MIOPEN_DEBUG_ENABLE_DEPRECATED_SOLVERS")? == Some(true),
            },
            search_limit: number("SOLVER_SEARCH_SECONDS")?
                .map_or(default.search_limit, Duration::from_secs),
            im2col_bytes: number("SOLVER_IM2COL_BYTES")?.unwrap_or(default.im2col_bytes),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(variables: &[(&str, &str)]) -> Result<Options> {
        Options::read(|name| Some(variables.iter().find(|it| it.0 == name)?.1.into()))
    }

    #[test]
    fn our_own_variable_beats_the_tuners() {
        let theirs = ("MIOPEN_DEBUG_ENABLE_DEPRECATED_SOLVERS", "ON");
        assert_eq!(read(&[("SOLVER_IM2COL_BYTES", "")]).unwrap(), Options::default());
        assert!(read(&[theirs]).unwrap().deprecated_solvers);
        assert!(!read(&[theirs, ("SOLVER_ENABLE_DEPRECATED", "0")]).unwrap().deprecated_solvers);
    }

    #[test]
    fn a_bad_value_is_refused_by_name() {
        let error = read(&[("SOLVER_SEARCH_SECONDS", "2h")]).unwrap_err();
        assert_eq!(error.to_string(), "SOLVER_SEARCH_SECONDS is `2h`, not a whole number");
    }
}
