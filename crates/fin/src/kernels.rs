//! The code objects of one job: those that came with it, and those that had to be compiled.

use std::collections::{HashMap, HashSet};
use std::num::NonZero;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::thread;

use rocsmith_diagnostic::{Error, Result};
use rocsmith_target::Target;
use serde_json::Value;
use solver::private::{Compiler, Program, Solution};

use crate::fields::Fields;
use crate::kernel_object::{self, Identity};
use crate::report::{one_line, warn};

/// Looked for only when something must be compiled, which an evaluation can do without.
static COMPILER: OnceLock<Result<Compiler, String>> = OnceLock::new();

pub(crate) struct Kernels {
    target: Target,
    code: HashMap<Identity, Vec<u8>>,
}

impl Kernels {
    pub fn new(target: Target) -> Kernels {
        Kernels { target, code: HashMap::new() }
    }

    /// A damaged one is skipped, and so compiled again if it is needed.
    pub fn accept(&mut self, kernel_object: &Fields<'_>) {
        match kernel_object::decode(kernel_object) {
            Ok((identity, code)) => _ = self.code.insert(identity, code),
            Err(error) => warn(format!("skipping a kernel object: {}", one_line(&error))),
        }
    }

    /// The code of each program that these solutions use, once. What is missing is compiled.
    pub fn code_of(&mut self, solutions: &[Solution]) -> Result<Vec<(Program, &[u8])>> {
        let mut seen = HashSet::new();
        let programs: Vec<_> = (solutions.iter().flat_map(Solution::programs))
            .map(|program| (Identity::of(&program), program))
            .filter(|(identity, _)| seen.insert(identity.clone()))
            .collect();
        let missing: Vec<_> = programs.iter().filter(|it| !self.code.contains_key(&it.0)).collect();
        if let Some((first, _)) = missing.first() {
            let compiler = COMPILER.get_or_init(|| Compiler::find().map_err(|it| one_line(&it)));
            let compiler = compiler.as_ref().map_err(|cause| {
                Error::failed(format!("{} must be compiled: {cause}", first.file))
            })?;
            let compiled = in_parallel(&missing, |(identity, program)| {
                Ok((identity.clone(), compiler.compile(program, self.target)?))
            })?;
            self.code.extend(compiled);
        }
        Ok(programs
            .into_iter()
            .map(|(identity, program)| (program, &*self.code[&identity]))
            .collect())
    }

    /// The same, as Tuna's `kernel_objects`.
    pub fn objects_of(&mut self, solutions: &[Solution]) -> Result<Vec<Value>> {
        let encode = |(program, code)| kernel_object::encode(&Identity::of(&program), code);
        self.code_of(solutions)?.into_iter().map(encode).collect()
    }
}

/// On every core, and in no order. Nothing more is started after a failure.
fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let queue = Mutex::new(items.iter());
    let queue = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let worker = || -> Result<Vec<R>> {
        let results = std::iter::from_fn(|| queue().next()).map(&work);
        results.collect::<Result<_>>().inspect_err(|_| *queue() = [].iter())
    };
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    thread::scope(|scope| {
        let others: Vec<_> = (1..cores.min(items.len())).map(|_| scope.spawn(worker)).collect();
        let mut results = worker()?;
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        }
        Ok(results)
    })
}
