//! Memory on a GPU.

use std::ffi::c_void;
use std::ptr;

use crate::{Error, Result, Runtime};

/// Dropping it waits for the device, and frees it.
#[derive(Debug)]
pub struct Buffer {
    runtime: Runtime,
    pointer: *mut c_void,
    size: usize,
}

impl Runtime {
    /// On the current device. What it holds at first is unspecified.
    pub fn allocate(&self, size: usize) -> Result<Buffer> {
        let mut pointer = ptr::null_mut();
        // SAFETY: the pointer is to a live pointer.
        self.check("hipMalloc", unsafe { (self.malloc)(&mut pointer, size) })?;
        Ok(Buffer { runtime: *self, pointer, size })
    }
}

impl Buffer {
    /// Null if it is empty.
    pub fn pointer(&self) -> *mut c_void {
        self.pointer
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// Copies to its start, and waits for that.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        if bytes.len() > self.size {
            return Err(Error::Overrun { bytes: bytes.len(), capacity: self.size });
        }
        if bytes.is_empty() {
            return Ok(());
        }
        let runtime = &self.runtime;
        // SAFETY: both sides have that many bytes.
        let code =
            unsafe { (runtime.copy_to_device)(self.pointer, bytes.as_ptr().cast(), bytes.len()) };
        runtime.check("hipMemcpyHtoD", code)
    }

    /// Waits for the work on the default stream, and copies all of it.
    pub fn read(&self) -> Result<Vec<u8>> {
        let (runtime, mut bytes) = (&self.runtime, vec![0u8; self.size]);
        if !bytes.is_empty() {
            // SAFETY: both sides have that many bytes.
            let code = unsafe {
                (runtime.copy_to_host)(bytes.as_mut_ptr().cast(), self.pointer, self.size)
            };
            runtime.check("hipMemcpyDtoH", code)?;
        }
        Ok(bytes)
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the pointer is from `hipMalloc`, and is freed once.
        unsafe { (self.runtime.free)(self.pointer) };
    }
}
