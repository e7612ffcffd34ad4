//! The databases, in terms of problems and solvers. Nothing else in this crate writes them, and
//! each writer here asks for a [`Measured`], so that no emulated time gets in.

use rocsmith_target::Target;

use crate::db::{self, Databases, FindEntry, Folders};
use crate::log::warn;
use crate::problem::{Gemm, Operation, Problem};
use crate::registry::Entry;
use crate::time::Measured;

pub(crate) struct Records {
    own: Databases,
    /// The same GPU's by another name. They only receive tuned configs.
    also_tuned: Option<Databases>,
}

impl Records {
    pub fn new(folders: &Folders, target: Target, compute_units: u32) -> Records {
        Records { own: Databases::new(folders, target, compute_units, warn), also_tuned: None }
    }

    #[cfg(feature = "private-interface")]
    pub fn also_tuning(self, other: Records) -> Records {
        Records { also_tuned: Some(other.own), ..self }
    }

    /// Fastest first. They may name solvers that this version lacks.
    pub fn times(&self, problem: &Problem) -> Vec<FindEntry> {
        self.own.find(&find_key(problem))
    }

    /// Each solver with its time and its workspace. Those that `failed` lose their earlier times.
    ///
    /// A record passes for the ranking of all solvers, so times count only if all were tried.
    /// Failures count only beside a time, which shows that the GPU is real and works.
    pub fn store_times(
        &self,
        problem: &Problem,
        times: &[(&Entry, Measured, usize)],
        failed: &[&str],
        all_were_tried: bool,
    ) {
        let entry = |&(solver, time, workspace): &(&Entry, Measured, usize)| FindEntry {
            solver: solver.db_id().into(),
            // By way of text, or 0.1 would be written as 0.10000000149011612.
            time_ms: time.milliseconds().to_string().parse().unwrap_or_default(),
            workspace: workspace as u64,
            algorithm: solver.algorithm().name(problem),
        };
        if !times.is_empty() {
            let entries: Vec<_> = times.iter().filter(|_| all_were_tried).map(entry).collect();
            warn_if_lost(self.own.store_find(&find_key(problem), &entries, failed));
        }
    }

    /// The user's, and then the system's. Nobody has checked them.
    pub fn configs(&self, problem: &Problem, db_id: &str) -> Vec<String> {
        self.own.perf_candidates(&perf_key(problem), db_id)
    }

    pub fn store_config(
        &self,
        problem: &Problem,
        solver: &Entry,
        config: &str,
        _won_with: Measured,
    ) {
        let mut all = [&self.own].into_iter().chain(&self.also_tuned);
        warn_if_lost(
            all.try_for_each(|it| it.store_perf(&perf_key(problem), solver.db_id(), config)),
        );
    }
}

/// The caller still gets its answer from a read-only home folder.
fn warn_if_lost(stored: std::io::Result<()>) {
    if let Err(cause) = stored {
        warn(&format!("the result is not recorded: {cause}"));
    }
}

fn find_key(problem: &Problem) -> String {
    match problem.operation() {
        Operation::Convolution(convolution) => db::find_key(convolution, false),
        Operation::Fused(convolution, _) => db::find_key(convolution, true),
        Operation::Gemm(gemm) => gemm_key(gemm),
    }
}

/// A fused problem has its convolution's, so that a solver can borrow from the plain one.
fn perf_key(problem: &Problem) -> String {
    match problem.operation() {
        Operation::Convolution(it) | Operation::Fused(it, _) => db::perf_key(it),
        Operation::Gemm(gemm) => gemm_key(gemm),
    }
}

/// As in `GEMM-MxNxK-BATCH-N64-T32-N128-FP16`: A, B and C by rows (N) or by columns (T), each
/// with its leading dimension.
fn gemm_key(gemm: &Gemm) -> String {
    let storages = gemm.matrices().into_iter().filter_map(|(matrix, shape)| matrix.storage(shape));
    let storages: String = storages
        .map(|it| {
            format!("{}{}-", if it.is_column_major { 'T' } else { 'N' }, it.leading_dimension)
        })
        .collect();
    let data_type = db::keys::type_name(gemm.data_type);
    format!("GEMM-{}x{}x{}-{}-{storages}{data_type}", gemm.m, gemm.n, gemm.k, gemm.batch)
}
