//! Any convolution as matrix products, by way of x unfolded into the workspace.
//! `kernels/conv_columns.hip` says how that matrix is laid out.

use std::ffi::c_void;

use gemmgen::Config;
use hip::Grid;

use super::geometry::{Axis, Geometry, Shape, THREADS, Tensor, abbreviation};
use super::lowering::{Lowering, Planes};
use super::product::{GemmBased, Product};
use super::{estimate, planned};
use crate::context::Context;
use crate::error::Result;
use crate::interface::{Algorithm, Kind, Solver, Wti};
use crate::problem::{DataType, Direction, Layout, Problem};
use crate::program::Program;
use crate::solution::{Kernel, Operands, Queue, Solution};

/// No GPU has this much, and below it no size overflows.
const LARGEST_MATRIX_BYTES: u64 = 1 << 44;
/// Of each part of the workspace, for the widest loads.
const ALIGNMENT: usize = 256;

/// `ColumnArguments` in `kernels/conv_columns.hip`.
#[repr(C)]
struct Arguments {
    shape: Shape,
    images: Tensor,
    matrix: *mut c_void,
    channels_last: i64,
}

/// Copies between some images and their matrix.
struct Unfolding {
    kernel: Kernel,
    shape: Shape,
    layout: Layout,
}

impl Unfolding {
    fn new(geometry: &Geometry, shape: Shape, layout: Layout) -> Unfolding {
        let (name, threads) = match geometry.direction {
            Direction::BackwardData => ("col2im", shape.dims()[0].iter().product()),
            _ => ("im2col", matrix_elements(&shape)),
        };
        let grid = Grid::up_to(i64::unsigned_abs(threads).div_ceil(THREADS.into()), THREADS);
        let entry = format!("conv_{name}_{}", geometry.element);
        Unfolding { kernel: Kernel { program: Program::Columns, entry, grid }, shape, layout }
    }

    fn planes(&self) -> Planes {
        let (taps, pixels) = (self.shape.taps(), self.shape.pixels());
        let (row, pixel) = match self.layout {
            Layout::ChannelsFirst => (self.shape.batch * pixels, 1),
            Layout::ChannelsLast => (1, self.shape.groups * taps),
        };
        Planes { image: pixels * pixel, group: taps * row, row, pixel }
    }

    /// # Safety
    /// Both sides must have this shape.
    unsafe fn run(&self, queue: &Queue<'_>, images: Tensor, matrix: *mut c_void) -> Result<()> {
        let channels_last = (self.layout == Layout::ChannelsLast).into();
        let arguments = Arguments { shape: self.shape, images, matrix, channels_last };
        // SAFETY: this is the parameter of both kernels; the rest is left to the caller.
        unsafe { queue.launch(&self.kernel, &arguments) }
    }
}

fn matrix_elements(shape: &Shape) -> i64 {
    [shape.batch, shape.pixels(), shape.groups, shape.taps()]
        .into_iter()
        .fold(1, i64::saturating_mul)
}

/// The work for as many images as are unfolded at a time.
struct Chunk {
    x: Unfolding,
    /// For the weights' gradient, y is copied too if its images do not follow each other in a row.
    /// One product then sums over all of them.
    y: Option<Unfolding>,
    lowering: Lowering,
}

impl Chunk {
    fn new(context: &Context, geometry: Geometry, images: i64) -> Option<Chunk> {
        let shape = Shape { batch: images, ..geometry.shape };
        let x = Unfolding::new(&geometry, shape, geometry.layouts[1]);
        let in_place = Planes::of_tensor(geometry.strides()[2], shape.group_outputs);
        let copies_y = geometry.direction == Direction::BackwardWeights
            && in_place.joined(images, shape.pixels()).is_none();
        let y = copies_y.then(|| {
            let [height, width] = [shape.height, shape.width].map(|it| Axis::pointwise(it.output));
            let as_input = Shape { group_inputs: shape.group_outputs, height, width, ..shape };
            Unfolding::new(&geometry, as_input, Layout::ChannelsFirst)
        });
        let planes = [x.planes(), y.as_ref().map_or(in_place, Unfolding::planes)];
        Some(Chunk { lowering: Lowering::new(context, geometry, images, planes)?, x, y })
    }
}

struct Plan {
    geometry: Geometry,
    full: Chunk,
    /// For the images that are left over.
    last: Option<Chunk>,
}

impl Plan {
    fn new(context: &Context, geometry: Geometry) -> Option<Plan> {
        let (shape, size) = (geometry.shape, geometry.data_type.size() as u64);
        let elements = matrix_elements(&Shape { batch: 1, ..shape }).unsigned_abs();
        let image_bytes = elements.saturating_mul(size);
        // A running sum over chunks would lose too much in 16 bits.
        let is_whole =
            geometry.direction == Direction::BackwardWeights && geometry.data_type != DataType::F32;
        let fitting = if is_whole { u64::MAX } else { context.options.im2col_bytes / image_bytes };
        let images = fitting.clamp(1, shape.batch.unsigned_abs());
        if images.saturating_mul(image_bytes) > LARGEST_MATRIX_BYTES {
            return None;
        }
        let last = match shape.batch % images as i64 {
            0 => None,
            rest => Some(Chunk::new(context, geometry, rest)?),
        };
        Some(Plan { geometry, full: Chunk::new(context, geometry, images as i64)?, last })
    }

    /// Where y's copy and the partial sums start. The matrix of x comes first.
    fn offsets(&self) -> [usize; 2] {
        let bytes = |copy: &Unfolding| {
            let elements = matrix_elements(&copy.shape) as usize;
            (elements * self.geometry.data_type.size()).next_multiple_of(ALIGNMENT)
        };
        let x = bytes(&self.full.x);
        [x, x + self.full.y.as_ref().map_or(0, bytes)]
    }

    fn kernels(&self, config: Config) -> Result<Vec<Kernel>> {
        let mut kernels = Vec::new();
        for chunk in [&self.full].into_iter().chain(&self.last) {
            kernels.extend([&chunk.x].into_iter().chain(&chunk.y).map(|copy| copy.kernel.clone()));
            kernels.extend(chunk.lowering.product.kernels(config)?);
        }
        Ok(kernels)
    }

    /// # Safety
    /// `operands` must be the problem's tensors and workspace.
    unsafe fn run(&self, queue: &Queue<'_>, config: Config, operands: &Operands) -> Result<()> {
        let Geometry { direction, data_type, shape, .. } = self.geometry;
        let matrix: *mut c_void = operands.workspace.cast();
        let [y_copy, partial_sums] = self.offsets().map(|offset| matrix.wrapping_byte_add(offset));
        let [x, w, y] = self.geometry.tensors(operands);
        let images = self.full.x.shape.batch;
        for first in (0..shape.batch).step_by(images as usize) {
            let chunk = self.last.as_ref().filter(|_| first + images > shape.batch);
            let chunk = chunk.unwrap_or(&self.full);
            let [x, y] = [x, y].map(|tensor| {
                let skipped = (first * tensor.strides[0]) as usize * data_type.size();
                Tensor { data: tensor.data.wrapping_byte_add(skipped), ..tensor }
            });
            let tensors = [matrix, w.data, if chunk.y.is_some() { y_copy } else { y.data }];
            let adds = direction == Direction::BackwardWeights && first > 0;
            // SAFETY: the chunk's images are within the tensors, and no part of it needs more of the
            // workspace than that of a full chunk.
            unsafe {
                if direction != Direction::BackwardData {
                    chunk.x.run(queue, x, matrix)?;
                }
                if let Some(copy) = &chunk.y {
                    copy.run(queue, y, y_copy)?;
                }
                chunk.lowering.run(queue, config, tensors, partial_sums, adds)?;
                if direction == Direction::BackwardData {
                    chunk.x.run(queue, x, matrix)?;
                }
            }
        }
        Ok(())
    }
}

pub(crate) struct ConvIm2col(pub Direction);

impl ConvIm2col {
    fn plan(&self, context: &Context, problem: &Problem) -> Option<Plan> {
        Plan::new(context, Geometry::of(problem, self.0).filter(|it| !it.shape.is_empty())?)
    }
}

impl Solver for ConvIm2col {
    fn db_id(&self) -> String {
        format!("ConvGemm{}Im2col", abbreviation(self.0))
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

    /// Each element of the matrix serves one group's filters. Writing it and reading it back takes
    /// as long as about 60 multiplications.
    fn wti(&self, context: &Context, problem: &Problem) -> Wti {
        estimate(self.plan(context, problem).map(|plan| {
            let copying = 60.0 / plan.geometry.shape.group_outputs as f64;
            1.0 / (1.0 / plan.full.lowering.product.efficiency(context) + copying)
        }))
    }

    fn may_need_workspace(&self) -> bool {
        true
    }

    fn workspace_size(&self, context: &Context, problem: &Problem) -> usize {
        let size = |plan: Plan| plan.offsets()[1] + plan.full.lowering.product.workspace_size();
        self.plan(context, problem).map_or(0, size)
    }
}

impl GemmBased for ConvIm2col {
    fn product(&self, context: &Context, problem: &Problem) -> Option<Product> {
        Some(self.plan(context, problem)?.full.lowering.product)
    }

    fn solve(&self, context: &Context, problem: &Problem, config: Config) -> Result<Solution> {
        let plan = planned(self.plan(context, problem))?;
        Ok(Solution::new(plan.kernels(config)?, move |queue, operands| {
            // SAFETY: an invoker is given the problem's tensors and workspace.
            unsafe { plan.run(queue, config, operands) }
        }))
    }
}
