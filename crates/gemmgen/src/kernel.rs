//! The HIP source of the kernels, and how to call them. The algorithm is in `gemm.hip`.

use crate::{Description, Tiling};

/// Fixes the element type, the transposes and the layout of [`Arguments`].
pub(crate) const OPERATION: &str = "gemm_f32_nn";

/// A kernel's only parameter: `GemmArguments` in `gemm.hip`, which explains the fields.
#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub struct Arguments {
    pub a: *const f32,
    pub b: *const f32,
    pub c: *mut f32,
    pub m: u64,
    pub n: u64,
    pub k: u64,
    pub batch: u64,
    pub lda: u64,
    pub ldb: u64,
    pub ldc: u64,
    pub stride_a: u64,
    pub stride_b: u64,
    pub stride_c: u64,
    pub alpha: f32,
    pub beta: f32,
}

/// The kernel's symbol in a code object.
pub fn kernel_name(tiling: Tiling) -> String {
    let [m, n, depth, thread_m, thread_n] = tiling.sizes().map(|(_, size)| size);
    format!("{OPERATION}_{m}x{n}x{depth}_{thread_m}x{thread_n}")
}

/// One HIP file with every kernel of the description.
pub fn emit(description: &Description) -> String {
    let entries: String = description.tilings().iter().copied().map(entry_point).collect();
    format!("// Written by gemmgen. Do not edit.\n\n{}{entries}", include_str!("gemm.hip"))
}

fn entry_point(tiling: Tiling) -> String {
    let (name, threads) = (kernel_name(tiling), tiling.threads());
    let sizes = tiling.sizes().map(|(_, size)| size.to_string()).join(", ");
    format!(
        r#"
extern "C" __global__ void __launch_bounds__({threads})
{name}(GemmArguments arguments) {{
    gemm<{sizes}>(arguments);
}}
"#
    )
}
