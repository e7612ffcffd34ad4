//! A whole perf database, for checking it: its entries, and the convolutions that a key may mean.

use std::io;
use std::path::{Path, PathBuf};

use rocsmith_target::Target;

use super::file;
use super::keys::perf_key;
use super::names::{Base, Kind};
use super::text::Item;
use crate::problem::{Axis, Convolution, DataType, Direction, Layout, Mode, Padding, Problem};

pub struct PerfFile {
    pub path: PathBuf,
    pub target: Target,
    pub compute_units: u32,
}

/// An item in its place. Without one, some of that line is malformed.
pub struct Row {
    pub line: usize,
    pub key: String,
    pub item: Option<Item>,
}

impl PerfFile {
    /// The system's and users' in `folder`, by name.
    pub fn all_in(folder: &Path) -> io::Result<Vec<PerfFile>> {
        let paths = folder.read_dir()?.map(|entry| Ok(entry?.path()));
        let mut paths: Vec<_> = paths.collect::<io::Result<_>>()?;
        paths.sort();
        Ok(paths.into_iter().filter_map(PerfFile::at).collect())
    }

    fn at(path: PathBuf) -> Option<PerfFile> {
        let name = path.file_name()?.to_str()?;
        let user_stem = || Some(name.strip_suffix(".udb.txt")?.split_once(".HIP.")?.0);
        let (target, compute_units) =
            Base::parse(name.strip_suffix(".db.txt").or_else(user_stem)?)?;
        Some(PerfFile { path, target, compute_units })
    }

    pub fn rows(&self) -> io::Result<Vec<Row>> {
        let text = file::read(&self.path)?;
        let rows =
            text.items(Kind::Perf).map(|(line, key, item)| Row { line, key: key.into(), item });
        Ok(rows.collect())
    }

    /// Those that another writer has changed meanwhile stay.
    pub fn remove(&self, rows: &[(&str, &Item)]) -> io::Result<()> {
        file::edit(&self.path, |text| {
            for &(key, item) in rows {
                text.remove(key, |found| Item::parse(found, Kind::Perf).as_ref() == Some(item));
            }
        })
    }
}

/// A key leaves out the mode, the layouts of w and y, whether there is one more element of padding
/// at the end, and backward the size of the input. This gives every choice, with the smallest input.
pub fn problems_with_key(key: &str) -> Vec<Problem> {
    use Layout::{ChannelsFirst as First, ChannelsLast as Last};
    let mut guesses = Vec::from_iter(parse(key, Mode::Normal));
    let padded_to_same = guesses.first().cloned().map(|mut convolution| {
        convolution.axes.iter_mut().for_each(|axis| axis.padding = Padding::Same);
        convolution
    });
    guesses.extend(padded_to_same.into_iter().chain(parse(key, Mode::Transposed)));
    let in_all_layouts = guesses.iter().flat_map(|guess| {
        [[First, First], [First, Last], [Last, First], [Last, Last]]
            .map(|[w, y]| Convolution { layouts: [guess.layouts[0], w, y], ..guess.clone() })
    });
    let confirmed = |convolution: Convolution| {
        let problem = Problem::convolution(convolution.clone()).ok()?;
        (perf_key(&convolution) == key).then_some(problem)
    };
    in_all_layouts.filter_map(confirmed).collect()
}

/// Only a guess, which holds if it gives the same key again.
fn parse(key: &str, mode: Mode) -> Option<Convolution> {
    let fields: Vec<_> = key.split('x').collect();
    let (numbers, &[layout, data_type, direction]) = fields.split_last_chunk()?;
    let numbers = numbers.iter().map(|it| it.parse::<i64>().ok().filter(|&it| it >= 0));
    let numbers: [i64; 21] = numbers.collect::<Option<Vec<_>>>()?.try_into().ok()?;
    let [rank, from_channels, .., groups] = numbers;
    let (to_channels, batch) = (numbers[8], numbers[9]);
    let direction = match direction {
        "F" => Direction::Forward,
        "B" => Direction::BackwardData,
        _ => Direction::BackwardWeights,
    };
    let axis = |&index: &usize| {
        let [size, filter, pad, stride, dilation] =
            [2, 5, 10, 13, 16].map(|at| numbers[at + index]);
        let overhang = dilation.checked_mul(filter - 1)?.checked_sub(pad.checked_mul(2)? - 1)?;
        let input = match (direction, mode) {
            (Direction::Forward, _) => size,
            (_, Mode::Normal) => stride.checked_mul(size - 1)?.checked_add(overhang)?.max(1),
            (_, Mode::Transposed) => {
                size.checked_sub(overhang)?.checked_div(stride)?.checked_add(1)?
            }
        };
        Some(Axis { input, filter, padding: Padding::Explicit(pad), stride, dilation })
    };
    let order: &[usize] = if rank == 3 { &[2, 0, 1] } else { &[0, 1] };
    let is_forward = direction == Direction::Forward;
    Some(Convolution {
        direction,
        mode,
        data_type: match data_type {
            "FP32" => DataType::F32,
            "FP16" => DataType::F16,
            "BF16" => DataType::Bf16,
            _ => DataType::Int8,
        },
        layouts: [if layout.ends_with('C') { Layout::ChannelsLast } else { Layout::ChannelsFirst };
            3],
        batch,
        in_channels: if is_forward { from_channels } else { to_channels },
        out_channels: if is_forward { to_channels } else { from_channels },
        groups,
        axes: order.iter().map(axis).collect::<Option<_>>()?,
    })
}
