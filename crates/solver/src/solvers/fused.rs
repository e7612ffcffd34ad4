//! A direct forward convolution that adds a bias and applies an activation before it stores.

use super::direct::{Blocking, ConvDirect};
use crate::context::Context;
use crate::error::Result;
use crate::interface::{Algorithm, Kind, Solver, Tunable, Wti};
use crate::problem::{Direction, Problem};
use crate::solution::Solution;

/// It has the same loops and configs, and picks the fused kernels for a fused problem.
const PLAIN: ConvDirect = ConvDirect(Direction::Forward);

pub(crate) struct ConvBiasActivFwd;

impl Solver for ConvBiasActivFwd {
    /// The last step costs next to nothing, so what is fastest without it is fastest with it.
    fn alt_db_id(&self) -> Option<String> {
        Some(PLAIN.db_id())
    }

    fn kind(&self) -> Kind {
        Kind::Fused
    }

    fn algorithm(&self) -> Algorithm {
        Algorithm::Direct
    }

    fn is_applicable(&self, context: &Context, problem: &Problem) -> bool {
        PLAIN.is_applicable(context, problem)
    }

    fn is_dynamic(&self) -> bool {
        true
    }

    fn wti(&self, context: &Context, problem: &Problem) -> Wti {
        PLAIN.wti(context, problem)
    }
}

impl Tunable for ConvBiasActivFwd {
    type Config = Blocking;

    fn configs(&self, context: &Context, problem: &Problem) -> Vec<Blocking> {
        PLAIN.configs(context, problem)
    }

    fn default_config(&self, context: &Context, problem: &Problem) -> Blocking {
        PLAIN.default_config(context, problem)
    }

    fn solution(
        &self,
        context: &Context,
        problem: &Problem,
        config: &Blocking,
    ) -> Result<Solution> {
        PLAIN.solution(context, problem, config)
    }
}
