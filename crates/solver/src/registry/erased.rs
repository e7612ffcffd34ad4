//! A solver of either kind, with its config as text, so that one list can hold them all.

use crate::context::Context;
use crate::error::{Error, Result};
use crate::interface::{NonTunable, Solver, Tunable};
use crate::problem::Problem;
use crate::search::Timer;
use crate::solution::Solution;
use crate::time::Time;

pub(super) trait AnySolver: Send + Sync {
    fn common(&self) -> &dyn Solver;

    fn is_tunable(&self) -> bool;

    fn configs(&self, context: &Context, problem: &Problem) -> Vec<String>;

    /// `None` asks for the default config.
    fn solve(&self, context: &Context, problem: &Problem, config: Option<&str>)
    -> Result<Solution>;

    fn search(
        &self,
        context: &Context,
        problem: &Problem,
        timer: &Timer<'_, str>,
    ) -> Result<(String, Time)>;
}

pub(super) struct AsNonTunable<S>(pub S);

impl<S: NonTunable> AnySolver for AsNonTunable<S> {
    fn common(&self) -> &dyn Solver {
        &self.0
    }

    fn is_tunable(&self) -> bool {
        false
    }

    fn configs(&self, _: &Context, _: &Problem) -> Vec<String> {
        Vec::new()
    }

    fn solve(
        &self,
        context: &Context,
        problem: &Problem,
        config: Option<&str>,
    ) -> Result<Solution> {
        match config {
            None => self.0.solution(context, problem),
            Some(_) => Err(Error::invalid(format!("{} takes no config", self.0.db_id()))),
        }
    }

    fn search(&self, _: &Context, _: &Problem, _: &Timer<'_, str>) -> Result<(String, Time)> {
        Err(Error::invalid(format!("{} is not tunable", self.0.db_id())))
    }
}

pub(super) struct AsTunable<S>(pub S);

impl<S: Tunable> AsTunable<S> {
    fn parse(&self, context: &Context, problem: &Problem, text: &str) -> Result<S::Config> {
        let is_valid = |config: &S::Config| self.0.is_valid_config(context, problem, config);
        text.parse().ok().filter(is_valid).ok_or_else(|| {
            let valid = rocsmith_diagnostic::quoted_list(self.configs(context, problem));
            let name = self.0.db_id();
            Error::invalid(format!(
                "{name} has no config `{text}` for this problem; it has {valid}"
            ))
        })
    }
}

impl<S: Tunable> AnySolver for AsTunable<S> {
    fn common(&self) -> &dyn Solver {
        &self.0
    }

    fn is_tunable(&self) -> bool {
        true
    }

    fn configs(&self, context: &Context, problem: &Problem) -> Vec<String> {
        self.0.search_space(context, problem).iter().map(ToString::to_string).collect()
    }

    fn solve(
        &self,
        context: &Context,
        problem: &Problem,
        config: Option<&str>,
    ) -> Result<Solution> {
        let config = match config {
            None => self.0.default_config(context, problem),
            Some(text) => self.parse(context, problem, text)?,
        };
        let mut solution = self.0.solution(context, problem, &config)?;
        solution.config = config.to_string();
        Ok(solution)
    }

    fn search(
        &self,
        context: &Context,
        problem: &Problem,
        timer: &Timer<'_, str>,
    ) -> Result<(String, Time)> {
        let (config, time) =
            self.0.search(context, problem, &|config, runs| timer(&config.to_string(), runs))?;
        Ok((config.to_string(), time))
    }
}
