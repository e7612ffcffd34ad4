//! The solvers, one to a file. Their IDs are in `registry`.

mod direct;
mod gemm_1x1;

pub(crate) use direct::ConvDirectFwd;
pub(crate) use gemm_1x1::ConvGemmFwd1x1;
