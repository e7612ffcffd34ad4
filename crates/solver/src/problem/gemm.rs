//! A batch of matrix products, C = αAB + βC. The factors α and β come with the operands.

use super::{DataType, check_elements, check_size};
use crate::error::{Error, Result};

/// A is `m` × `k`, B is `k` × `n`, and C is `m` × `n`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Gemm {
    pub data_type: DataType,
    pub m: i64,
    pub n: i64,
    pub k: i64,
    pub batch: i64,
    pub a: Matrix,
    pub b: Matrix,
    pub c: Matrix,
}

/// The elements from one row, column or matrix to the next. Along a length of 0 or 1, any will do.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Matrix {
    pub row_stride: i64,
    pub column_stride: i64,
    pub batch_stride: i64,
}

/// A matrix as BLAS describes it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Storage {
    pub is_column_major: bool,
    pub leading_dimension: i64,
}

impl Matrix {
    pub(crate) fn transposed(self) -> Matrix {
        Matrix { row_stride: self.column_stride, column_stride: self.row_stride, ..self }
    }

    /// `None` unless its rows or its columns are contiguous, and do not overlap.
    pub(crate) fn storage(self, [rows, columns]: [i64; 2]) -> Option<Storage> {
        let leading = |matrix: Matrix, lines: i64, length: i64| {
            if lines == 0 || length == 0 {
                return Some(length.max(1));
            }
            let stride = if lines == 1 { length } else { matrix.row_stride };
            ((length == 1 || matrix.column_stride == 1) && stride >= length).then_some(stride)
        };
        let by_rows = leading(self, rows, columns).map(|stride| (false, stride));
        let (is_column_major, leading_dimension) = by_rows
            .or_else(|| leading(self.transposed(), columns, rows).map(|stride| (true, stride)))?;
        Some(Storage { is_column_major, leading_dimension })
    }

    /// Each dimension's length and stride.
    fn dimensions(self, batch: i64, [rows, columns]: [i64; 2]) -> [(i64, i64); 3] {
        [(batch, self.batch_stride), (rows, self.row_stride), (columns, self.column_stride)]
    }
}

impl Gemm {
    /// A, B and C, each with its rows and columns.
    pub(crate) fn matrices(&self) -> [(Matrix, [i64; 2]); 3] {
        [(self.a, [self.m, self.k]), (self.b, [self.k, self.n]), (self.c, [self.m, self.n])]
    }

    /// The same product, written as Cᵀ = BᵀAᵀ.
    pub(crate) fn transposed(self) -> Gemm {
        let [a, b, c] = [self.b, self.a, self.c].map(Matrix::transposed);
        Gemm { m: self.n, n: self.m, a, b, c, ..self }
    }

    /// The elements from the first of A, B and C to their last.
    pub(super) fn extents(&self) -> [i64; 3] {
        self.matrices().map(|(matrix, shape)| {
            let dimensions = matrix.dimensions(self.batch, shape);
            if dimensions.iter().any(|&(length, _)| length == 0) {
                return 0;
            }
            let spans = dimensions.map(|(length, stride)| (length - 1).saturating_mul(stride));
            spans.into_iter().fold(1, i64::saturating_add)
        })
    }

    pub(super) fn check(&self) -> Result<()> {
        for (name, size) in [("m", self.m), ("n", self.n), ("k", self.k), ("the batch", self.batch)]
        {
            check_size(name, size, 0)?;
        }
        let named = ["a", "b", "c"].into_iter().zip(self.matrices()).zip(self.extents());
        for ((name, (matrix, shape)), extent) in named {
            if matrix.storage(shape).is_none() {
                return Err(Error::invalid(format!(
                    "`{name}` needs contiguous rows or columns that do not overlap, but is \
                     {} x {} with the strides {} and {}",
                    shape[0], shape[1], matrix.row_stride, matrix.column_stride
                )));
            }
            if self.batch > 1 && matrix.batch_stride < 0 {
                return Err(Error::invalid(format!("the batch stride of `{name}` is negative")));
            }
            check_elements(&format!("`{name}`"), &[extent])?;
        }
        let results = self.c.dimensions(self.batch, [self.m, self.n]);
        if !gemmgen::are_apart(results.map(|(length, stride)| (length as u64, stride as u64))) {
            return Err(Error::invalid("the matrices of the batch `c` overlap"));
        }
        Ok(())
    }
}
