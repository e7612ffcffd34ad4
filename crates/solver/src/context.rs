//! The GPU that a query is about: one that is only named, or one that is there.

use rocsmith_target::Target;

use crate::db::Folders;
use crate::error::{Error, Result, Status};
use crate::gpu::Gpu;
use crate::installed;
use crate::options::Options;
use crate::program::GEMM_LIBRARY;
use crate::records::Records;

/// Stands in for a count that the caller does not know.
const USUAL_COMPUTE_UNITS: u32 = 64;

pub struct Context {
    target: Target,
    gemm_target: Target,
    compute_units: u32,
    pub(crate) options: Options,
    pub(crate) records: Records,
    gpu: Option<Gpu>,
}

impl Context {
    /// Answers queries without the HIP runtime, and runs nothing. It fails for a bad variable.
    pub fn for_target(target: Target, compute_units: Option<u32>) -> Result<Context> {
        let compute_units = compute_units.filter(|&count| count > 0).unwrap_or(USUAL_COMPUTE_UNITS);
        Ok(Context::new(target, compute_units, Options::from_env()?, &Folders::from_env()))
    }

    pub fn for_current_device() -> Result<Context> {
        let gpu = Gpu::current()?;
        let hip::Properties { target, compute_units } = gpu.properties();
        let gemm_target = installed::target_for(GEMM_LIBRARY, target).unwrap_or(target);
        let named = Context::for_target(target, Some(compute_units))?;
        Ok(Context { gemm_target, gpu: Some(gpu), ..named })
    }

    /// Runs on the GPU of `device`, but plans as before, whatever that GPU says of itself and
    /// whichever kernels are installed. What it tunes is also stored where `device` would look.
    #[cfg(feature = "private-interface")]
    pub fn running_on(self, device: Context) -> Context {
        Context { gpu: device.gpu, records: self.records.also_tuning(device.records), ..self }
    }

    pub(crate) fn new(
        target: Target,
        compute_units: u32,
        options: Options,
        folders: &Folders,
    ) -> Context {
        let records = Records::new(folders, target, compute_units);
        Context { target, gemm_target: target, compute_units, options, records, gpu: None }
    }

    pub fn target(&self) -> Target {
        self.target
    }

    /// What the GEMM kernels are written for. Generic code may have other ones than the GPU's own.
    pub(crate) fn gemm_target(&self) -> Target {
        self.gemm_target
    }

    pub fn compute_units(&self) -> u32 {
        self.compute_units
    }

    pub fn gpu(&self) -> Result<&Gpu> {
        self.gpu.as_ref().ok_or_else(|| {
            let message = "this context only names a target; to run, create one for a device";
            Error::new(Status::NoDevice, message)
        })
    }
}
