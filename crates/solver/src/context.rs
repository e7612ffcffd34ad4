//! The GPU that a query is about: one that is only named, or one that is there.

use rocsmith_target::Target;

use crate::error::{Error, Result, Status};
use crate::gpu::Gpu;

pub struct Context {
    target: Target,
    gpu: Option<Gpu>,
}

impl Context {
    /// Answers queries without the HIP runtime, and runs nothing.
    pub fn for_target(target: Target) -> Context {
        Context { target, gpu: None }
    }

    pub(crate) fn for_current_device() -> Result<Context> {
        let gpu = Gpu::current()?;
        Ok(Context { target: gpu.target(), gpu: Some(gpu) })
    }

    pub(crate) fn target(&self) -> Target {
        self.target
    }

    pub(crate) fn gpu(&self) -> Result<&Gpu> {
        self.gpu.as_ref().ok_or_else(|| {
            let message = "this context only names a target; to run, create one for a device";
            Error::new(Status::NoDevice, message)
        })
    }
}
