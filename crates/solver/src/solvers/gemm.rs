//! The solvers for a GEMM. Splitting K is a solver of its own, so that one needs no workspace.

use gemmgen::Config;

use super::product::{Factors, GemmBased, Product};
use super::{estimate, planned};
use crate::context::Context;
use crate::error::Result;
use crate::interface::{Algorithm, Kind, Solver, Wti};
use crate::problem::{Operation, Problem};
use crate::solution::{Operands, Solution};

/// A work-group for each tile of C.
pub(crate) struct GemmTiled;

impl Solver for GemmTiled {
    fn kind(&self) -> Kind {
        Kind::Gemm
    }

    fn algorithm(&self) -> Algorithm {
        Algorithm::Gemm
    }

    fn is_applicable(&self, context: &Context, problem: &Problem) -> bool {
        self.product(context, problem).is_some()
    }

    fn is_dynamic(&self) -> bool {
        true
    }

    fn wti(&self, context: &Context, problem: &Problem) -> Wti {
        estimate(self.product(context, problem).map(|product| product.efficiency(context)))
    }
}

impl GemmBased for GemmTiled {
    fn product(&self, context: &Context, problem: &Problem) -> Option<Product> {
        let Operation::Gemm(gemm) = problem.operation() else { return None };
        Product::new(context, *gemm)
    }

    fn solve(&self, context: &Context, problem: &Problem, config: Config) -> Result<Solution> {
        let product = planned(self.product(context, problem))?;
        Ok(Solution::new(product.kernels(config)?, move |queue, operands| {
            let Operands { x, w, y, alpha, beta, workspace, .. } = *operands;
            let factors =
                Factors { matrices: [x, w, y], alpha, beta, partial_sums: workspace.cast() };
            // SAFETY: the operands are the problem's matrices and workspace.
            unsafe { product.run(queue, config, factors) }
        }))
    }
}

/// Several work-groups for each tile, for a long K and a small C.
pub(crate) struct GemmSplitK;

impl Solver for GemmSplitK {
    fn kind(&self) -> Kind {
        Kind::Gemm
    }

    fn algorithm(&self) -> Algorithm {
        Algorithm::Gemm
    }

    fn is_applicable(&self, context: &Context, problem: &Problem) -> bool {
        self.product(context, problem).is_some()
    }

    fn is_dynamic(&self) -> bool {
        true
    }

    fn wti(&self, context: &Context, problem: &Problem) -> Wti {
        estimate(self.product(context, problem).map(|product| product.efficiency(context)))
    }

    fn may_need_workspace(&self) -> bool {
        true
    }

    fn workspace_size(&self, context: &Context, problem: &Problem) -> usize {
        self.product(context, problem).map_or(0, |product| product.workspace_size())
    }
}

impl GemmBased for GemmSplitK {
    fn product(&self, context: &Context, problem: &Problem) -> Option<Product> {
        GemmTiled.product(context, problem)?.split(2)
    }

    fn solve(&self, context: &Context, problem: &Problem, config: Config) -> Result<Solution> {
        GemmTiled.solve(context, problem, config)
    }
}
