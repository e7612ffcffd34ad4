//! What a convolution is, and which ones make sense. What can be computed is up to the solvers.

// The C API does not yet describe every convolution that fin can ask about.
#![cfg_attr(not(feature = "private-interface"), allow(dead_code))]

use super::{DataType, check_elements, check_size};
use crate::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Direction {
    Forward,
    BackwardData,
    BackwardWeights,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Layout {
    /// NCHW or NCDHW.
    ChannelsFirst,
    /// NHWC or NDHWC.
    ChannelsLast,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mode {
    Normal,
    Transposed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Padding {
    /// This much at both ends.
    Explicit(i64),
    /// What makes the output `input / stride`, rounded up. An odd element goes at the end.
    #[cfg_attr(not(feature = "private-interface"), allow(dead_code))]
    Same,
}

/// One spatial dimension.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Axis {
    pub input: i64,
    pub filter: i64,
    pub padding: Padding,
    pub stride: i64,
    pub dilation: i64,
}

/// The shapes are those of the forward pass, whatever the direction.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Convolution {
    pub direction: Direction,
    pub mode: Mode,
    pub data_type: DataType,
    /// Of the input, the weights and the output.
    pub layouts: [Layout; 3],
    pub batch: i64,
    pub in_channels: i64,
    pub out_channels: i64,
    pub groups: i64,
    /// Height and width, after depth if there is one.
    pub axes: Vec<Axis>,
}

impl Layout {
    /// Of a packed tensor whose `dims` are N, C, H and W. An empty dimension counts as 1.
    pub(crate) fn strides(self, dims: [i64; 4]) -> [i64; 4] {
        let [_, channels, height, width] = dims.map(|length| length.max(1));
        let image = channels * height * width;
        match self {
            Layout::ChannelsFirst => [image, height * width, width, 1],
            Layout::ChannelsLast => [image, 1, width * channels, channels],
        }
    }
}

impl Axis {
    /// The padding before the first element.
    pub fn pad(self) -> i64 {
        match self.padding {
            Padding::Explicit(pad) => pad,
            Padding::Same => (self.reach() - 1 - (self.input - 1) % self.stride).max(0) / 2,
        }
    }

    pub fn output(self, mode: Mode) -> i64 {
        match (mode, self.padding) {
            (Mode::Normal, Padding::Same) => (self.input - 1) / self.stride + 1,
            (Mode::Normal, Padding::Explicit(pad)) => {
                (self.input + 2 * pad - self.reach()).div_euclid(self.stride) + 1
            }
            (Mode::Transposed, _) => self.stride * (self.input - 1) + self.reach() - 2 * self.pad(),
        }
    }

    /// The inputs from the filter's first tap to its last.
    fn reach(self) -> i64 {
        self.dilation * (self.filter - 1) + 1
    }

    fn check(self, mode: Mode) -> Result<()> {
        check_size("the input size", self.input, 1)?;
        check_size("the filter size", self.filter, 1)?;
        check_size("the stride", self.stride, 1)?;
        check_size("the dilation", self.dilation, 1)?;
        check_size("the padding", self.pad(), 0)?;
        if self.output(mode) < 1 {
            return Err(Error::invalid("this input, filter and padding leave no output"));
        }
        Ok(())
    }
}

impl Convolution {
    pub(crate) fn check(&self) -> Result<()> {
        check_size("the batch size", self.batch, 0)?;
        check_size("the number of groups", self.groups, 1)?;
        for (side, channels) in [("input", self.in_channels), ("output", self.out_channels)] {
            check_size(&format!("the number of {side} channels"), channels, 0)?;
            if channels % self.groups != 0 {
                let groups = self.groups;
                let message = format!("{groups} groups do not divide {channels} {side} channels");
                return Err(Error::invalid(message));
            }
        }
        let names: &[&str] = match self.axes.len() {
            2 => &["height", "width"],
            3 => &["depth", "height", "width"],
            other => return Err(Error::invalid(format!("there are {other} axes, not 2 or 3"))),
        };
        for (axis, name) in self.axes.iter().zip(names) {
            axis.check(self.mode).map_err(|error| error.about(name))?;
        }
        let tensors = ["the input", "the weights", "the output"].into_iter().zip(self.dims());
        tensors.into_iter().try_for_each(|(name, dims)| check_elements(name, &dims))
    }

    /// Transposing a convolution swaps its forward and its backward-data pass.
    pub fn computed_direction(&self) -> Direction {
        match (self.mode, self.direction) {
            (Mode::Transposed, Direction::Forward) => Direction::BackwardData,
            (Mode::Transposed, Direction::BackwardData) => Direction::Forward,
            (_, direction) => direction,
        }
    }

    /// Of the input, the weights and the output, channels first whatever their layout.
    pub fn dims(&self) -> [Vec<i64>; 3] {
        let with_axes = |leading: [i64; 2], length: &dyn Fn(&Axis) -> i64| {
            leading.into_iter().chain(self.axes.iter().map(length)).collect()
        };
        let filters = match self.mode {
            Mode::Normal => [self.out_channels, self.in_channels / self.groups],
            Mode::Transposed => [self.in_channels, self.out_channels / self.groups],
        };
        [
            with_axes([self.batch, self.in_channels], &|axis| axis.input),
            with_axes(filters, &|axis| axis.filter),
            with_axes([self.batch, self.out_channels], &|axis| axis.output(self.mode)),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::LARGEST_SIZE;

    fn axis(input: i64, filter: i64, padding: Padding, stride: i64, dilation: i64) -> Axis {
        Axis { input, filter, padding, stride, dilation }
    }

    #[test]
    fn padding_and_output_sizes() {
        use Padding::{Explicit, Same};
        for (axis, mode, pad, output) in [
            (axis(14, 3, Explicit(1), 2, 1), Mode::Normal, 1, 7),
            (axis(14, 3, Explicit(0), 1, 2), Mode::Normal, 0, 10),
            (axis(2, 3, Explicit(0), 2, 1), Mode::Normal, 0, 0),
            (axis(14, 3, Same, 2, 1), Mode::Normal, 0, 7),
            (axis(15, 5, Same, 2, 1), Mode::Normal, 2, 8),
            (axis(9, 1, Same, 3, 1), Mode::Normal, 0, 3),
            (axis(7, 3, Explicit(1), 2, 1), Mode::Transposed, 1, 13),
        ] {
            assert_eq!((axis.pad(), axis.output(mode)), (pad, output), "{axis:?}");
        }
    }

    #[test]
    fn the_largest_sizes_are_refused_without_overflow() {
        let most = LARGEST_SIZE;
        for mode in [Mode::Normal, Mode::Transposed] {
            let convolution = Convolution {
                direction: Direction::Forward,
                mode,
                data_type: DataType::F32,
                layouts: [Layout::ChannelsFirst; 3],
                batch: most,
                in_channels: most,
                out_channels: most,
                groups: 1,
                axes: vec![axis(most, most, Padding::Explicit(most), most, most); 3],
            };
            assert_eq!(
                convolution.check().unwrap_err().status,
                crate::error::Status::InvalidArgument
            );
        }
    }
}
