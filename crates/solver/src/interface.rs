//! What a solver is. Solvers have no state: every query takes a context and a problem.
//! Putting solvers of both kinds into one list is the job of `registry`.

use std::fmt::Display;
use std::str::FromStr;

use crate::context::Context;
use crate::error::Result;
use crate::problem::{Direction, Operation, Problem};
use crate::search::{self, Timer};
use crate::solution::Solution;
use crate::time::Time;

/// The operation that a solver is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Convolution,
    Gemm,
    Fused,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Algorithm {
    Direct,
    Gemm,
}

/// Estimated efficiency, which ranks solvers where nothing was measured.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Wti {
    /// Immediate mode then takes the solver only on the word of the find database.
    Unknown,
    /// Above 0. 1 is a direct convolution at the peak of the vector units; matrix units exceed it.
    Estimate(f32),
}

/// The other queries are asked only where [`Solver::is_applicable`] holds.
pub(crate) trait Solver: Send + Sync {
    /// The name in JSON and in databases. A renamed type overrides it to keep the old one.
    fn db_id(&self) -> String {
        default_db_id(std::any::type_name::<Self>())
    }

    /// The solver whose tuned config this one takes if it has none of its own.
    fn alt_db_id(&self) -> Option<String> {
        None
    }

    fn kind(&self) -> Kind;

    fn algorithm(&self) -> Algorithm;

    /// Whether it runs on this target, and gives correct results for this problem of its kind.
    fn is_applicable(&self, context: &Context, problem: &Problem) -> bool;

    /// A deprecated solver keeps its ID, and applies only if the user asks for such solvers.
    fn is_deprecated(&self) -> bool {
        false
    }

    /// Whether N, H and W are arguments of its kernels, and not compiled in.
    fn is_dynamic(&self) -> bool {
        false
    }

    fn wti(&self, _: &Context, _: &Problem) -> Wti {
        Wti::Unknown
    }

    /// Must hold for a solver that overrides [`Solver::workspace_size`].
    fn may_need_workspace(&self) -> bool {
        false
    }

    /// In bytes, and enough for every config.
    fn workspace_size(&self, _: &Context, _: &Problem) -> usize {
        0
    }
}

/// A solver with one way to solve a problem.
pub(crate) trait NonTunable: Solver {
    fn solution(&self, context: &Context, problem: &Problem) -> Result<Solution>;
}

/// A solver with several ways, told apart by a performance config.
pub(crate) trait Tunable: Solver {
    /// Its text form is what callers pass and databases hold: ASCII, without `;`, `:` and `=`.
    type Config: Display + FromStr + PartialEq;

    /// The valid configs that are worth timing.
    fn configs(&self, context: &Context, problem: &Problem) -> Vec<Self::Config>;

    /// Valid configs to fall back on for a problem that has no others.
    fn spare_configs(&self, _: &Context, _: &Problem) -> Vec<Self::Config> {
        Vec::new()
    }

    /// Always valid, and chosen without running anything.
    fn default_config(&self, context: &Context, problem: &Problem) -> Self::Config;

    /// Never empty.
    fn search_space(&self, context: &Context, problem: &Problem) -> Vec<Self::Config> {
        let unless_empty = |configs: Vec<_>| Some(configs).filter(|configs| !configs.is_empty());
        unless_empty(self.configs(context, problem))
            .or_else(|| unless_empty(self.spare_configs(context, problem)))
            .unwrap_or_else(|| vec![self.default_config(context, problem)])
    }

    /// Guards every config that comes from outside.
    fn is_valid_config(&self, context: &Context, problem: &Problem, config: &Self::Config) -> bool {
        self.search_space(context, problem).contains(config)
    }

    /// The fastest config, and its time.
    fn search(
        &self,
        context: &Context,
        problem: &Problem,
        timer: &Timer<'_, Self::Config>,
    ) -> Result<(Self::Config, Time)> {
        search::fastest(self.search_space(context, problem), context.options.search_limit, timer)
    }

    fn solution(
        &self,
        context: &Context,
        problem: &Problem,
        config: &Self::Config,
    ) -> Result<Solution>;
}

impl Kind {
    pub(crate) fn of(problem: &Problem) -> Kind {
        match problem.operation() {
            Operation::Convolution(_) => Kind::Convolution,
            Operation::Gemm(_) => Kind::Gemm,
            Operation::Fused(..) => Kind::Fused,
        }
    }
}

impl Algorithm {
    /// As the find database and a tuner spell it.
    pub fn name(self, problem: &Problem) -> String {
        let family = match self {
            Algorithm::Direct => "Direct",
            Algorithm::Gemm => "GEMM",
        };
        let (Operation::Convolution(it) | Operation::Fused(it, _)) = problem.operation() else {
            return family.into();
        };
        let direction = match it.direction {
            Direction::Forward => "Fwd",
            Direction::BackwardData => "BwdData",
            Direction::BackwardWeights => "BwdWeights",
        };
        format!("miopenConvolution{direction}Algo{family}")
    }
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
    use crate::problem::{DataType, Gemm, Matrix};

    /// Its usual and its spare configs. The default is 9.
    struct Toy(&'static [u8], &'static [u8]);

    impl Solver for Toy {
        fn kind(&self) -> Kind {
            Kind::Gemm
        }

        fn algorithm(&self) -> Algorithm {
            Algorithm::Gemm
        }

        fn is_applicable(&self, _: &Context, _: &Problem) -> bool {
            true
        }
    }

    impl Tunable for Toy {
        type Config = u8;

        fn configs(&self, _: &Context, _: &Problem) -> Vec<u8> {
            self.0.into()
        }

        fn spare_configs(&self, _: &Context, _: &Problem) -> Vec<u8> {
            self.1.into()
        }

        fn default_config(&self, _: &Context, _: &Problem) -> u8 {
            9
        }

        fn solution(&self, _: &Context, _: &Problem, _: &u8) -> Result<Solution> {
            Ok(Solution::new(Vec::new(), |_, _| Ok(())))
        }
    }

    #[test]
    fn a_search_falls_back_on_the_spare_configs_and_then_on_the_default() {
        let target = "gfx90a".parse().unwrap();
        let context = Context::new(target, 1, Default::default(), &Default::default());
        let a = Matrix { row_stride: 1, column_stride: 1, batch_stride: 1 };
        let gemm = Gemm { data_type: DataType::F32, m: 1, n: 1, k: 1, batch: 1, a, b: a, c: a };
        let problem = Problem::gemm(gemm).unwrap();
        let timer = |&config: &u8, _| Ok(Time::Emulated(config.into()));
        let winner = |toy: Toy| toy.search(&context, &problem, &timer).unwrap().0;
        assert_eq!([Toy(&[5, 4], &[2]), Toy(&[], &[3, 2]), Toy(&[], &[])].map(winner), [4, 2, 9]);
    }

    #[test]
    fn a_db_id_has_no_paths_spaces_or_commas() {
        assert_eq!(Toy(&[], &[]).db_id(), "Toy");
        assert_eq!(default_db_id("a::Winograd<3, b::c::Half>"), "Winograd<3-Half>");
    }
}
