//! Which GPU a thread is using, and which target it is.

use std::ffi::c_int;

use hip_runtime_sys::hipDeviceProp_t;
use rocsmith_target::Target;

use crate::{Error, Result, Runtime};

// The runtime fills this structure, so bindings with another layout would corrupt memory.
const _: () = assert!(
    size_of::<hipDeviceProp_t>() == 792
        && std::mem::offset_of!(hipDeviceProp_t, multiProcessorCount) == 336
        && std::mem::offset_of!(hipDeviceProp_t, gcnArchName) == 396
);

/// A GPU, by the runtime's number for it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Device(c_int);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Properties {
    /// The processor with its current settings, such as `gfx90a:sramecc+:xnack-`.
    pub target: Target,
    /// As HIP counts them: on RDNA, a pair counts as one.
    pub compute_units: u32,
}

impl Runtime {
    /// The GPU that the calling thread's HIP calls go to.
    pub fn current_device(&self) -> Result<Device> {
        let (mut count, mut number) = (0, 0);
        // Asked first, because only this call says plainly that there is no GPU.
        // SAFETY: the pointer is to a live integer.
        self.check("hipGetDeviceCount", unsafe { (self.get_device_count)(&mut count) })?;
        if count == 0 {
            return Err(Error::NoDevice);
        }
        // SAFETY: the pointer is to a live integer.
        self.check("hipGetDevice", unsafe { (self.get_device)(&mut number) })?;
        Ok(Device(number))
    }

    pub fn properties_of(&self, device: Device) -> Result<Properties> {
        // SAFETY: the structure holds only numbers and pointers, for which zero is valid.
        let mut properties: hipDeviceProp_t = unsafe { std::mem::zeroed() };
        // SAFETY: the structure has the layout that this entry point writes.
        let code = unsafe { (self.get_device_properties)(&mut properties, device.0) };
        self.check("hipGetDeviceProperties", code)?;
        let bytes = properties.gcnArchName.iter().map(|c| c.to_ne_bytes()[0]);
        let name: String = bytes.take_while(|&byte| byte != 0).map(char::from).collect();
        let target = name.parse().map_err(|_| Error::UnknownDevice(name))?;
        let compute_units = properties.multiProcessorCount.max(1).unsigned_abs();
        Ok(Properties { target, compute_units })
    }
}
