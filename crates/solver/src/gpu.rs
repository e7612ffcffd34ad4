//! A GPU that is there, and the code loaded onto it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hip::{Device, Module, Properties, Runtime};

use crate::error::{Error, Result};
use crate::installed;
use crate::program::Program;

pub struct Gpu {
    pub(crate) runtime: Runtime,
    device: Device,
    properties: Properties,
    /// An installed library by its name, loaded when first used. Given code by its program's file.
    modules: Mutex<BTreeMap<String, Arc<Module>>>,
}

impl Gpu {
    /// The calling thread's current HIP device.
    pub(crate) fn current() -> Result<Gpu> {
        let chosen = std::env::var_os("SOLVER_HIP_RUNTIME").filter(|file| !file.is_empty());
        // SAFETY: a library that has the runtime's name, or that the user names, is taken for one.
        let runtime = unsafe { Runtime::load(chosen.map(PathBuf::from).as_deref()) }?;
        let device = runtime.current_device()?;
        let properties = runtime.properties_of(device)?;
        Ok(Gpu { runtime, device, properties, modules: Mutex::default() })
    }

    pub(crate) fn properties(&self) -> Properties {
        self.properties
    }

    /// HIP loads and launches on the current device, whichever this one is.
    pub(crate) fn check_is_current(&self) -> Result<()> {
        if self.runtime.current_device()? != self.device {
            return Err(Error::invalid("the current HIP device is not the context's device"));
        }
        Ok(())
    }

    pub(crate) fn module(&self, program: &Program) -> Result<Arc<Module>> {
        let (mut modules, library) = (self.modules(), program.library());
        if let Some(module) = modules.get(&program.file()).or_else(|| modules.get(library)) {
            return Ok(module.clone());
        }
        let (file, code) = installed::code_object(library, self.properties.target)?;
        let module = self.runtime.load_module(code);
        let module = module.map_err(|cause| Error::from(cause).about(file.display()))?;
        Ok(modules.entry(library.into()).or_insert(module.into()).clone())
    }

    fn modules(&self) -> MutexGuard<'_, BTreeMap<String, Arc<Module>>> {
        // A panic cannot leave the map half changed.
        self.modules.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A tuner brings its own code and tensors.
#[cfg(feature = "private-interface")]
impl Gpu {
    /// Loads code that then serves the program with this file, in place of the installed code.
    /// A program keeps the code that it was given first, whose kernels may still be running.
    pub fn add_code(&self, file: &str, code: Vec<u8>) -> Result<()> {
        self.check_is_current()?;
        let module = self.runtime.load_module(code);
        let module = module.map_err(|cause| Error::from(cause).about(file))?;
        self.modules().entry(file.into()).or_insert(module.into());
        Ok(())
    }

    pub fn allocate(&self, bytes: usize) -> Result<hip::Buffer> {
        self.check_is_current()?;
        Ok(self.runtime.allocate(bytes)?)
    }
}
