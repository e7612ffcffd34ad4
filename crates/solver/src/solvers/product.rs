//! Runs a batch of matrix products with gemmgen's kernels: what every GEMM-based solver ends in.

use std::ffi::c_void;
use std::ops::RangeInclusive;
use std::ptr;

use gemmgen::{Config, Launch, Shape};
use hip::Grid;
use rocsmith_target::Target;

use super::{best, element_type, occupancy};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::interface::Tunable;
use crate::problem::{Gemm, Problem};
use crate::program::Program;
use crate::solution::{Kernel, Queue, Solution};

/// A shorter slice of K costs more in partial sums than it gains in parallelism.
const SHORTEST_SLICE: u64 = 128;
/// With more partial sums than this, there are enough tiles for any GPU without them.
const MOST_PARTIAL_SUMS: u64 = 1 << 22;

#[derive(Debug, Clone)]
pub(crate) struct Product {
    operation: gemmgen::Operation,
    shape: Shape,
    /// gemmgen's C is stored by rows. One that is stored by columns is computed as BᵀAᵀ.
    is_transposed: bool,
    target: Target,
    /// Into how many slices a config may cut K.
    splits: RangeInclusive<u32>,
}

/// Where A, B and C are, with the factors and the room for partial sums.
#[derive(Clone, Copy)]
pub(super) struct Factors {
    pub matrices: [*mut c_void; 3],
    pub alpha: f32,
    pub beta: f32,
    pub partial_sums: *mut c_void,
}

impl Product {
    /// K is not split. `None` for a type, a layout or a size that there are no kernels for.
    pub(super) fn new(context: &Context, gemm: Gemm) -> Option<Product> {
        let is_transposed = gemm.c.storage([gemm.m, gemm.n])?.is_column_major;
        let gemm = if is_transposed { gemm.transposed() } else { gemm };
        let [a, b, c] = gemm.matrices().map(|(matrix, shape)| matrix.storage(shape));
        let storages = [a?, b?, c?];
        let [trans_a, trans_b, _] = storages.map(|it| it.is_column_major);
        let [lda, ldb, ldc] = storages.map(|it| it.leading_dimension.unsigned_abs());
        let [m, n, k, batch] = [gemm.m, gemm.n, gemm.k, gemm.batch].map(i64::unsigned_abs);
        let [stride_a, stride_b, stride_c] = [gemm.a, gemm.b, gemm.c]
            .map(|it| if batch > 1 { it.batch_stride.unsigned_abs() } else { 0 });
        let data_type = element_type(gemm.data_type)?;
        // A grid counts tiles and products in 32 bits, and no tile is smaller than 16 × 16.
        u32::try_from(m.div_ceil(16).saturating_mul(n.div_ceil(16)).max(batch)).ok()?;
        Some(Product {
            operation: gemmgen::Operation { data_type, trans_a, trans_b },
            shape: Shape { m, n, k, batch, lda, ldb, ldc, stride_a, stride_b, stride_c },
            is_transposed,
            target: context.gemm_target(),
            splits: 1..=1,
        })
    }

    /// Lets configs cut K into `least` or more slices, as far as that can pay. `None` if it cannot.
    pub(super) fn split(self, least: u32) -> Option<Product> {
        let by_length = self.shape.k / SHORTEST_SLICE;
        let by_memory = MOST_PARTIAL_SUMS.checked_div(self.results()).unwrap_or(0);
        let most = 1 << by_length.min(by_memory).clamp(1, Config::MOST_SPLITS.into()).ilog2();
        (most >= least).then_some(Product { splits: least..=most, ..self })
    }

    /// Enough for every config.
    pub(super) fn workspace_size(&self) -> usize {
        match *self.splits.end() {
            1 => 0,
            most => most as usize * self.results() as usize * size_of::<f32>(),
        }
    }

    /// Only those whose code is shipped: the library has no compiler.
    fn configs(&self) -> Vec<Config> {
        let splits = self.splits.clone().filter(|count| count.is_power_of_two());
        let shipped = Config::shipped(self.operation, self.target);
        splits.flat_map(|count| shipped.iter().map(move |it| it.with_split_k(count))).collect()
    }

    fn best_config(&self, context: &Context) -> Option<Config> {
        best(self.configs(), |&config| self.efficiency_with(context, config))
    }

    /// With the default config.
    pub(super) fn efficiency(&self, context: &Context) -> f64 {
        self.best_config(context).map_or(0.0, |config| self.efficiency_with(context, config))
    }

    /// Large tiles reuse more of what they load, but may be half empty, or too few for the GPU.
    fn efficiency_with(&self, context: &Context, config: Config) -> f64 {
        let Shape { m, n, k, batch, .. } = self.shape;
        let [rows, columns, threads, splits] =
            [config.tile_m, config.tile_n, config.threads, config.split_k].map(f64::from);
        let tiles = config.tile_count(m, n).max(1) as f64;
        let reuse = rows * columns / (rows * columns + 16.0 * (rows + columns));
        let filled = m as f64 * n as f64 / (tiles * rows * columns);
        let busy = occupancy(context, tiles * batch as f64 * splits * threads);
        // Each slice writes its tile, which takes as long as some steps along K.
        let summing = k as f64 / (k as f64 + 16.0 * splits);
        let is_fast = self.operation.data_type.bytes() == 2
            && self.kernel(config).uses_matrix_unit(self.target);
        (if is_fast { 3.0 } else { 0.9 }) * reuse * filled * busy * summing
    }

    /// What [`Product::run`] launches, each with its first grid.
    pub(super) fn kernels(&self, config: Config) -> Result<Vec<Kernel>> {
        let nowhere = ptr::dangling_mut();
        let factors =
            Factors { matrices: [nowhere; 3], alpha: 1.0, beta: 0.0, partial_sums: nowhere };
        let mut kernels: Vec<Kernel> = Vec::new();
        for launch in self.launches(config, factors)? {
            if kernels.iter().all(|kernel| kernel.entry != launch.kernel) {
                kernels.push(self.launched(config, &launch));
            }
        }
        Ok(kernels)
    }

    /// # Safety
    /// `factors` must point to matrices of this product's shape, and to its workspace.
    pub(super) unsafe fn run(
        &self,
        queue: &Queue<'_>,
        config: Config,
        factors: Factors,
    ) -> Result<()> {
        self.launches(config, factors)?.iter().try_for_each(|launch| {
            // SAFETY: gemmgen made the parameter for its kernel; the rest is left to the caller.
            unsafe { queue.launch(&self.launched(config, launch), &launch.arguments) }
        })
    }

    fn launches(&self, config: Config, factors: Factors) -> Result<Vec<Launch>> {
        let Factors { matrices: [a, b, c], alpha, beta, partial_sums: workspace } = factors;
        let [a, b] = if self.is_transposed { [b, a] } else { [a, b] }.map(<*mut _>::cast_const);
        let operands = gemmgen::Operands { a, b, c, workspace, alpha, beta };
        self.kernel(config).launches(&self.shape, &operands).map_err(Error::invalid)
    }

    fn launched(&self, config: Config, launch: &Launch) -> Kernel {
        Kernel {
            program: Program::Gemm(self.kernel(config.with_split_k(1)), self.target),
            entry: launch.kernel.clone(),
            grid: Grid { groups: launch.groups, threads: launch.threads },
        }
    }

    fn kernel(&self, config: Config) -> gemmgen::Kernel {
        gemmgen::Kernel { operation: self.operation, config }
    }

    fn results(&self) -> u64 {
        self.shape.m.saturating_mul(self.shape.n).saturating_mul(self.shape.batch)
    }
}

/// A solver that spends its time in one kind of product, and so has that product's configs.
pub(crate) trait GemmBased: crate::interface::Solver {
    /// `None` if the solver does not apply.
    fn product(&self, context: &Context, problem: &Problem) -> Option<Product>;

    fn solve(&self, context: &Context, problem: &Problem, config: Config) -> Result<Solution>;
}

impl<S: GemmBased> Tunable for S {
    type Config = Config;

    fn configs(&self, context: &Context, problem: &Problem) -> Vec<Config> {
        self.product(context, problem).map_or_else(Vec::new, |product| product.configs())
    }

    fn default_config(&self, context: &Context, problem: &Problem) -> Config {
        let best = self.product(context, problem).and_then(|product| product.best_config(context));
        best.expect("gemmgen ships kernels for every product")
    }

    fn solution(&self, context: &Context, problem: &Problem, config: &Config) -> Result<Solution> {
        self.solve(context, problem, *config)
    }
}
