//! What can be asked for, and which requests make sense. What can be computed is up to the solvers.

mod convolution;
mod gemm;

pub use convolution::{Axis, Convolution, Direction, Layout, Mode, Padding};
pub use gemm::{Gemm, Matrix};

use crate::error::{Error, Result};

/// Keeps the product of any two sizes within 64 bits, here and in the kernels.
pub(crate) const LARGEST_SIZE: i64 = i32::MAX as i64;
/// Keeps a tensor's size in bytes within 64 bits, with room to add a few.
const MOST_ELEMENTS: i64 = i64::MAX / 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum DataType {
    F32,
    F16,
    Bf16,
    /// A tuner may ask about it. No solver computes it.
    #[cfg_attr(not(feature = "private-interface"), allow(dead_code))]
    Int8,
}

impl DataType {
    /// Of one element, in bytes.
    pub fn size(self) -> usize {
        match self {
            DataType::F32 => 4,
            DataType::F16 | DataType::Bf16 => 2,
            DataType::Int8 => 1,
        }
    }
}

/// The values of `solver_activation`, which the kernels take too.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[repr(i32)]
pub enum Activation {
    Identity = 0,
    Relu = 1,
    LeakyRelu = 2,
    ClippedRelu = 3,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Operation {
    Convolution(Convolution),
    Gemm(Gemm),
    /// A forward convolution, then a bias for each channel, then the activation.
    Fused(Convolution, Activation),
}

/// An operation that is known to make sense.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Problem(Operation);

impl Problem {
    pub fn convolution(convolution: Convolution) -> Result<Problem> {
        convolution.check().map(|()| Problem(Operation::Convolution(convolution)))
    }

    pub fn gemm(gemm: Gemm) -> Result<Problem> {
        gemm.check().map(|()| Problem(Operation::Gemm(gemm)))
    }

    pub fn fused(convolution: Convolution, activation: Activation) -> Result<Problem> {
        if convolution.direction != Direction::Forward {
            return Err(Error::invalid("only a forward convolution can be fused"));
        }
        convolution.check().map(|()| Problem(Operation::Fused(convolution, activation)))
    }

    pub fn operation(&self) -> &Operation {
        &self.0
    }

    pub fn data_type(&self) -> DataType {
        match &self.0 {
            Operation::Convolution(it) | Operation::Fused(it, _) => it.data_type,
            Operation::Gemm(gemm) => gemm.data_type,
        }
    }

    /// Whether the tensor that is written has no elements, so that there is nothing to time.
    pub(crate) fn is_empty(&self) -> bool {
        let [x, w, y, _] = self.tensor_bytes();
        0 == match &self.0 {
            Operation::Convolution(it) if it.direction == Direction::BackwardData => x,
            Operation::Convolution(it) if it.direction == Direction::BackwardWeights => w,
            _ => y,
        }
    }

    /// Of x, w, y and the bias; for a GEMM, of a, b and c.
    pub fn tensor_bytes(&self) -> [usize; 4] {
        let count =
            |convolution: &Convolution| convolution.dims().map(|dims| dims.iter().product());
        let ([x, w, y], bias): ([i64; 3], _) = match &self.0 {
            Operation::Convolution(convolution) => (count(convolution), 0),
            Operation::Fused(convolution, _) => (count(convolution), convolution.out_channels),
            Operation::Gemm(gemm) => (gemm.extents(), 0),
        };
        [x, w, y, bias].map(|elements| elements as usize * self.data_type().size())
    }
}

pub(crate) fn check_size(what: &str, size: i64, least: i64) -> Result<()> {
    if (least..=LARGEST_SIZE).contains(&size) {
        return Ok(());
    }
    Err(Error::invalid(format!("{what} must be from {least} to {LARGEST_SIZE}, not {size}")))
}

/// An empty dimension excuses nothing, since strides are made of the others.
pub(crate) fn check_elements(what: &str, dims: &[i64]) -> Result<()> {
    if dims.iter().fold(1, |count: i64, &length| count.saturating_mul(length.max(1)))
        > MOST_ELEMENTS
    {
        return Err(Error::invalid(format!("{what} has too many elements to address")));
    }
    Ok(())
}
