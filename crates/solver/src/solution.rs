//! A solver's answer: which kernels to run, and how to call them. Making one needs no GPU.

use std::ffi::c_void;

use hip::{Grid, Stream};

use crate::error::{Error, Result};
use crate::gpu::Gpu;

/// The caller's device memory and stream.
pub(crate) struct Operands {
    pub x: *mut c_void,
    pub w: *mut c_void,
    pub y: *mut c_void,
    pub workspace: *mut [u8],
    pub stream: Stream,
}

pub(crate) struct Kernel {
    /// The name that gemmgen gave the files that hold it.
    pub library: &'static str,
    pub name: String,
    pub grid: Grid,
}

/// Kernels in the order in which they run.
pub(crate) struct Solution(Vec<Box<dyn Call>>);

impl Solution {
    /// `arguments` makes the kernel's one parameter.
    ///
    /// # Safety
    /// `A` must have that parameter's layout, and keep the kernel within the problem's tensors.
    pub unsafe fn of<A>(kernel: Kernel, arguments: impl Fn(&Operands) -> A + 'static) -> Solution {
        Solution(vec![Box::new((kernel, arguments))])
    }

    /// # Safety
    /// `operands` must be live, and of the problem's sizes, until the kernels end.
    pub unsafe fn launch(&self, gpu: &Gpu, operands: &Operands) -> Result<()> {
        gpu.check_is_current()?;
        // SAFETY: left to the caller.
        self.0.iter().try_for_each(|call| unsafe { call.launch(gpu, operands) })
    }
}

/// Hides the type of a kernel's parameter.
trait Call {
    /// # Safety
    /// As for [`Solution::launch`].
    unsafe fn launch(&self, gpu: &Gpu, operands: &Operands) -> Result<()>;
}

impl<A, F: Fn(&Operands) -> A> Call for (Kernel, F) {
    unsafe fn launch(&self, gpu: &Gpu, operands: &Operands) -> Result<()> {
        let (kernel, arguments) = self;
        let module = gpu.module(kernel.library)?;
        let launched = module.function(&kernel.name).and_then(|function| {
            // SAFETY: `Solution::of` vouches for the parameter, the caller for the memory, and
            // `gpu` keeps the module loaded.
            unsafe { function.launch(kernel.grid, operands.stream, &arguments(operands)) }
        });
        launched.map_err(|cause| Error::from(cause).about(&kernel.name))
    }
}
