//! What a solver is. Solvers have no state: every query takes a context and a problem.

use std::fmt::Display;
use std::str::FromStr;

use crate::context::Context;
use crate::convolution::Convolution;
use crate::error::{Error, Result};
use crate::solution::Solution;

/// Something to compute, known to make sense.
#[derive(Debug, Clone)]
pub struct Problem(Convolution);

impl Problem {
    pub fn convolution(convolution: Convolution) -> Result<Problem> {
        convolution.check().map(|()| Problem(convolution))
    }

    pub(crate) fn as_convolution(&self) -> &Convolution {
        &self.0
    }
}

/// Ask [`Solver::is_applicable`] first: the other queries may assume that it holds.
pub(crate) trait Solver: Send + Sync {
    /// The name in JSON and in databases. A renamed type overrides it to keep the old one.
    fn db_id(&self) -> String {
        default_db_id(std::any::type_name::<Self>())
    }

    /// Whether it runs on this target, and gives correct results for this problem.
    fn is_applicable(&self, context: &Context, problem: &Problem) -> bool;

    /// Whether N, H and W are arguments of its kernels, and not compiled in.
    #[cfg_attr(not(feature = "private-interface"), allow(dead_code))]
    fn is_dynamic(&self) -> bool {
        false
    }

    /// In bytes. It must not depend on the performance config.
    fn workspace_size(&self, _: &Context, _: &Problem) -> usize {
        0
    }
}

/// A solver with one way to solve a problem.
pub(crate) trait NonTunable: Solver {
    fn solution(&self, context: &Context, problem: &Problem) -> Solution;
}

/// A solver with several ways, told apart by a performance config.
pub(crate) trait Tunable: Solver {
    /// Its text form is what callers pass and databases hold.
    type Config: Display + FromStr + PartialEq;

    /// Every valid config: the space that a tuner searches.
    fn configs(&self, context: &Context, problem: &Problem) -> Vec<Self::Config>;

    /// Always valid, and chosen without running anything.
    fn default_config(&self, context: &Context, problem: &Problem) -> Self::Config;

    /// Guards every config that comes from outside.
    fn is_valid_config(&self, context: &Context, problem: &Problem, config: &Self::Config) -> bool {
        self.configs(context, problem).contains(config)
    }

    fn solution(&self, context: &Context, problem: &Problem, config: &Self::Config) -> Solution;
}

/// A solver of either kind, with its config as text, so that one list can hold them all.
pub(crate) trait AnySolver: Send + Sync {
    fn common(&self) -> &dyn Solver;

    fn is_tunable(&self) -> bool;

    /// `None` asks for the default config.
    fn solve(&self, context: &Context, problem: &Problem, config: Option<&str>)
    -> Result<Solution>;
}

pub(crate) struct AsNonTunable<S>(pub S);

impl<S: NonTunable> AnySolver for AsNonTunable<S> {
    fn common(&self) -> &dyn Solver {
        &self.0
    }

    fn is_tunable(&self) -> bool {
        false
    }

    fn solve(
        &self,
        context: &Context,
        problem: &Problem,
        config: Option<&str>,
    ) -> Result<Solution> {
        match config {
            None => Ok(self.0.solution(context, problem)),
            Some(_) => Err(Error::invalid(format!("{} takes no config", self.0.db_id()))),
        }
    }
}

pub(crate) struct AsTunable<S>(pub S);

impl<S: Tunable> AnySolver for AsTunable<S> {
    fn common(&self) -> &dyn Solver {
        &self.0
    }

    fn is_tunable(&self) -> bool {
        true
    }

    fn solve(
        &self,
        context: &Context,
        problem: &Problem,
        config: Option<&str>,
    ) -> Result<Solution> {
        let solver = &self.0;
        let config = match config {
            None => solver.default_config(context, problem),
            Some(text) => parse_config(solver, context, problem, text)?,
        };
        Ok(solver.solution(context, problem, &config))
    }
}

fn parse_config<S: Tunable>(
    solver: &S,
    context: &Context,
    problem: &Problem,
    text: &str,
) -> Result<S::Config> {
    let config =
        text.parse().ok().filter(|config| solver.is_valid_config(context, problem, config));
    config.ok_or_else(|| {
        let valid = rocsmith_diagnostic::quoted_list(solver.configs(context, problem));
        Error::invalid(format!("{} has no config `{text}`; it has {valid}", solver.db_id()))
    })
}

/// The type's name without paths or spaces, and with `-` for `,`.
fn default_db_id(type_name: &str) -> String {
    let parts = type_name.split_inclusive(['<', ',']);
    let bare: String = parts.map(|part| part.rsplit("::").next().unwrap_or(part)).collect();
    bare.replace(' ', "").replace(',', "-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_db_id_has_no_paths_spaces_or_commas() {
        assert_eq!(default_db_id("solver::solvers::Plain"), "Plain");
        assert_eq!(default_db_id("a::Winograd<3, b::c::Half>"), "Winograd<3-Half>");
    }
}
