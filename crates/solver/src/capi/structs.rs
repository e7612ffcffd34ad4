//! The structures of `solver.h` that describe problems, and what they mean in Rust.

use super::boundary::SizeTagged;
use super::tensor::Tensor;
use crate::error::{Error, Result};
use crate::problem::{
    Activation, Axis, Convolution, DataType, Direction, Gemm, Layout, Matrix, Mode, Padding,
};

/// `solver_convolution`. Each pair is height, then width.
#[repr(C)]
pub(super) struct ConvolutionArgs {
    size: usize,
    direction: i32,
    transposed: i32,
    tensors: [Tensor; 3],
    groups: i64,
    pad: [i64; 2],
    stride: [i64; 2],
    dilation: [i64; 2],
}

// SAFETY: it starts with its size, and holds only numbers.
unsafe impl SizeTagged for ConvolutionArgs {
    const FIRST_SIZE: usize = 480;
}

impl ConvolutionArgs {
    const NAMES: [&str; 3] = ["x", "w", "y"];

    pub fn convolution(&self) -> Result<Convolution> {
        use Direction::{BackwardData, BackwardWeights, Forward};
        let dims = each(&self.tensors, Self::NAMES, Tensor::dims_4d)?;
        let [x, w, y] = dims;
        let axis = |at: usize| Axis {
            input: x[2 + at],
            filter: w[2 + at],
            padding: Padding::Explicit(self.pad[at]),
            stride: self.stride[at],
            dilation: self.dilation[at],
        };
        let convolution = Convolution {
            direction: variant(
                "direction",
                self.direction,
                &[Forward, BackwardData, BackwardWeights],
            )?,
            mode: variant("transposed", self.transposed, &[Mode::Normal, Mode::Transposed])?,
            data_type: common_type(&self.tensors, Self::NAMES)?,
            layouts: self.layouts()?,
            batch: x[0],
            in_channels: x[1],
            out_channels: y[1],
            groups: self.groups,
            axes: vec![axis(0), axis(1)],
        };
        convolution.check()?;
        for ((name, given), wanted) in Self::NAMES.into_iter().zip(dims).zip(convolution.dims()) {
            if given != *wanted {
                let message = format!("`{name}` has the dims {given:?}, but needs {wanted:?}");
                return Err(Error::invalid(message));
            }
        }
        Ok(convolution)
    }

    /// A tensor that is in both, such as a 1×1 filter, is taken to be like the others.
    fn layouts(&self) -> Result<[Layout; 3]> {
        let possible = each(&self.tensors, Self::NAMES, Tensor::layouts)?;
        let certain = possible.iter().find(|layouts| layouts.len() == 1);
        let usual = certain.map_or(Layout::ChannelsFirst, |layouts| layouts[0]);
        Ok(possible.map(|layouts| if layouts.contains(&usual) { usual } else { layouts[0] }))
    }
}

/// `solver_gemm`.
#[repr(C)]
pub(super) struct GemmArgs {
    size: usize,
    tensors: [Tensor; 3],
}

// SAFETY: it starts with its size, and holds only numbers.
unsafe impl SizeTagged for GemmArgs {
    const FIRST_SIZE: usize = 416;
}

impl GemmArgs {
    pub fn gemm(&self) -> Result<Gemm> {
        let names = ["a", "b", "c"];
        let [(a_dims, a), (b_dims, b), ([batch, m, n], c)]: [([i64; 3], Matrix); 3] =
            each(&self.tensors, names, Tensor::matrices)?;
        let k = a_dims[2];
        for (name, given, [rows, columns]) in [("a", a_dims, [m, k]), ("b", b_dims, [k, n])] {
            let wanted = [batch, rows, columns];
            if given != wanted && given != [1, rows, columns] {
                let message = format!("`{name}` has the dims {given:?}, but needs {wanted:?}");
                return Err(Error::invalid(message));
            }
        }
        Ok(Gemm { data_type: common_type(&self.tensors, names)?, m, n, k, batch, a, b, c })
    }
}

pub(super) fn activation(value: i32) -> Result<Activation> {
    use Activation::{ClippedRelu, Identity, LeakyRelu, Relu};
    variant("activation", value, &[Identity, Relu, LeakyRelu, ClippedRelu])
}

/// Of a C enum that counts from 0.
pub(super) fn variant<T: Copy>(name: &str, value: i32, variants: &[T]) -> Result<T> {
    let known = usize::try_from(value).ok().and_then(|at| variants.get(at));
    let last = variants.len() - 1;
    known
        .copied()
        .ok_or_else(|| Error::invalid(format!("`{name}` is {value}, not from 0 to {last}")))
}

fn each<T>(
    tensors: &[Tensor; 3],
    names: [&str; 3],
    read: impl Fn(&Tensor) -> Result<T>,
) -> Result<[T; 3]> {
    let one =
        |at: usize| read(&tensors[at]).map_err(|it| it.about(format_args!("`{}`", names[at])));
    Ok([one(0)?, one(1)?, one(2)?])
}

fn common_type(tensors: &[Tensor; 3], names: [&str; 3]) -> Result<DataType> {
    match each(tensors, names, Tensor::data_type)? {
        [a, b, c] if a == b && b == c => Ok(a),
        types => Err(Error::invalid(format!("the tensors need one data type, but have {types:?}"))),
    }
}
