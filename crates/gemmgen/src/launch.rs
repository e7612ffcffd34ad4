//! Turns a problem into kernel launches, as plain data. Carrying them out is left to the caller.

use std::ffi::c_void;
use std::num::NonZero;

use rocsmith_diagnostic::{Error, Result};

use crate::kernel::REDUCTION_THREADS;
use crate::{Kernel, Operation};

/// HIP counts a grid's threads along x in 32 bits, and some runtimes take them as signed.
const MOST_THREADS: u64 = i32::MAX as u64;
/// Along z.
const MOST_PRODUCTS: u64 = 65_535;
/// Enough to fill any GPU. A reduction loops over the rest.
const MOST_REDUCTION_GROUPS: u64 = 4096;

/// `batch` products, each of an `m` × `k` and a `k` × `n` matrix. Distances count elements.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape {
    pub m: u64,
    pub n: u64,
    pub k: u64,
    pub batch: u64,
    /// From one stored row to the next.
    pub lda: u64,
    pub ldb: u64,
    pub ldc: u64,
    /// From one product to the next. With 0, all products share A or B.
    pub stride_a: u64,
    pub stride_b: u64,
    pub stride_c: u64,
}

/// Addresses on the GPU, each aligned to its element, and the two factors.
#[derive(Debug, Clone, Copy)]
pub struct Operands {
    pub a: *const c_void,
    pub b: *const c_void,
    pub c: *mut c_void,
    /// [`Kernel::workspace_bytes`] of f32, with any content.
    pub workspace: *mut c_void,
    pub alpha: f32,
    pub beta: f32,
}

/// Every kernel's only parameter: `GemmArguments` in `hip/arguments.h`, which explains the fields.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct Arguments {
    a: *const c_void,
    b: *const c_void,
    c: *mut c_void,
    workspace: *mut c_void,
    sizes: [u64; 3],
    leading_dimensions: [u64; 3],
    strides: [u64; 3],
    k_per_split: u64,
    splits: u32,
    first_tile: u32,
    alpha: f32,
    beta: f32,
}

#[derive(Debug, Clone)]
pub struct Launch {
    /// A symbol of the code object.
    pub kernel: String,
    pub groups: [u32; 3],
    pub threads: [u32; 3],
    pub arguments: Arguments,
}

impl Shape {
    /// Without gaps between rows or products.
    pub fn packed(operation: Operation, m: u64, n: u64, k: u64, batch: u64) -> Shape {
        let stored = stored_sizes(operation, m, n, k);
        let [lda, ldb, ldc] = stored.map(|[_, columns]| columns);
        let [stride_a, stride_b, stride_c] = stored.map(|[rows, of]| rows.saturating_mul(of));
        Shape { m, n, k, batch, lda, ldb, ldc, stride_a, stride_b, stride_c }
    }

    /// The elements from the first to the last of all of A, of B and of C. It saturates.
    pub fn spans(&self, operation: Operation) -> [u64; 3] {
        self.matrices(operation).map(|([rows, columns], ld, stride)| {
            if rows == 0 || columns == 0 || self.batch == 0 {
                return 0;
            }
            let last_row = (rows - 1).saturating_mul(ld);
            (self.batch - 1).saturating_mul(stride).saturating_add(last_row).saturating_add(columns)
        })
    }

    pub fn check(&self, operation: Operation) -> Result<()> {
        let most = i64::MAX.unsigned_abs() / u64::from(operation.data_type.bytes());
        let matrices = self.matrices(operation).into_iter().zip(self.spans(operation));
        for (name, (([_, columns], ld, _), span)) in ["a", "b", "c"].into_iter().zip(matrices) {
            if ld < columns {
                let message = format!("ld{name} is {ld}, but a row has {columns} elements");
                return Err(Error::bad_input(message));
            }
            if span > most {
                return Err(Error::bad_input(format!("`{name}` is too large to address")));
            }
        }
        if !are_apart([(self.batch, self.stride_c), (self.m, self.ldc), (self.n, 1)]) {
            let message = format!("with a stride_c of {}, the results overlap", self.stride_c);
            return Err(Error::bad_input(message));
        }
        Ok(())
    }

    /// The stored size, leading dimension and stride of A, B and C.
    fn matrices(&self, operation: Operation) -> [([u64; 2], u64, u64); 3] {
        let [a, b, c] = stored_sizes(operation, self.m, self.n, self.k);
        [(a, self.lda, self.stride_a), (b, self.ldb, self.stride_b), (c, self.ldc, self.stride_c)]
    }
}

/// Whether a batch of matrices, given as each dimension's length and stride, has a place for each
/// element. Matrices may be interleaved, so each stride must step over all the smaller ones' span.
pub fn are_apart(mut dimensions: [(u64, u64); 3]) -> bool {
    if dimensions.iter().any(|&(length, _)| length == 0) {
        return true;
    }
    dimensions.sort_by_key(|&(_, stride)| stride);
    let mut span: u64 = 1;
    for (length, stride) in dimensions.into_iter().filter(|&(length, _)| length > 1) {
        if stride < span {
            return false;
        }
        span = span.saturating_add((length - 1).saturating_mul(stride));
    }
    true
}

/// The rows and columns of A, B and C in memory.
fn stored_sizes(operation: Operation, m: u64, n: u64, k: u64) -> [[u64; 2]; 3] {
    let a = if operation.trans_a { [k, m] } else { [m, k] };
    let b = if operation.trans_b { [n, k] } else { [k, n] };
    [a, b, [m, n]]
}

impl Kernel {
    /// Zero unless K is split, which a short one is not. It saturates.
    pub fn workspace_bytes(self, shape: &Shape) -> u64 {
        match self.slices(shape.k) {
            (1, _) => 0,
            (splits, _) => [shape.batch, shape.m, shape.n, splits.into()]
                .into_iter()
                .fold(4, u64::saturating_mul),
        }
    }

    /// What to launch, in this order on one stream. Nothing if C is empty.
    pub fn launches(self, shape: &Shape, operands: &Operands) -> Result<Vec<Launch>> {
        self.launches_within(shape, operands, NonZero::<u32>::MAX)
    }

    /// The same, with no more than `most_groups` along x and along z.
    pub fn launches_within(
        self,
        shape: &Shape,
        operands: &Operands,
        most_groups: NonZero<u32>,
    ) -> Result<Vec<Launch>> {
        self.config.check_ranges()?;
        shape.check(self.operation)?;
        let tiles = self.config.tile_count(shape.m, shape.n);
        if tiles == 0 || shape.batch == 0 {
            return Ok(Vec::new());
        }
        if tiles > u32::MAX.into() || shape.batch > u32::MAX.into() {
            return Err(Error::bad_input("the problem has 2^32 or more tiles or products"));
        }
        if operands.workspace.is_null() && self.workspace_bytes(shape) > 0 {
            let bytes = self.workspace_bytes(shape);
            return Err(Error::bad_input(format!(
                "splitting K needs a workspace of {bytes} bytes"
            )));
        }

        let threads = self.config.threads;
        let [tiles_per_grid, products_per_grid, reduction_groups] =
            [MOST_THREADS / u64::from(threads), MOST_PRODUCTS, MOST_REDUCTION_GROUPS]
                .map(|most| most.min(most_groups.get().into()));
        let mut launches = Vec::new();
        for (first_product, products) in chunks(shape.batch, products_per_grid) {
            let arguments = self.arguments(shape, operands, first_product);
            launches.extend(chunks(tiles, tiles_per_grid).map(|(first_tile, tiles)| Launch {
                kernel: self.name(),
                groups: [tiles, arguments.splits, products],
                threads: [threads, 1, 1],
                arguments: Arguments { first_tile, ..arguments },
            }));
            if arguments.splits > 1 {
                let groups = (shape.m * shape.n).div_ceil(REDUCTION_THREADS.into());
                launches.push(Launch {
                    kernel: self.reduction_name(),
                    groups: [groups.min(reduction_groups) as u32, 1, products],
                    threads: [REDUCTION_THREADS, 1, 1],
                    arguments,
                });
            }
        }
        Ok(launches)
    }

    /// How many slices K is cut into, and their length: whole panels, and no slice is empty.
    fn slices(self, k: u64) -> (u32, u64) {
        let depth = u64::from(self.config.depth.max(1));
        let panels = k.div_ceil(depth).max(1);
        let each = panels.div_ceil(self.config.split_k.max(1).into());
        (panels.div_ceil(each) as u32, each.saturating_mul(depth))
    }

    /// Grids for later products run after the earlier ones, and so may use the same workspace.
    fn arguments(self, shape: &Shape, operands: &Operands, first_product: u32) -> Arguments {
        let skipped = u64::from(first_product) * u64::from(self.operation.data_type.bytes());
        let bytes = |stride: u64| stride.wrapping_mul(skipped) as usize;
        let (splits, k_per_split) = self.slices(shape.k);
        Arguments {
            a: operands.a.wrapping_byte_add(bytes(shape.stride_a)),
            b: operands.b.wrapping_byte_add(bytes(shape.stride_b)),
            c: operands.c.wrapping_byte_add(bytes(shape.stride_c)),
            workspace: operands.workspace,
            sizes: [shape.m, shape.n, shape.k],
            leading_dimensions: [shape.lda, shape.ldb, shape.ldc],
            strides: [shape.stride_a, shape.stride_b, shape.stride_c],
            k_per_split,
            splits,
            first_tile: 0,
            alpha: operands.alpha,
            beta: operands.beta,
        }
    }
}

/// The start and length of each piece of `total`, which fits 32 bits.
fn chunks(total: u64, most: u64) -> impl Iterator<Item = (u32, u32)> {
    let starts = (0..total).step_by(most as usize);
    starts.map(move |first| (first as u32, most.min(total - first) as u32))
}

#[cfg(test)]
mod tests {
    use std::ptr;

    use super::*;
    use crate::{Config, DataType};

    const NT: Operation = Operation { data_type: DataType::F16, trans_a: false, trans_b: true };
    const KERNEL: Kernel = Kernel { operation: NT, config: Config::new([32, 32, 16], 64, 4) };
    const NOWHERE: *mut c_void = ptr::null_mut();
    const OPERANDS: Operands =
        Operands { a: NOWHERE, b: NOWHERE, c: NOWHERE, workspace: NOWHERE, alpha: 1.0, beta: 0.0 };

    #[test]
    fn k_is_cut_into_whole_panels_and_no_slice_is_empty() {
        let kernel = Kernel { config: KERNEL.config.with_split_k(4), ..KERNEL };
        let slices = [0, 16, 17, 80, 1000].map(|k| kernel.slices(k));
        assert_eq!(slices, [(1, 16), (1, 16), (2, 16), (3, 32), (4, 256)]);
        let bytes = [16, 80].map(|k| kernel.workspace_bytes(&Shape::packed(NT, 5, 7, k, 2)));
        assert_eq!(bytes, [0, 4 * 3 * 5 * 7 * 2]);
        let error = kernel.launches(&Shape::packed(NT, 5, 7, 80, 2), &OPERANDS).unwrap_err();
        assert!(error.message().contains("workspace of 840 bytes"), "{error}");
    }

    #[test]
    fn a_problem_beyond_one_grid_takes_several() {
        let summary = |m, batch| -> Vec<_> {
            let launches = KERNEL.launches(&Shape::packed(NT, m, 3, 5, batch), &OPERANDS).unwrap();
            let each = |it: &Launch| (it.groups, it.arguments.first_tile, it.arguments.c.addr());
            launches.iter().map(each).collect()
        };
        assert_eq!(summary(1, 65_537), [([1, 1, 65_535], 0, 0), ([1, 1, 2], 0, 65_535 * 3 * 2)]);
        let most = (1 << 25) - 1;
        assert_eq!(summary(1 << 30, 1), [([most, 1, 1], 0, 0), ([1, 1, 1], most, 0)]);
    }

    #[test]
    fn impossible_shapes_are_refused() {
        let shape = Shape::packed(NT, 5, 7, 9, 2);
        for (shape, message) in [
            (Shape { ldb: 7, ..shape }, "ldb is 7, but a row has 9"),
            (Shape { stride_a: u64::MAX, ..shape }, "`a` is too large"),
            (Shape { stride_c: 0, ..shape }, "overlap"),
            (Shape { stride_c: 7, ..shape }, "overlap"),
            (Shape { stride_c: 34, ..shape }, "overlap"),
            (Shape { ldc: 13, stride_c: 7, ..shape }, "overlap"),
            (Shape::packed(NT, 1 << 24, 1 << 24, 1, 1), "2^32"),
        ] {
            let error = KERNEL.launches(&shape, &OPERANDS).unwrap_err();
            assert!(error.message().contains(message), "{error}");
        }
    }

    #[test]
    fn results_may_be_interleaved() {
        Shape { ldc: 14, stride_c: 7, ..Shape::packed(NT, 5, 7, 9, 2) }.check(NT).unwrap();
    }
}
