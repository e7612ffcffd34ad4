//! The structures of `solver.h`, and what they mean in Rust.

use std::ffi::{c_char, c_void};
use std::ptr::{self, NonNull};

use super::boundary::{SizeTagged, required};
use crate::convolution::{Axis, Convolution, DataType, Direction, Layout, Mode, Padding};
use crate::error::Result;
use crate::solution::Operands;

/// `solver_convolution`. Each pair is height, then width.
#[repr(C)]
pub(super) struct ConvolutionArgs {
    size: usize,
    batch: i64,
    in_channels: i64,
    out_channels: i64,
    groups: i64,
    input: [i64; 2],
    filter: [i64; 2],
    pad: [i64; 2],
    stride: [i64; 2],
    dilation: [i64; 2],
}

// SAFETY: it starts with its size, and holds only numbers.
unsafe impl SizeTagged for ConvolutionArgs {
    const FIRST_SIZE: usize = 120;
}

impl From<ConvolutionArgs> for Convolution {
    fn from(args: ConvolutionArgs) -> Convolution {
        let axis = |at: usize| Axis {
            input: args.input[at],
            filter: args.filter[at],
            padding: Padding::Explicit(args.pad[at]),
            stride: args.stride[at],
            dilation: args.dilation[at],
        };
        Convolution {
            direction: Direction::Forward,
            mode: Mode::Normal,
            data_type: DataType::F32,
            layouts: [Layout::ChannelsFirst; 3],
            batch: args.batch,
            in_channels: args.in_channels,
            out_channels: args.out_channels,
            groups: args.groups,
            axes: vec![axis(0), axis(1)],
        }
    }
}

/// `solver_run_args`.
#[repr(C)]
pub(super) struct RunArgs {
    size: usize,
    x: Option<NonNull<c_void>>,
    w: Option<NonNull<c_void>>,
    y: Option<NonNull<c_void>>,
    workspace: *mut c_void,
    workspace_size: usize,
    stream: *mut c_void,
    pub config: *const c_char,
}

// SAFETY: it starts with its size, and holds only numbers and pointers that may be null.
unsafe impl SizeTagged for RunArgs {
    const FIRST_SIZE: usize = 64;
}

impl RunArgs {
    pub fn operands(&self) -> Result<Operands> {
        let workspace_size = if self.workspace.is_null() { 0 } else { self.workspace_size };
        Ok(Operands {
            x: required(self.x, "args->x")?.as_ptr(),
            w: required(self.w, "args->w")?.as_ptr(),
            y: required(self.y, "args->y")?.as_ptr(),
            workspace: ptr::slice_from_raw_parts_mut(self.workspace.cast(), workspace_size),
            stream: hip::Stream(self.stream),
        })
    }
}
