//! What a convolution is, and which ones make sense. What can be computed is up to the solvers.

// The C API does not yet describe every convolution that fin can ask about.
#![cfg_attr(not(feature = "private-interface"), allow(dead_code))]

use crate::error::{Error, Result};

/// Keeps the product of any two sizes within 64 bits, here and in the kernels.
const LARGEST_SIZE: i64 = i32::MAX as i64;
/// Keeps a tensor's size in bytes within 64 bits.
const MOST_ELEMENTS: i64 = i64::MAX / 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    BackwardData,
    BackwardWeights,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DataType {
    F32,
    F16,
    Bf16,
    Int8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// NCHW or NCDHW.
    ChannelsFirst,
    /// NHWC or NDHWC.
    ChannelsLast,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Normal,
    Transposed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Padding {
    /// This much at both ends.
    Explicit(i64),
    /// What makes the output `input / stride`, rounded up. An odd element goes at the end.
    Same,
}

/// One spatial dimension.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Axis {
    pub input: i64,
    pub filter: i64,
    pub padding: Padding,
    pub stride: i64,
    pub dilation: i64,
}

/// The shapes are those of the forward pass, whatever the direction.
#[derive(Debug, Clone, PartialEq, Eq)]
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

impl Axis {
    /// The padding before the first element.
    pub(crate) fn pad(self) -> i64 {
        match self.padding {
            Padding::Explicit(pad) => pad,
            Padding::Same => (self.reach() - 1 - (self.input - 1) % self.stride).max(0) / 2,
        }
    }

    pub(crate) fn output(self, mode: Mode) -> i64 {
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
        check_size("the batch size", self.batch, 1)?;
        check_size("the number of groups", self.groups, 1)?;
        for (side, channels) in [("input", self.in_channels), ("output", self.out_channels)] {
            check_size(&format!("the number of {side} channels"), channels, 1)?;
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
        let group_inputs = self.in_channels / self.groups;
        self.check_tensor("input", self.batch * self.in_channels, |axis| axis.input)?;
        self.check_tensor("weight", self.out_channels * group_inputs, |axis| axis.filter)?;
        self.check_tensor("output", self.batch * self.out_channels, |axis| axis.output(self.mode))
    }

    fn check_tensor(&self, name: &str, planes: i64, length: impl Fn(&Axis) -> i64) -> Result<()> {
        if self.axes.iter().map(length).fold(planes, i64::saturating_mul) > MOST_ELEMENTS {
            return Err(Error::invalid(format!("the {name} tensor is too large to address")));
        }
        Ok(())
    }

    /// Height and width, if this is a normal 2-D forward convolution of NCHW floats.
    pub(crate) fn forward_nchw_f32(&self) -> Option<[Axis; 2]> {
        let matches = self.direction == Direction::Forward
            && self.mode == Mode::Normal
            && self.data_type == DataType::F32
            && self.layouts == [Layout::ChannelsFirst; 3];
        self.axes.as_slice().try_into().ok().filter(|_| matches)
    }
}

fn check_size(what: &str, size: i64, least: i64) -> Result<()> {
    if (least..=LARGEST_SIZE).contains(&size) {
        return Ok(());
    }
    Err(Error::invalid(format!("{what} must be from {least} to {LARGEST_SIZE}, not {size}")))
}

#[cfg(test)]
mod tests {
    use super::*;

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
