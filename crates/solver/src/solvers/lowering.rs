//! A convolution as matrix products, given a matrix X of what each filter tap reads for each pixel.
//! For every group and image:
//!
//! ```text
//! forward            Y (filters × pixels)  =  W · X
//! backward data      X (taps × pixels)     =  Wᵀ · Y
//! backward weights   W (filters × taps)   +=  Y · Xᵀ
//! ```
//!
//! Layouts are only strides here. Where they allow it, all images are one long row of pixels.

use std::ffi::c_void;

use gemmgen::Config;

use super::geometry::Geometry;
use super::product::{Factors, Product};
use crate::context::Context;
use crate::error::Result;
use crate::problem::{Direction, Gemm, Matrix};
use crate::solution::Queue;

/// The strides of X or Y. A row is a tap of X, or a filter of Y.
#[derive(Debug, Clone, Copy)]
pub(super) struct Planes {
    pub image: i64,
    pub group: i64,
    pub row: i64,
    pub pixel: i64,
}

impl Planes {
    /// A packed tensor, whose channels are the rows.
    pub fn of_tensor([image, row, _, pixel]: [i64; 4], group_channels: i64) -> Planes {
        Planes { image, group: row * group_channels, row, pixel }
    }

    /// The stride of pixels that go on from one image to the next, if they have one.
    pub fn joined(self, images: i64, pixels: i64) -> Option<i64> {
        match pixels {
            1 => Some(self.image),
            _ => (images == 1 || self.image == pixels * self.pixel).then_some(self.pixel),
        }
    }
}

/// Groups or images: the length, and the strides in X, W and Y.
#[derive(Debug, Clone, Copy)]
struct Dimension(i64, [i64; 3]);

/// A product takes one of the two dimensions as its batch, and is repeated for the other.
#[derive(Debug, Clone)]
pub(super) struct Lowering {
    pub product: Product,
    repeats: Dimension,
    geometry: Geometry,
}

impl Lowering {
    /// For `images` of the geometry's, which must not be empty.
    pub fn new(
        context: &Context,
        geometry: Geometry,
        images: i64,
        [x, y]: [Planes; 2],
    ) -> Option<Lowering> {
        let shape = &geometry.shape;
        let (filters, taps, pixels) = (shape.group_outputs, shape.taps(), shape.pixels());
        let (images, pixels, [x_pixel, y_pixel]) =
            match (x.joined(images, pixels), y.joined(images, pixels)) {
                (Some(x), Some(y)) => (1, images * pixels, [x, y]),
                _ => (images, pixels, [x.pixel, y.pixel]),
            };
        let groups = Dimension(shape.groups, [x.group, filters * taps, y.group]);
        let images = Dimension(images, [x.image, 0, y.image]);
        // The images of one gradient add up, so they cannot run side by side.
        let is_summed = geometry.direction == Direction::BackwardWeights;
        let (Dimension(batch, batch_strides), repeats) =
            if is_summed || groups.0 >= images.0 { (groups, images) } else { (images, groups) };

        let strides = [(x.row, x_pixel), (taps, 1), (y.row, y_pixel)];
        let [x, w, y] = [0, 1, 2].map(|at| {
            let (row_stride, column_stride) = strides[at];
            Matrix { row_stride, column_stride, batch_stride: batch_strides[at] }
        });
        let ([m, n, k], [a, b, c]) = match geometry.direction {
            Direction::Forward => ([filters, pixels, taps], [w, x, y]),
            Direction::BackwardData => ([taps, pixels, filters], [w.transposed(), y, x]),
            Direction::BackwardWeights => ([filters, taps, pixels], [y, x.transposed(), w]),
        };
        let data_type = geometry.data_type;
        let product = Product::new(context, Gemm { data_type, m, n, k, batch, a, b, c })?;
        // Only this pass has a long K and few tiles.
        let product = if is_summed { product.split(1)? } else { product };
        Some(Lowering { product, repeats, geometry })
    }

    /// Whether results are stored and read again, and so are rounded more than once.
    pub fn accumulates(&self) -> bool {
        self.geometry.direction == Direction::BackwardWeights && self.repeats.0 > 1
    }

    /// With `adds`, the result is added to what is there.
    ///
    /// # Safety
    /// `tensors` must be X, W and Y as they were described, and `partial_sums` the product's workspace.
    pub unsafe fn run(
        &self,
        queue: &Queue<'_>,
        config: Config,
        tensors: [*mut c_void; 3],
        partial_sums: *mut c_void,
        adds: bool,
    ) -> Result<()> {
        let (Dimension(count, strides), size) = (self.repeats, self.geometry.data_type.size());
        (0..count).try_for_each(|repeat| {
            let [x, w, y] = [0, 1, 2]
                .map(|at| tensors[at].wrapping_byte_add((repeat * strides[at]) as usize * size));
            let matrices = match self.geometry.direction {
                Direction::Forward => [w, x, y],
                Direction::BackwardData => [w, y, x],
                Direction::BackwardWeights => [y, x, w],
            };
            let beta = f32::from(adds || (repeat > 0 && self.accumulates()));
            let factors = Factors { matrices, alpha: 1.0, beta, partial_sums };
            // SAFETY: left to the caller.
            unsafe { self.product.run(queue, config, factors) }
        })
    }
}
