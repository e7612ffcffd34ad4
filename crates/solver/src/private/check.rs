//! Asks the solvers about every entry of a perf database.

use std::path::Path;

use rocsmith_diagnostic::{Context as _, Error, Result};
use rocsmith_target::{Processor, Target};

use super::explain;
use crate::context::Context;
use crate::db::perf_file::{self, Row, problems_with_key};
use crate::db::{Folders, Item};
use crate::interface::Kind;
use crate::options::Options;
use crate::problem::{Activation, Operation, Problem};
use crate::registry;

pub struct PerfFile(perf_file::PerfFile);

/// An entry that would not be used.
pub struct Fault {
    pub line: usize,
    /// These three are empty where the text is too malformed to tell.
    pub key: String,
    pub solver: String,
    pub params: String,
    pub reason: &'static str,
}

const MALFORMED: &str = "malformed record";
const UNKNOWN_SOLVER: &str = "unknown solver";

impl PerfFile {
    /// By default, those in the system's folder.
    pub fn all_in(folder: Option<&Path>) -> Result<Vec<PerfFile>> {
        let Some(folder) = folder.map(Path::to_owned).or_else(|| Folders::from_env().system) else {
            return Ok(Vec::new());
        };
        let files = perf_file::PerfFile::all_in(&folder).map_err(|cause| {
            Error::bad_input(format!("cannot list {}: {cause}", folder.display()))
        })?;
        Ok(files.into_iter().map(PerfFile).collect())
    }

    pub fn name(&self) -> String {
        self.0.path.file_name().unwrap_or_default().to_string_lossy().into()
    }

    pub fn target(&self) -> Target {
        self.0.target
    }

    pub fn compute_units(&self) -> u32 {
        self.0.compute_units
    }

    /// `cleanup` removes what one of the solvers refuses. The rest may be another program's.
    pub fn check(&self, cleanup: bool) -> Result<Vec<Fault>> {
        let options = Options::from_env().map_err(explain)?;
        let contexts = readers(self.0.target, self.0.compute_units, options);
        let rows = self.0.rows().context(format!("cannot read {}", self.0.path.display()))?;
        let judge = |row: &Row| {
            row.item.as_ref().map_or(Some(MALFORMED), |it| fault(&contexts, &row.key, it))
        };
        let faulty: Vec<_> = rows.iter().filter_map(|row| Some((row, judge(row)?))).collect();
        let refused: Vec<_> = (faulty.iter().filter(|(_, reason)| *reason != UNKNOWN_SOLVER))
            .filter_map(|(row, _)| Some((row.key.as_str(), row.item.as_ref()?)))
            .collect();
        if cleanup && !refused.is_empty() {
            self.0.remove(&refused)?;
        }
        let describe = |(row, reason): (&Row, _)| {
            let Item { id, values } = row.item.clone().unwrap_or(Item::new("", ""));
            Fault { line: row.line, key: row.key.clone(), solver: id, params: values, reason }
        };
        Ok(faulty.into_iter().map(describe).collect())
    }
}

/// Those that share a GPU's file, but differ in their configs: generic code may have other kernels,
/// and the more images im2col unfolds at a time, the further it can split K.
fn readers(gpu: Target, compute_units: u32, options: Options) -> Vec<Context> {
    let others = [gpu.processor().generic(), Processor::named("amdgcnspirv")];
    let targets = others.into_iter().flatten().map(|processor| Target::new(processor, None, None));
    let with_each_limit = |target| {
        [options, Options { im2col_bytes: u64::MAX, ..options }]
            .map(|options| Context::new(target, compute_units, options, &Folders::default()))
    };
    [gpu].into_iter().chain(targets).flat_map(with_each_limit).collect()
}

/// An entry passes if any reader would use it for any problem with its key.
/// Only keys of convolutions are understood, so the entries of GEMM solvers pass.
fn fault(contexts: &[Context], key: &str, item: &Item) -> Option<&'static str> {
    let Some(solver) = registry::named(&item.id) else { return Some(UNKNOWN_SOLVER) };
    let mut problems = problems_with_key(key);
    match solver.kind() {
        Kind::Gemm => return None,
        _ if problems.is_empty() => return Some("invalid key"),
        _ if !solver.is_tunable() => return Some("not tunable"),
        Kind::Fused => problems = problems.iter().filter_map(fused).collect(),
        Kind::Convolution => {}
    }
    let uses = contexts.iter().flat_map(|context| problems.iter().map(move |it| (context, it)));
    let mut uses =
        uses.filter(|(context, problem)| solver.is_applicable(context, problem)).peekable();
    if uses.peek().is_none() {
        return Some("not applicable");
    }
    let is_valid = |(context, problem)| solver.solve(context, problem, Some(&item.values)).is_ok();
    (!uses.any(is_valid)).then_some("invalid params")
}

fn fused(problem: &Problem) -> Option<Problem> {
    let Operation::Convolution(convolution) = problem.operation() else { return None };
    Problem::fused(convolution.clone(), Activation::Identity).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::db::perf_key;
    use crate::problem::{Axis, Convolution, DataType, Direction, Layout, Mode, Padding};

    fn convolutions() -> Vec<Convolution> {
        use Direction::{BackwardData, BackwardWeights, Forward};
        use Padding::{Explicit, Same};
        let shapes = [
            (Mode::Normal, 2, 3, Same, 2),
            (Mode::Normal, 12, 2, Same, 1),
            (Mode::Normal, 12, 1, Explicit(0), 1),
            (Mode::Normal, 12, 3, Explicit(4), 3),
            (Mode::Transposed, 12, 1, Explicit(0), 1),
            (Mode::Transposed, 12, 3, Explicit(1), 2),
        ];
        let mut all = Vec::new();
        for (mode, input, filter, padding, stride) in shapes {
            for direction in [Forward, BackwardData, BackwardWeights] {
                all.extend((0..8).map(|bits: usize| {
                    Convolution {
                        direction,
                        mode,
                        data_type: if bits < 4 { DataType::F32 } else { DataType::F16 },
                        layouts: [bits, bits >> 1, bits >> 2]
                            .map(|bit| [Layout::ChannelsFirst, Layout::ChannelsLast][bit & 1]),
                        batch: 4,
                        // Such images follow each other in a row, so the layout of y decides.
                        in_channels: 1,
                        out_channels: 6,
                        groups: 1,
                        axes: vec![Axis { input, filter, padding, stride, dilation: 1 }; 2],
                    }
                }));
            }
        }
        all
    }

    #[test]
    fn whatever_a_search_could_store_passes() {
        let gpu = "gfx1100".parse().unwrap();
        let checking = readers(gpu, 48, Options { im2col_bytes: 1, ..Options::default() });
        for code in [gpu, "amdgcnspirv".parse().unwrap()] {
            let tuning = Context::new(code, 48, Options::default(), &Folders::default());
            for convolution in convolutions() {
                let key = perf_key(&convolution);
                let problem = Problem::convolution(convolution).unwrap();
                for solver in registry::all() {
                    // The last has the most splits.
                    if let Some(config) =
                        solver.configs(&tuning, &problem).unwrap_or_default().pop()
                    {
                        let item = Item::new(solver.db_id(), &config);
                        assert_eq!(fault(&checking, &key, &item), None, "{item:?}, {problem:?}");
                    }
                }
            }
        }
    }
}
