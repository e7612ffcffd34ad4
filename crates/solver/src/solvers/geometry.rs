//! A 2-D convolution as the kernels see it. `kernels/convolution.hpp` mirrors the C structures.

use std::ffi::c_void;

use crate::problem::{DataType, Direction, Layout, Mode, Operation, Problem};
use crate::solution::Operands;

/// The kernels' `MOST_THREADS`.
pub(super) const THREADS: u32 = 256;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub(super) struct Axis {
    pub input: i64,
    pub filter: i64,
    pub pad: i64,
    pub stride: i64,
    pub dilation: i64,
    pub output: i64,
}

#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub(super) struct Shape {
    pub batch: i64,
    pub groups: i64,
    pub group_inputs: i64,
    pub group_outputs: i64,
    pub height: Axis,
    pub width: Axis,
}

#[derive(Debug, Clone, Copy)]
#[repr(C)]
pub(super) struct Tensor {
    pub data: *mut c_void,
    pub strides: [i64; 4],
}

/// Never transposed: such a convolution is a plain one with x and y, and two passes, swapped.
#[derive(Debug, Clone, Copy)]
pub(super) struct Geometry {
    pub direction: Direction,
    pub data_type: DataType,
    pub element: gemmgen::DataType,
    pub shape: Shape,
    /// Of x, w and y.
    pub layouts: [Layout; 3],
    is_swapped: bool,
}

impl Axis {
    /// Each output is the input at its place.
    pub fn pointwise(length: i64) -> Axis {
        Axis { input: length, filter: 1, pad: 0, stride: 1, dilation: 1, output: length }
    }

    pub fn is_pointwise(self) -> bool {
        Axis { dilation: 1, ..self } == Axis::pointwise(self.input)
    }
}

impl Shape {
    /// Of x, w and y.
    pub fn dims(&self) -> [[i64; 4]; 3] {
        let Shape { batch, groups, group_inputs, group_outputs, height, width } = *self;
        [
            [batch, groups * group_inputs, height.input, width.input],
            [groups * group_outputs, group_inputs, height.filter, width.filter],
            [batch, groups * group_outputs, height.output, width.output],
        ]
    }

    /// The elements of one filter.
    pub fn taps(&self) -> i64 {
        self.group_inputs * self.height.filter * self.width.filter
    }

    /// The positions in one image of y.
    pub fn pixels(&self) -> i64 {
        self.height.output * self.width.output
    }

    pub fn is_empty(&self) -> bool {
        self.batch == 0 || self.group_inputs == 0 || self.group_outputs == 0
    }
}

impl Geometry {
    /// `None` unless `problem` has a 2-D convolution that is computed in `direction`, of a type that
    /// there are kernels for.
    pub fn of(problem: &Problem, direction: Direction) -> Option<Geometry> {
        let (Operation::Convolution(it) | Operation::Fused(it, _)) = problem.operation() else {
            return None;
        };
        let is_swapped = it.mode == Mode::Transposed;
        let [height, width] = <[_; 2]>::try_from(it.axes.as_slice()).ok()?.map(|axis| {
            let [input, output] = swapped(is_swapped, [axis.input, axis.output(it.mode)]);
            let (filter, stride, dilation) = (axis.filter, axis.stride, axis.dilation);
            Axis { input, filter, pad: axis.pad(), stride, dilation, output }
        });
        let [group_inputs, group_outputs] =
            swapped(is_swapped, [it.in_channels / it.groups, it.out_channels / it.groups]);
        let (batch, groups) = (it.batch, it.groups);
        (it.computed_direction() == direction).then_some(Geometry {
            direction,
            data_type: it.data_type,
            element: super::element_type(it.data_type)?,
            shape: Shape { batch, groups, group_inputs, group_outputs, height, width },
            layouts: swapped(is_swapped, it.layouts),
            is_swapped,
        })
    }

    /// Of x, w and y.
    pub fn strides(&self) -> [[i64; 4]; 3] {
        let dims = self.shape.dims();
        [0, 1, 2].map(|at| self.layouts[at].strides(dims[at]))
    }

    /// x, w and y.
    pub fn tensors(&self, operands: &Operands) -> [Tensor; 3] {
        let data = swapped(self.is_swapped, [operands.x, operands.w, operands.y]);
        let strides = self.strides();
        [0, 1, 2].map(|at| Tensor { data: data[at], strides: strides[at] })
    }
}

/// As it stands in the names of solvers.
pub(super) fn abbreviation(direction: Direction) -> &'static str {
    match direction {
        Direction::Forward => "Fwd",
        Direction::BackwardData => "Bwd",
        Direction::BackwardWeights => "Wrw",
    }
}

fn swapped<T, const N: usize>(is_swapped: bool, mut sides: [T; N]) -> [T; N] {
    if is_swapped {
        sides.reverse();
    }
    sides
}
