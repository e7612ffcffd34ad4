//! Forward convolution by its definition: any padding, stride, dilation and groups.

use hip::Grid;

use crate::context::Context;
use crate::convolution::{Axis, Convolution, Mode};
use crate::interface::{NonTunable, Problem, Solver};
use crate::solution::{Kernel, Operands, Solution};

/// The kernel's launch bound.
const THREADS: u32 = 256;

pub(crate) struct ConvDirectFwd;

/// `ConvArguments` in `kernels/conv_direct.hip`.
#[repr(C)]
struct Arguments {
    x: *const f32,
    w: *const f32,
    y: *mut f32,
    batch: i64,
    in_channels: i64,
    out_channels: i64,
    groups: i64,
    height: KernelAxis,
    width: KernelAxis,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct KernelAxis {
    input: i64,
    filter: i64,
    pad: i64,
    stride: i64,
    dilation: i64,
    output: i64,
}

impl From<Axis> for KernelAxis {
    fn from(axis: Axis) -> Self {
        let Axis { input, filter, stride, dilation, .. } = axis;
        let (pad, output) = (axis.pad(), axis.output(Mode::Normal));
        KernelAxis { input, filter, pad, stride, dilation, output }
    }
}

impl Solver for ConvDirectFwd {
    fn is_applicable(&self, _: &Context, problem: &Problem) -> bool {
        problem.as_convolution().forward_nchw_f32().is_some()
    }

    fn is_dynamic(&self) -> bool {
        true
    }
}

impl NonTunable for ConvDirectFwd {
    fn solution(&self, _: &Context, problem: &Problem) -> Solution {
        let &Convolution { batch, in_channels, out_channels, groups, ref axes, .. } =
            problem.as_convolution();
        let [height, width] = [axes[0], axes[1]].map(KernelAxis::from);
        let outputs = (batch * out_channels * height.output * width.output).unsigned_abs();
        let kernel = Kernel {
            library: "conv_direct",
            name: "conv_direct_fwd_f32".into(),
            grid: Grid::up_to(outputs.div_ceil(THREADS.into()), THREADS),
        };
        let arguments = move |operands: &Operands| Arguments {
            x: operands.x.cast(),
            w: operands.w.cast(),
            y: operands.y.cast(),
            batch,
            in_channels,
            out_channels,
            groups,
            height,
            width,
        };
        // SAFETY: `Arguments` mirrors the kernel's parameter, and holds the problem's own sizes.
        unsafe { Solution::of(kernel, arguments) }
    }
}
