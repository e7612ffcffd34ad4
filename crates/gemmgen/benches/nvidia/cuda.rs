//! An NVIDIA GPU, through `cuda.cu`.

use std::ffi::{CStr, CString, c_char, c_void};
use std::path::Path;

use gemmgen::{Arguments, Launch, Operation};
use libloading::{Library, Symbol};

use crate::reference::{Device, Memory, Outcome};

pub struct Cuda(Library);

pub struct Module<'gpu>(&'gpu Cuda, *mut c_void);

pub struct Buffer<'gpu> {
    gpu: &'gpu Cuda,
    pub address: *mut c_void,
    bytes: usize,
}

impl Cuda {
    /// Also returns the names of the GPU and the tools.
    pub fn open(library: &Path) -> (Cuda, String) {
        // SAFETY: it is `cuda.cu`, whose `open_device` returns a static string.
        unsafe {
            let gpu = Cuda(Library::new(library).unwrap());
            let text = gpu.function::<extern "C" fn() -> *const c_char>("open_device")();
            (gpu, CStr::from_ptr(text).to_string_lossy().into())
        }
    }

    fn function<F>(&self, name: &str) -> Symbol<'_, F> {
        // SAFETY: each caller in this file spells the signature that `cuda.cu` has.
        unsafe { self.0.get(name) }.unwrap()
    }

    pub fn load(&self, cubin: &Path) -> Module<'_> {
        let file = CString::new(cubin.as_os_str().as_encoded_bytes()).unwrap();
        let load = self.function::<extern "C" fn(*const c_char) -> *mut c_void>("load");
        Module(self, load(file.as_ptr()))
    }

    pub fn upload(&self, bytes: &[u8]) -> Buffer<'_> {
        let address = self.function::<extern "C" fn(usize) -> *mut c_void>("allocate")(bytes.len());
        self.copy(address, bytes.as_ptr().cast(), bytes.len());
        Buffer { gpu: self, address, bytes: bytes.len() }
    }

    fn copy(&self, to: *mut c_void, from: *const c_void, bytes: usize) {
        self.function::<extern "C" fn(*mut c_void, *const c_void, usize)>("copy")(to, from, bytes);
    }

    /// Of square f32 matrices.
    pub fn blas_product(&self, operation: Operation, size: usize, [a, b, c]: [&Buffer; 3]) {
        type Product = extern "C" fn(bool, bool, i32, *mut c_void, *mut c_void, *mut c_void);
        let Operation { trans_a, trans_b, .. } = operation;
        let product = self.function::<Product>("blas_product");
        product(trans_a, trans_b, size.try_into().unwrap(), a.address, b.address, c.address);
    }

    /// The GPU's own time for what `work` queues.
    pub fn milliseconds(&self, work: impl FnOnce()) -> f64 {
        self.function::<extern "C" fn()>("start_clock")();
        work();
        self.function::<extern "C" fn() -> f32>("stop_clock")().into()
    }
}

impl Module<'_> {
    pub fn launch(&self, launches: &[Launch]) {
        type Function = extern "C" fn(*mut c_void, *const c_char, &[u32; 3], &[u32; 3], &Arguments);
        for Launch { kernel, groups, threads, arguments } in launches {
            let name = CString::new(kernel.as_str()).unwrap();
            self.0.function::<Function>("launch")(
                self.1,
                name.as_ptr(),
                groups,
                threads,
                arguments,
            );
        }
    }
}

impl Device for Module<'_> {
    fn run(&self, memory: &mut Memory, plan: &dyn Fn([*mut c_void; 4]) -> Vec<Launch>) -> Outcome {
        let buffers = memory.each_ref().map(|bytes| self.0.upload(bytes));
        self.launch(&plan(buffers.each_ref().map(|buffer| buffer.address)));
        *memory = buffers.map(|buffer| buffer.download());
        Ok(())
    }
}

impl Buffer<'_> {
    pub fn download(&self) -> Vec<u8> {
        let mut bytes = vec![0u8; self.bytes];
        self.gpu.copy(bytes.as_mut_ptr().cast(), self.address, self.bytes);
        bytes
    }
}

impl Drop for Buffer<'_> {
    fn drop(&mut self) {
        self.gpu.function::<extern "C" fn(*mut c_void)>("release")(self.address);
    }
}
