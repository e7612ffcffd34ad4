//! What must hold for every registered solver, over problems from tiny to absurd.

use std::collections::BTreeSet;

use super::*;
use crate::db::Folders;
use crate::find;
use crate::interface::{NonTunable, Solver};
use crate::options::Options;
use crate::problem::*;

fn context(target: &str) -> Context {
    let options = Options { deprecated_solvers: true, ..Options::default() };
    Context::new(target.parse().unwrap(), 104, options, &Folders::default())
}

/// Batch, input and output channels, groups, and the size of the images and of the filters.
fn convolution(sizes: [i64; 6], direction: Direction, data_type: DataType) -> Convolution {
    let [batch, in_channels, out_channels, groups, input, filter] = sizes;
    let padding = Padding::Explicit(filter / 2);
    let axes = vec![Axis { input, filter, padding, stride: 1, dilation: 1 }; 2];
    let (mode, layouts) = (Mode::Normal, [Layout::ChannelsFirst; 3]);
    Convolution {
        direction,
        mode,
        data_type,
        layouts,
        batch,
        in_channels,
        out_channels,
        groups,
        axes,
    }
}

fn gemm([m, n, k, batch]: [i64; 4]) -> Result<Problem> {
    let packed = |rows, columns| Matrix {
        row_stride: columns,
        column_stride: 1,
        batch_stride: rows * columns,
    };
    let (a, b, c) = (packed(m, k), packed(k, n), packed(m, n));
    Problem::gemm(Gemm { data_type: DataType::F32, m, n, k, batch, a, b, c })
}

/// Every combination of these sizes that is a problem at all.
fn problems() -> Vec<Problem> {
    let sizes = [0, 1, 300, LARGEST_SIZE];
    let mut problems = Vec::new();
    for number in 0..256 {
        let [a, b, c, d] = [0, 2, 4, 6].map(|shift| sizes[number >> shift & 3]);
        // Tests run unoptimised, and a batch is planned 65535 products at a time.
        let batch = a.min(1 << 17);
        problems.extend(gemm([b, c, d, batch]));
        for (at, direction) in [Forward, BackwardData, BackwardWeights].into_iter().enumerate() {
            for filter in [1, 3, LARGEST_SIZE >> 4] {
                let data_type = [DataType::F32, DataType::F16][number / 3 % 2];
                let plain = convolution([batch, b, c, 1, d, filter], direction, data_type);
                let layouts = [[Layout::ChannelsFirst, Layout::ChannelsLast][(number + at) % 2]; 3];
                let mode = [Mode::Normal, Mode::Transposed][number / 5 % 2];
                problems.extend(Problem::fused(plain.clone(), Activation::Relu));
                problems.extend(Problem::convolution(Convolution { layouts, mode, ..plain }));
            }
        }
    }
    problems
}

#[test]
fn ids_count_up_and_names_suit_the_databases() {
    assert!(all()[0].id == 1 && all().is_sorted_by(|a, b| a.id < b.id));
    for solver in all() {
        assert!(solver.db_id().chars().all(|c| c.is_ascii_alphanumeric()), "{}", solver.db_id());
        assert_eq!(named(solver.db_id()).unwrap().id, solver.id);
        assert!(solver.alt_db_id().is_none_or(|other| named(&other).unwrap().is_tunable()));
    }
}

#[test]
fn a_solver_that_applies_keeps_its_promises() {
    let (context, mut asked) = (context("gfx90a"), BTreeSet::new());
    for problem in problems() {
        for solver in all().iter().filter(|solver| solver.is_applicable(&context, &problem)) {
            let about = format!("{} for {problem:?}", solver.db_id());
            let default = solver.solve(&context, &problem, None).expect(&about);
            let configs = solver.configs(&context, &problem).unwrap();
            assert_eq!(configs.contains(&default.config), solver.is_tunable(), "{about}");
            assert!(
                configs.iter().all(|it| it.len() < 128 && !it.contains([';', ':', '='])),
                "{about}"
            );
            let needed = solver.solver.common().workspace_size(&context, &problem);
            assert_eq!(default.workspace, needed, "{about}");
            if let Wti::Estimate(wti) = solver.wti(&context, &problem).unwrap() {
                assert!(wti > 0.0 && wti < 10.0, "{wti}: {about}");
            }
            asked.insert(solver.id);
        }
    }
    assert_eq!(asked.len(), all().len());
}

#[test]
fn estimates_favour_what_suits_the_shape() {
    let context = context("gfx942");
    let first = |problem: Result<Problem>| {
        find(find::choose(&context, &problem.unwrap(), usize::MAX).unwrap()[0].id).unwrap().db_id()
    };
    let forward = |sizes| Problem::convolution(convolution(sizes, Forward, DataType::F16));
    assert_eq!(first(forward([32, 256, 256, 1, 28, 1])), "ConvGemmFwd1x1");
    assert_eq!(first(forward([32, 256, 256, 1, 28, 3])), "ConvGemmFwdIm2col");
    assert_eq!(first(forward([32, 256, 256, 256, 28, 3])), "ConvDirectFwd");
    assert_eq!(first(gemm([4096, 4096, 4096, 1])), "GemmTiled");
    assert_eq!(first(gemm([64, 64, 65536, 1])), "GemmSplitK");
}

/// It claims the best estimate, and is dynamic or not.
struct Boaster(bool);

impl Solver for Boaster {
    fn kind(&self) -> Kind {
        Kind::Gemm
    }

    fn algorithm(&self) -> Algorithm {
        Algorithm::Gemm
    }

    fn is_applicable(&self, _: &Context, _: &Problem) -> bool {
        true
    }

    fn is_dynamic(&self) -> bool {
        self.0
    }

    fn wti(&self, _: &Context, _: &Problem) -> Wti {
        Wti::Estimate(9.0)
    }
}

impl NonTunable for Boaster {
    fn solution(&self, _: &Context, _: &Problem) -> Result<Solution> {
        Ok(Solution::new(Vec::new(), |_, _| Ok(())))
    }
}

#[test]
fn only_a_dynamic_solver_is_chosen_by_its_estimate() {
    let (context, problem) = (context("gfx942"), gemm([64, 64, 64, 1]).unwrap());
    let tiled = named("GemmTiled").unwrap();
    for (is_dynamic, wanted) in [(true, vec![99, tiled.id]), (false, vec![tiled.id])] {
        let boaster = Box::leak(Box::new(Entry::new(99, AsNonTunable(Boaster(is_dynamic)))));
        let choices = find::choose_among(&context, &problem, &[(tiled, 0), (boaster, 0)]).unwrap();
        assert_eq!(choices.iter().map(|choice| choice.id).collect::<Vec<_>>(), wanted);
    }
}
