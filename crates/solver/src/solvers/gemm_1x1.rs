//! A 1×1 forward convolution as one matrix product per image, with gemmgen's kernels:
//! y (out channels × pixels) = w (out channels × in channels) · x (in channels × pixels).

use gemmgen::{Arguments, Description, Tiling};
use hip::Grid;

use crate::context::Context;
use crate::convolution::Axis;
use crate::interface::{Problem, Solver, Tunable};
use crate::solution::{Kernel, Operands, Solution};

pub(crate) struct ConvGemmFwd1x1;

/// M, N and K of each image's product.
fn product_sizes(problem: &Problem) -> [u64; 3] {
    let convolution = problem.as_convolution();
    let pixels = convolution.axes.iter().map(|axis| axis.input).product();
    [convolution.out_channels, pixels, convolution.in_channels].map(i64::unsigned_abs)
}

impl Solver for ConvGemmFwd1x1 {
    fn is_applicable(&self, _: &Context, problem: &Problem) -> bool {
        let convolution = problem.as_convolution();
        let is_pointwise = |axis: &Axis| axis.filter == 1 && axis.stride == 1 && axis.pad() == 0;
        convolution.groups == 1
            && convolution.forward_nchw_f32().is_some_and(|axes| axes.iter().all(is_pointwise))
    }

    fn is_dynamic(&self) -> bool {
        true
    }
}

impl Tunable for ConvGemmFwd1x1 {
    type Config = Tiling;

    fn configs(&self, _: &Context, _: &Problem) -> Vec<Tiling> {
        Tiling::BUILT_IN.into()
    }

    /// The largest tile that the result fills, since larger tiles reuse more of what they load.
    fn default_config(&self, _: &Context, problem: &Problem) -> Tiling {
        let [m, n, _] = product_sizes(problem);
        let is_filled = |tiling: &&Tiling| {
            let [rows, columns] = tiling.tile().map(u64::from);
            rows <= m && columns <= n
        };
        *Tiling::BUILT_IN.iter().rfind(is_filled).unwrap_or(&Tiling::BUILT_IN[0])
    }

    fn solution(&self, _: &Context, problem: &Problem, tiling: &Tiling) -> Solution {
        let [m, n, k] = product_sizes(problem);
        let batch = problem.as_convolution().batch.unsigned_abs();
        let kernel = Kernel {
            library: Description::DEFAULT_NAME,
            name: gemmgen::kernel_name(*tiling),
            grid: Grid::up_to(batch * tiling.tile_count(m, n), tiling.threads()),
        };
        let arguments = move |operands: &Operands| Arguments {
            a: operands.w.cast(),
            b: operands.x.cast(),
            c: operands.y.cast(),
            m,
            n,
            k,
            batch,
            lda: k,
            ldb: n,
            ldc: n,
            // Every image uses the same weights.
            stride_a: 0,
            stride_b: k * n,
            stride_c: m * n,
            alpha: 1.0,
            beta: 0.0,
        };
        // SAFETY: `Arguments` is the kernel's parameter, and its matrices are the three tensors.
        unsafe { Solution::of(kernel, arguments) }
    }
}
