//! A 1×1 convolution without stride or padding is a matrix product of the tensors as they are.

use gemmgen::Config;

use super::geometry::{Geometry, abbreviation};
use super::lowering::{Lowering, Planes};
use super::product::{GemmBased, Product};
use super::{estimate, planned};
use crate::context::Context;
use crate::error::Result;
use crate::interface::{Algorithm, Kind, Solver, Wti};
use crate::problem::{DataType, Direction, Problem};
use crate::solution::Solution;

pub(crate) struct ConvPointwise(pub Direction);

impl ConvPointwise {
    fn plan(&self, context: &Context, problem: &Problem) -> Option<(Geometry, Lowering)> {
        let geometry = Geometry::of(problem, self.0)?;
        let (shape, [x, _, y]) = (geometry.shape, geometry.strides());
        if shape.is_empty() || !shape.height.is_pointwise() || !shape.width.is_pointwise() {
            return None;
        }
        let planes =
            [Planes::of_tensor(x, shape.group_inputs), Planes::of_tensor(y, shape.group_outputs)];
        let lowering = Lowering::new(context, geometry, shape.batch, planes)?;
        // A running sum over the images would lose too much in 16 bits.
        let is_exact = geometry.data_type == DataType::F32 || !lowering.accumulates();
        is_exact.then_some((geometry, lowering))
    }
}

impl Solver for ConvPointwise {
    fn db_id(&self) -> String {
        format!("ConvGemm{}1x1", abbreviation(self.0))
    }

    fn kind(&self) -> Kind {
        Kind::Convolution
    }

    fn algorithm(&self) -> Algorithm {
        Algorithm::Gemm
    }

    fn is_applicable(&self, context: &Context, problem: &Problem) -> bool {
        self.plan(context, problem).is_some()
    }

    fn is_dynamic(&self) -> bool {
        true
    }

    fn wti(&self, context: &Context, problem: &Problem) -> Wti {
        estimate(self.product(context, problem).map(|product| product.efficiency(context)))
    }

    fn may_need_workspace(&self) -> bool {
        self.0 == Direction::BackwardWeights
    }

    fn workspace_size(&self, context: &Context, problem: &Problem) -> usize {
        self.product(context, problem).map_or(0, |product| product.workspace_size())
    }
}

impl GemmBased for ConvPointwise {
    fn product(&self, context: &Context, problem: &Problem) -> Option<Product> {
        Some(self.plan(context, problem)?.1.product)
    }

    fn solve(&self, context: &Context, problem: &Problem, config: Config) -> Result<Solution> {
        let (geometry, lowering) = planned(self.plan(context, problem))?;
        Ok(Solution::new(lowering.product.kernels(config)?, move |queue, operands| {
            let tensors = geometry.tensors(operands).map(|tensor| tensor.data);
            // SAFETY: the lowering describes the problem's own tensors and workspace.
            unsafe { lowering.run(queue, config, tensors, operands.workspace.cast(), false) }
        }))
    }
}
