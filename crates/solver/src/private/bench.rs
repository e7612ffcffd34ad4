//! A problem's tensors on a GPU. As it owns all that a kernel touches, timing one is safe.

use std::ptr;

use hip::Buffer;
use rocsmith_diagnostic::{Error, Result};

use super::{Context, Problem, Solution, Solver, explain};
use crate::solution::Operands;
use crate::tuning;

pub struct Bench {
    /// x, w and y. They are freed before the context unloads its code, which waits for the GPU.
    tensors: [Buffer; 3],
    context: Context,
    problem: Problem,
}

impl Bench {
    /// `context` must be that of a device.
    pub fn allocate(context: Context, problem: Problem) -> Result<Bench> {
        let [x, w, y, _] = problem.checked.tensor_bytes();
        let tensors = [allocate(&context, x)?, allocate(&context, w)?, allocate(&context, y)?];
        Ok(Bench { tensors, context, problem })
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// `make` writes the bytes of one tensor after the other.
    pub fn fill(&self, mut make: impl FnMut(&mut [u8])) -> Result<()> {
        let mut bytes = Vec::new();
        for tensor in &self.tensors {
            bytes.clear();
            let size = tensor.size();
            let no_room = |_| Error::failed(format!("the host has no room for {size} bytes"));
            bytes.try_reserve_exact(size).map_err(no_room)?;
            bytes.resize(size, 0);
            make(&mut bytes);
            tensor.write(&bytes).map_err(Error::failed)?;
        }
        Ok(())
    }

    /// Milliseconds, above 0. A runtime that only emulates a GPU runs the kernels, and gives `None`.
    pub fn measure(&self, solution: &Solution) -> Result<Option<f32>> {
        if solution.problem != self.problem.checked {
            return Err(Error::failed("this solution is for another problem"));
        }
        let workspace = allocate(&self.context, solution.workspace())?;
        let operands = self.operands(&workspace);
        // SAFETY: the buffers have the sizes of this problem, and freeing one waits for the GPU.
        let time = unsafe { tuning::measure(&self.context.0, &solution.kernels, &operands) };
        Ok(time.map_err(explain)?.measured().map(|time| time.milliseconds()))
    }

    /// The fastest config. It is stored in the user's perf database, unless the GPU is emulated.
    pub fn search(&self, solver: Solver) -> Result<Solution> {
        let (context, problem) = (&self.context.0, &self.problem.checked);
        let size = solver.0.workspace_size(context, problem).map_err(explain)?;
        let workspace = allocate(&self.context, size)?;
        // SAFETY: as in `measure`. No config needs a larger workspace.
        let fastest =
            unsafe { tuning::search(context, problem, solver.0, &self.operands(&workspace)) };
        Ok(Solution::of(&self.problem, fastest.map_err(explain)?))
    }

    fn operands(&self, workspace: &Buffer) -> Operands {
        let [x, w, y] = self.tensors.each_ref().map(Buffer::pointer);
        let workspace = ptr::slice_from_raw_parts_mut(workspace.pointer().cast(), workspace.size());
        Operands { x, w, y, workspace, ..Operands::default() }
    }
}

fn allocate(context: &Context, bytes: usize) -> Result<Buffer> {
    let buffer = context.0.gpu().and_then(|gpu| gpu.allocate(bytes));
    buffer.map_err(|error| explain(error.about(format!("allocating {bytes} bytes"))))
}
