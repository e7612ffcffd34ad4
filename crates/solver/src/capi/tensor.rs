//! `solver_tensor`: any dims and strides, of which the solvers take a few patterns.

use crate::error::{Error, Result};
use crate::problem::{DataType, Layout, Matrix, check_elements, check_size};

const MAX_RANK: usize = 8;

#[repr(C)]
pub(super) struct Tensor {
    data_type: i32,
    rank: i32,
    dims: [i64; MAX_RANK],
    strides: [i64; MAX_RANK],
}

impl Tensor {
    pub fn packed(data_type: i32, layout: Layout, dims: [i64; 4]) -> Result<Tensor> {
        let mut tensor = Tensor { data_type, rank: 4, dims: [0; MAX_RANK], strides: [0; MAX_RANK] };
        tensor.data_type()?;
        tensor.dims[..4].copy_from_slice(&dims);
        let strides = layout.strides(tensor.dims_4d()?);
        tensor.strides[..4].copy_from_slice(&strides);
        Ok(tensor)
    }

    pub fn data_type(&self) -> Result<DataType> {
        match self.data_type {
            1 => Ok(DataType::F32),
            2 => Ok(DataType::F16),
            3 => Ok(DataType::Bf16),
            other => Err(Error::invalid(format!("{other} is not a solver_data_type"))),
        }
    }

    pub fn dims_4d(&self) -> Result<[i64; 4]> {
        if self.rank != 4 {
            return Err(Error::invalid(format!("the rank is {}, not 4", self.rank)));
        }
        let dims = [0, 1, 2, 3].map(|at| self.dims[at]);
        dims.iter().try_for_each(|&length| check_size("a dimension", length, 0))?;
        check_elements("it", &dims).map(|()| dims)
    }

    /// Those that its strides fit. Never empty.
    pub fn layouts(&self) -> Result<Vec<Layout>> {
        let (dims, given) = (self.dims_4d()?, &self.strides[..4]);
        let fits = |layout: &Layout| {
            let wanted = layout.strides(dims);
            dims.contains(&0) || (0..4).all(|at| dims[at] == 1 || given[at] == wanted[at])
        };
        let both = [Layout::ChannelsFirst, Layout::ChannelsLast];
        let layouts: Vec<_> = both.into_iter().filter(fits).collect();
        if layouts.is_empty() {
            let [first, last] = both.map(|layout| layout.strides(dims));
            let message =
                format!("the strides are {given:?}, not {first:?} (NCHW) or {last:?} (NHWC)");
            return Err(Error::invalid(message));
        }
        Ok(layouts)
    }

    /// The batch, rows and columns, and their strides.
    pub fn matrices(&self) -> Result<([i64; 3], Matrix)> {
        let ([first, second, third, ..], [a, b, c, ..]) = (self.dims, self.strides);
        let (dims, [batch_stride, row_stride, column_stride]) = match self.rank {
            2 => ([1, first, second], [0, a, b]),
            3 => ([first, second, third], [if first > 1 { a } else { 0 }, b, c]),
            other => return Err(Error::invalid(format!("the rank is {other}, not 2 or 3"))),
        };
        Ok((dims, Matrix { row_stride, column_stride, batch_stride }))
    }
}
