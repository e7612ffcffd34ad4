//! A solver's answer: which kernels to run, and how to call them. Making one needs no GPU.

use std::ffi::c_void;
use std::ptr;

use hip::{Grid, Stream};

use crate::context::Context;
use crate::error::{Error, Result};
use crate::gpu::Gpu;
use crate::program::Program;
use crate::time::Time;

/// The caller's device memory and stream. In every direction, `x`, `w` and `y` are named as in the
/// forward pass. For a GEMM they are A, B and C.
#[derive(Debug, Clone, Copy)]
pub struct Operands {
    pub x: *mut c_void,
    pub w: *mut c_void,
    pub y: *mut c_void,
    pub bias: *mut c_void,
    pub alpha: f32,
    pub beta: f32,
    pub workspace: *mut [u8],
    pub stream: Stream,
}

impl Default for Operands {
    fn default() -> Operands {
        let null = ptr::null_mut();
        let (workspace, stream) = (ptr::slice_from_raw_parts_mut(null as _, 0), Stream(null));
        Operands { x: null, w: null, y: null, bias: null, alpha: 1.0, beta: 0.0, workspace, stream }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Kernel {
    pub program: Program,
    pub entry: String,
    pub grid: Grid,
}

/// Queues a solution's kernels, each as often as it takes.
type Invoker = dyn Fn(&Queue<'_>, &Operands) -> Result<()> + Send + Sync;

pub struct Solution {
    /// All that the invoker may launch.
    pub kernels: Vec<Kernel>,
    /// In bytes.
    pub workspace: usize,
    /// Empty if the solver is not tunable.
    pub config: String,
    invoker: Box<Invoker>,
}

impl Solution {
    /// The registry fills in the workspace and the config. The invoker may take it that the
    /// operands are as [`Solution::launch`] demands.
    pub(crate) fn new(
        kernels: Vec<Kernel>,
        invoker: impl Fn(&Queue<'_>, &Operands) -> Result<()> + Send + Sync + 'static,
    ) -> Solution {
        Solution { kernels, workspace: 0, config: String::new(), invoker: Box::new(invoker) }
    }

    /// Queues the work.
    ///
    /// # Safety
    /// `operands` must be live, and of the problem's sizes, until the kernels end.
    pub unsafe fn launch(&self, context: &Context, operands: &Operands) -> Result<()> {
        (self.invoker)(&self.prepare(context, operands)?, operands)
    }

    /// The mean of `runs` launches, without the time to load their code.
    ///
    /// # Safety
    /// As for [`Solution::launch`].
    pub unsafe fn time(&self, context: &Context, operands: &Operands, runs: u16) -> Result<Time> {
        let queue = self.prepare(context, operands)?;
        let run = || (self.invoker)(&queue, operands);
        // SAFETY: the caller vouches for the stream.
        unsafe { Time::of(&queue.gpu.runtime, operands.stream, runs, run) }
    }

    /// Loads all code first, so that a missing file leaves the tensors as they were.
    fn prepare<'a>(&self, context: &'a Context, operands: &Operands) -> Result<Queue<'a>> {
        let (given, needed) = (operands.workspace.len(), self.workspace);
        if given < needed {
            return Err(Error::invalid(format!(
                "the workspace has {given} bytes, and needs {needed}"
            )));
        }
        let gpu = context.gpu()?;
        gpu.check_is_current()?;
        for kernel in &self.kernels {
            let found = gpu.module(&kernel.program)?.function(&kernel.entry).map(drop);
            found.map_err(|cause| Error::from(cause).about(&kernel.entry))?;
        }
        Ok(Queue { gpu, stream: operands.stream })
    }
}

/// Where an invoker puts its launches.
pub(crate) struct Queue<'a> {
    gpu: &'a Gpu,
    stream: Stream,
}

impl Queue<'_> {
    /// # Safety
    /// `A` must have the layout of the kernel's one parameter, and keep it within the operands.
    pub unsafe fn launch<A>(&self, kernel: &Kernel, arguments: &A) -> Result<()> {
        let module = self.gpu.module(&kernel.program)?;
        let launched = module.function(&kernel.entry).and_then(|function| {
            // SAFETY: left to the caller, and the GPU keeps the module loaded.
            unsafe { function.launch(kernel.grid, self.stream, arguments) }
        });
        launched.map_err(|cause| Error::from(cause).about(&kernel.entry))
    }
}
