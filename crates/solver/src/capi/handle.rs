//! `solver_context`: a context, and the solutions that it has made.

use std::collections::HashMap;
use std::ffi::CString;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::boundary::c_string;
use crate::context::Context;
use crate::error::Result;
use crate::problem::Problem;
use crate::solution::Solution;
use crate::{find, registry, tuning};

/// Far more than a model has layers. A program with ever new shapes starts afresh at this many.
const MOST_SOLUTIONS: usize = 4096;

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Request {
    /// The first choice of immediate mode, for a workspace of this size.
    Fastest {
        workspace: usize,
    },
    Solver {
        id: u32,
        config: Option<String>,
    },
}

type Solutions = HashMap<(Problem, Request), Arc<Solution>>;

pub(super) struct ContextHandle {
    pub context: Context,
    pub target: CString,
    /// So that a repeated run reads no database and plans nothing.
    solutions: Mutex<Solutions>,
}

// The header lets threads share handles.
const _: () = {
    const fn shareable<T: Send + Sync>() {}
    shareable::<(ContextHandle, Problem)>();
};

impl ContextHandle {
    pub fn new(context: Context) -> Box<ContextHandle> {
        let target = c_string(&context.target().to_string());
        Box::new(ContextHandle { context, target, solutions: Mutex::default() })
    }

    pub fn solution(&self, problem: &Problem, request: Request) -> Result<Arc<Solution>> {
        let (mut solutions, key) = (self.solutions(), (problem.clone(), request));
        if let Some(solution) = solutions.get(&key) {
            return Ok(solution.clone());
        }
        let solution = Arc::new(self.solve(problem, &key.1)?);
        if solutions.len() >= MOST_SOLUTIONS {
            solutions.clear();
        }
        solutions.insert(key, solution.clone());
        Ok(solution)
    }

    /// For when the databases have changed.
    pub fn forget_solutions(&self) {
        self.solutions().clear();
    }

    fn solve(&self, problem: &Problem, request: &Request) -> Result<Solution> {
        let context = &self.context;
        let (id, config) = match request {
            Request::Fastest { workspace } => {
                (find::choose(context, problem, *workspace)?[0].id, None)
            }
            Request::Solver { id, config } => (*id, config.as_deref()),
        };
        match config {
            Some(_) => registry::find(id)?.solve(context, problem, config),
            None => tuning::stored_or_default(context, problem, registry::find(id)?),
        }
    }

    fn solutions(&self) -> MutexGuard<'_, Solutions> {
        // A panic cannot leave the map half changed.
        self.solutions.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
