//! How the databases name a convolution. The two have different keys, as in MIOpen.

use crate::problem::{Axis, Convolution, DataType, Direction, Layout};

/// `48-20-20-3x3-96-20-20-8-1x1-1x1-1x1-0-NCHW-FP32-F`, and `_g4` for four groups.
pub fn find_key(convolution: &Convolution, bias: bool) -> String {
    let per_axis = |size: fn(&Axis) -> i64| joined(convolution.axes.iter().map(size), "x");
    let [from, to] = sides(convolution).map(|side| joined(side, "-"));
    // The layouts do not swap sides: Tuna compares the last with the job's output layout.
    let layouts = convolution.layouts.map(|layout| layout_name(layout, convolution.axes.len()));
    let is_plain = convolution.layouts == [Layout::ChannelsFirst; 3];
    let groups =
        if convolution.groups == 1 { "".into() } else { format!("_g{}", convolution.groups) };
    let fields = [
        from,
        per_axis(|axis| axis.filter),
        to,
        convolution.batch.to_string(),
        per_axis(|axis| axis.pad()),
        per_axis(|axis| axis.stride),
        per_axis(|axis| axis.dilation),
        u8::from(bias).to_string(),
        if is_plain { layouts[0].into() } else { layouts.join("-") },
        type_name(convolution.data_type).into(),
        direction_name(convolution.direction).into(),
    ];
    fields.join("-") + &groups
}

/// `2x48x20x20x1x3x3x1x96x8x1x1x0x1x1x0x1x1x0x0x1xNCHWxFP32xF`
pub fn perf_key(convolution: &Convolution) -> String {
    let rank = convolution.axes.len();
    // Depth comes last, and is there even in 2-D.
    let depth_last = |sizes: &[i64], no_depth| match *sizes {
        [depth, height, width] => joined([height, width, depth], "x"),
        _ => joined(sizes.iter().copied().chain([no_depth]), "x"),
    };
    let per_axis = |size: fn(&Axis) -> i64, no_depth| {
        depth_last(&convolution.axes.iter().map(size).collect::<Vec<_>>(), no_depth)
    };
    let [from, to] = sides(convolution);
    let fields = [
        joined([rank as i64, from[0]], "x"),
        depth_last(&from[1..], 1),
        per_axis(|axis| axis.filter, 1),
        joined([to[0], convolution.batch], "x"),
        per_axis(|axis| axis.pad(), 0),
        per_axis(|axis| axis.stride, 0),
        per_axis(|axis| axis.dilation, 0),
        joined([0, convolution.groups], "x"),
        layout_name(convolution.layouts[0], rank).into(),
        type_name(convolution.data_type).into(),
        direction_name(convolution.direction).into(),
    ];
    fields.join("x")
}

/// The channels and sizes of a key's "in" and "out". Backward, "in" is the forward output.
fn sides(convolution: &Convolution) -> [Vec<i64>; 2] {
    let [x, _, y] = convolution.dims().map(|dims| dims[1..].to_vec());
    if convolution.direction == Direction::Forward { [x, y] } else { [y, x] }
}

pub fn layout_name(layout: Layout, axes: usize) -> &'static str {
    match (layout, axes) {
        (Layout::ChannelsFirst, 3) => "NCDHW",
        (Layout::ChannelsLast, 3) => "NDHWC",
        (Layout::ChannelsFirst, _) => "NCHW",
        (Layout::ChannelsLast, _) => "NHWC",
    }
}

pub fn type_name(data_type: DataType) -> &'static str {
    match data_type {
        DataType::F32 => "FP32",
        DataType::F16 => "FP16",
        DataType::Bf16 => "BF16",
        DataType::Int8 => "INT8",
    }
}

pub fn direction_name(direction: Direction) -> &'static str {
    match direction {
        Direction::Forward => "F",
        Direction::BackwardData => "B",
        Direction::BackwardWeights => "W",
    }
}

fn joined(numbers: impl IntoIterator<Item = i64>, separator: &str) -> String {
    numbers.into_iter().map(|number| number.to_string()).collect::<Vec<_>>().join(separator)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::{Mode, Padding};

    fn axis(input: i64, filter: i64, pad: i64, stride: i64, dilation: i64) -> Axis {
        Axis { input, filter, padding: Padding::Explicit(pad), stride, dilation }
    }

    #[test]
    fn keys_have_miopens_fields() {
        use Layout::{ChannelsFirst, ChannelsLast};
        let forward = Convolution {
            direction: Direction::Forward,
            mode: Mode::Normal,
            data_type: DataType::F32,
            layouts: [ChannelsFirst; 3],
            batch: 8,
            in_channels: 12,
            out_channels: 24,
            groups: 1,
            axes: vec![axis(20, 3, 1, 2, 1), axis(31, 5, 0, 3, 2)],
        };
        let backward = Convolution {
            direction: Direction::BackwardData,
            data_type: DataType::F16,
            layouts: [ChannelsLast; 3],
            groups: 4,
            ..forward.clone()
        };
        let deep = Convolution {
            direction: Direction::BackwardWeights,
            data_type: DataType::Bf16,
            layouts: [ChannelsFirst, ChannelsFirst, ChannelsLast],
            axes: [&[axis(40, 7, 2, 4, 3)], &forward.axes[..]].concat(),
            ..forward.clone()
        };
        assert!(find_key(&forward, true).ends_with("-1x2-1-NCHW-FP32-F"));
        for (convolution, find, perf) in [
            (
                forward,
                "12-20-31-3x5-24-10-8-8-1x0-2x3-1x2-0-NCHW-FP32-F",
                "2x12x20x31x1x3x5x1x24x8x1x0x0x2x3x0x1x2x0x0x1xNCHWxFP32xF",
            ),
            (
                backward,
                "24-10-8-3x5-12-20-31-8-1x0-2x3-1x2-0-NHWC-NHWC-NHWC-FP16-B_g4",
                "2x24x10x8x1x3x5x1x12x8x1x0x0x2x3x0x1x2x0x0x4xNHWCxFP16xB",
            ),
            (
                deep,
                "24-7-10-8-7x3x5-12-40-20-31-8-2x1x0-4x2x3-3x1x2-0-NCDHW-NCDHW-NDHWC-BF16-W",
                "3x24x10x8x7x3x5x7x12x8x1x0x2x2x3x4x1x2x3x0x1xNCDHWxBF16xW",
            ),
        ] {
            assert_eq!([find_key(&convolution, false), perf_key(&convolution)], [find, perf]);
        }
    }
}
