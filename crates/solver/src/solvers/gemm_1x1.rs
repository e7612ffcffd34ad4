//! A 1×1 forward convolution as one matrix product per image, with gemmgen's kernels:
//! y (out channels × pixels) = w (out channels × in channels) · x (in channels × pixels).

use gemmgen::{Config, DataType, Description, Machine, Operation, Shape};
use hip::Grid;

use crate::context::Context;
use crate::convolution::Axis;
use crate::interface::{Problem, Solver, Tunable};
use crate::solution::{Kernel, Operands, Solution};

pub(crate) struct ConvGemmFwd1x1;

const OPERATION: Operation = Operation { data_type: DataType::F32, trans_a: false, trans_b: false };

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
    type Config = Config;

    fn configs(&self, _: &Context, _: &Problem) -> Vec<Config> {
        Config::shipped(OPERATION, Machine::PORTABLE)
    }

    /// The largest tile that the result fills, since larger tiles reuse more of what they load.
    fn default_config(&self, context: &Context, problem: &Problem) -> Config {
        let [m, n, _] = product_sizes(problem);
        let is_filled = |it: &&Config| u64::from(it.tile_m) <= m && u64::from(it.tile_n) <= n;
        let configs = self.configs(context, problem);
        *configs.iter().rfind(is_filled).unwrap_or(&configs[0])
    }

    fn solution(&self, _: &Context, problem: &Problem, &config: &Config) -> Solution {
        let [m, n, k] = product_sizes(problem);
        let batch = problem.as_convolution().batch.unsigned_abs();
        // Every image uses the same weights.
        let shape = Shape { stride_a: 0, ..Shape::packed(OPERATION, m, n, k, batch) };
        let gemm = gemmgen::Kernel { operation: OPERATION, config };
        let launch = move |a, b, c| {
            let workspace = std::ptr::null_mut();
            let operands = gemmgen::Operands { a, b, c, workspace, alpha: 1.0, beta: 0.0 };
            let launches = gemm.launches(&shape, &operands).ok();
            let [launch] = launches.and_then(|all| <[_; 1]>::try_from(all).ok()).expect("one grid");
            launch
        };
        let plan = launch(std::ptr::null(), std::ptr::null(), std::ptr::null_mut());
        let grid = Grid { groups: plan.groups, threads: plan.threads };
        let kernel = Kernel { library: Description::DEFAULT_NAME, name: plan.kernel, grid };
        let arguments = move |at: &Operands| launch(at.w, at.x, at.y).arguments;
        // SAFETY: `Arguments` is the kernel's parameter, and its matrices are the three tensors.
        unsafe { Solution::of(kernel, arguments) }
    }
}
