//! A GPU that is there, and the code loaded onto it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use hip::{Device, Module, Runtime};
use rocsmith_target::Target;

use crate::error::{Error, Result};
use crate::installed;

pub(crate) struct Gpu {
    runtime: Runtime,
    device: Device,
    target: Target,
    /// By library name. Each is loaded when first used.
    modules: Mutex<BTreeMap<&'static str, Arc<Module>>>,
}

impl Gpu {
    /// The calling thread's current HIP device.
    pub fn current() -> Result<Gpu> {
        let chosen = std::env::var_os("SOLVER_HIP_RUNTIME").filter(|file| !file.is_empty());
        // SAFETY: a library that has the runtime's name, or that the user names, is taken for one.
        let runtime = unsafe { Runtime::load(chosen.map(PathBuf::from).as_deref()) }?;
        let device = runtime.current_device()?;
        let target = runtime.target_of(device)?;
        Ok(Gpu { runtime, device, target, modules: Mutex::default() })
    }

    pub fn target(&self) -> Target {
        self.target
    }

    /// HIP loads and launches on the current device, whichever this one is.
    pub fn check_is_current(&self) -> Result<()> {
        if self.runtime.current_device()? != self.device {
            return Err(Error::invalid("the current HIP device is not the context's device"));
        }
        Ok(())
    }

    pub fn module(&self, library: &'static str) -> Result<Arc<Module>> {
        // A panic cannot leave the map half changed.
        let mut modules = self.modules.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(module) = modules.get(library) {
            return Ok(module.clone());
        }
        let file = installed::code_object(library, self.target)?;
        let module = self.runtime.load_module(&file);
        let module = module.map_err(|cause| Error::from(cause).about(file.display()))?;
        Ok(modules.entry(library).or_insert(module.into()).clone())
    }
}
