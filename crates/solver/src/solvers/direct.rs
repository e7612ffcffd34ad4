//! Convolutions computed as they are defined. They take every 2-D problem, and no workspace.

use std::ffi::c_void;
use std::fmt;
use std::str::FromStr;

use hip::Grid;

use super::geometry::{Geometry, Shape, THREADS, Tensor, abbreviation};
use super::{best, estimate, occupancy, planned};
use crate::context::Context;
use crate::error::Result;
use crate::interface::{Algorithm, Kind, NonTunable, Solver, Tunable, Wti};
use crate::problem::{Activation, DataType, Direction, Layout, Operation, Problem};
use crate::program::Program;
use crate::solution::{Kernel, Solution};

/// `DirectArguments` in `kernels/conv_direct.hip`.
#[repr(C)]
struct Arguments {
    shape: Shape,
    tensors: [Tensor; 3],
    bias: *const c_void,
    activation: Activation,
    alpha: f32,
}

/// Its text form is `channels,threads`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Blocking {
    /// Those that a thread sums up together.
    channels: u32,
    /// In a work-group.
    threads: u32,
}

impl Blocking {
    const PLAIN: Blocking = Blocking { channels: 1, threads: THREADS };
}

impl fmt::Display for Blocking {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{}", self.channels, self.threads)
    }
}

impl FromStr for Blocking {
    type Err = ();

    fn from_str(text: &str) -> std::result::Result<Blocking, ()> {
        let (channels, threads) = text.split_once(',').ok_or(())?;
        let number = |text: &str| text.parse().map_err(drop);
        Ok(Blocking { channels: number(channels)?, threads: number(threads)? })
    }
}

/// The forward or the backward-data pass.
pub(crate) struct ConvDirect(pub Direction);

impl Solver for ConvDirect {
    fn db_id(&self) -> String {
        format!("ConvDirect{}", abbreviation(self.0))
    }

    fn kind(&self) -> Kind {
        Kind::Convolution
    }

    fn algorithm(&self) -> Algorithm {
        Algorithm::Direct
    }

    fn is_applicable(&self, _: &Context, problem: &Problem) -> bool {
        Geometry::of(problem, self.0).is_some()
    }

    fn is_dynamic(&self) -> bool {
        true
    }

    fn wti(&self, context: &Context, problem: &Problem) -> Wti {
        let blocking = self.default_config(context, problem);
        estimate(Geometry::of(problem, self.0).map(|it| efficiency(context, &it, blocking)))
    }
}

impl Tunable for ConvDirect {
    type Config = Blocking;

    /// A block of which half or more would be empty is left out.
    fn configs(&self, _: &Context, problem: &Problem) -> Vec<Blocking> {
        let targets = Geometry::of(problem, self.0).map_or(0, |it| target_channels(&it)).max(1);
        let blocks = [1, 2, 4, 8].into_iter().filter(|&size| u64::from(size) < 2 * targets);
        blocks
            .flat_map(|channels| [THREADS, 128, 64].map(|threads| Blocking { channels, threads }))
            .collect()
    }

    fn default_config(&self, context: &Context, problem: &Problem) -> Blocking {
        let chosen = Geometry::of(problem, self.0).and_then(|geometry| {
            best(self.configs(context, problem), |&it| efficiency(context, &geometry, it))
        });
        chosen.unwrap_or(Blocking::PLAIN)
    }

    fn solution(&self, _: &Context, problem: &Problem, blocking: &Blocking) -> Result<Solution> {
        let geometry = planned(Geometry::of(problem, self.0))?;
        let (pass, activation) = match (problem.operation(), self.0) {
            (Operation::Fused(_, activation), _) => ("fused", *activation),
            (_, Direction::Forward) => ("fwd", Activation::Identity),
            _ => ("bwd", Activation::Identity),
        };
        let entry = format!("conv_direct_{pass}_{}_x{}", geometry.element, blocking.channels);
        let groups = thread_count(&geometry, *blocking).div_ceil(blocking.threads.into());
        Ok(launch_once(geometry, entry, Grid::up_to(groups, blocking.threads), activation))
    }
}

/// In one group of the tensor that is written.
fn target_channels(geometry: &Geometry) -> u64 {
    match geometry.direction {
        Direction::Forward => geometry.shape.group_outputs.unsigned_abs(),
        _ => geometry.shape.group_inputs.unsigned_abs(),
    }
}

fn thread_count(geometry: &Geometry, blocking: Blocking) -> u64 {
    let [x, _, y] = geometry.shape.dims();
    let [batch, _, rows, columns] = if geometry.direction == Direction::Forward { y } else { x };
    let blocks = target_channels(geometry).div_ceil(blocking.channels.into());
    (batch * rows * columns).unsigned_abs() * (geometry.shape.groups.unsigned_abs() * blocks)
}

/// Loads bound it: a block of n channels does n multiplications for n + 1 of them.
fn efficiency(context: &Context, geometry: &Geometry, blocking: Blocking) -> f64 {
    let (targets, block) = (target_channels(geometry).max(1), u64::from(blocking.channels));
    let filled = targets as f64 / targets.next_multiple_of(block) as f64;
    let reuse = block as f64 / (block + 1) as f64;
    0.15 * reuse * filled * occupancy(context, thread_count(geometry, blocking) as f64)
}

fn launch_once(geometry: Geometry, entry: String, grid: Grid, activation: Activation) -> Solution {
    let kernel = Kernel { program: Program::Direct, entry, grid };
    Solution::new(vec![kernel.clone()], move |queue, operands| {
        let (shape, tensors) = (geometry.shape, geometry.tensors(operands));
        let (bias, alpha) = (operands.bias.cast_const(), operands.alpha);
        // SAFETY: this is the parameter of every direct kernel, and describes the problem's tensors.
        unsafe { queue.launch(&kernel, &Arguments { shape, tensors, bias, activation, alpha }) }
    })
}

/// The backward-weights pass, with a work-group for each weight.
pub(crate) struct ConvDirectWrw;

impl ConvDirectWrw {
    fn grid(shape: &Shape) -> Grid {
        let weights = (shape.groups * shape.group_outputs * shape.taps()).unsigned_abs();
        let terms = (shape.batch * shape.pixels()).clamp(64, THREADS.into()) as u32;
        Grid::up_to(weights, terms.next_power_of_two())
    }
}

impl Solver for ConvDirectWrw {
    fn kind(&self) -> Kind {
        Kind::Convolution
    }

    fn algorithm(&self) -> Algorithm {
        Algorithm::Direct
    }

    fn is_applicable(&self, _: &Context, problem: &Problem) -> bool {
        Geometry::of(problem, Direction::BackwardWeights).is_some()
    }

    fn is_dynamic(&self) -> bool {
        true
    }

    /// It reuses nothing that it loads.
    fn wti(&self, context: &Context, problem: &Problem) -> Wti {
        estimate(Geometry::of(problem, Direction::BackwardWeights).map(|geometry| {
            let Grid { groups, threads } = Self::grid(&geometry.shape);
            0.02 * occupancy(context, f64::from(groups[0]) * f64::from(threads[0]))
        }))
    }
}

impl NonTunable for ConvDirectWrw {
    fn solution(&self, _: &Context, problem: &Problem) -> Result<Solution> {
        let geometry = planned(Geometry::of(problem, Direction::BackwardWeights))?;
        let entry = format!("conv_direct_wrw_{}", geometry.element);
        Ok(launch_once(geometry, entry, Self::grid(&geometry.shape), Activation::Identity))
    }
}

/// A thread for each output, of NCHW floats only. `ConvDirectFwd` has this among its configs.
pub(crate) struct ConvNaiveFwd;

impl Solver for ConvNaiveFwd {
    fn kind(&self) -> Kind {
        Kind::Convolution
    }

    fn algorithm(&self) -> Algorithm {
        Algorithm::Direct
    }

    fn is_applicable(&self, _: &Context, problem: &Problem) -> bool {
        Geometry::of(problem, Direction::Forward).is_some_and(|geometry| {
            geometry.data_type == DataType::F32 && geometry.layouts == [Layout::ChannelsFirst; 3]
        })
    }

    fn is_deprecated(&self) -> bool {
        true
    }

    fn is_dynamic(&self) -> bool {
        true
    }
}

impl NonTunable for ConvNaiveFwd {
    fn solution(&self, context: &Context, problem: &Problem) -> Result<Solution> {
        ConvDirect(Direction::Forward).solution(context, problem, &Blocking::PLAIN)
    }
}
