//! The solvers. A new one implements the traits of `interface`, and gets a line in `registry`.

mod direct;
mod fused;
mod gemm;
mod geometry;
mod im2col;
mod lowering;
mod pointwise;
mod product;

pub(crate) use direct::{ConvDirect, ConvDirectWrw, ConvNaiveFwd};
pub(crate) use fused::ConvBiasActivFwd;
pub(crate) use gemm::{GemmSplitK, GemmTiled};
pub(crate) use im2col::ConvIm2col;
pub(crate) use pointwise::ConvPointwise;

use crate::context::Context;
use crate::error::{Error, Result, Status};
use crate::interface::Wti;
use crate::problem::DataType;

/// `None` for a type that there are no kernels for.
fn element_type(data_type: DataType) -> Option<gemmgen::DataType> {
    match data_type {
        DataType::F32 => Some(gemmgen::DataType::F32),
        DataType::F16 => Some(gemmgen::DataType::F16),
        DataType::Bf16 => Some(gemmgen::DataType::Bf16),
        DataType::Int8 => None,
    }
}

/// For a plan that exists whenever its solver applies.
fn planned<T>(plan: Option<T>) -> Result<T> {
    plan.ok_or_else(|| Error::new(Status::InternalError, "a solver was given a foreign problem"))
}

/// How much of the GPU so many threads keep busy. A compute unit needs about 512 to hide latency.
fn occupancy(context: &Context, threads: f64) -> f64 {
    (threads / (f64::from(context.compute_units()) * 512.0)).min(1.0)
}

/// Above 0 even for an empty problem.
fn estimate(efficiency: Option<f64>) -> Wti {
    efficiency.map_or(Wti::Unknown, |efficiency| Wti::Estimate(efficiency.max(1e-12) as f32))
}

/// The first of those with the highest rating.
fn best<T>(options: Vec<T>, rating: impl Fn(&T) -> f64) -> Option<T> {
    options.into_iter().min_by(|a, b| rating(b).total_cmp(&rating(a)))
}
