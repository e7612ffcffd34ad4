//! The runtime's entry points. Finding its library is the job of `loader`.

use std::error::Error as _;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::path::Path;

use hip_runtime_sys::{
    hipDeviceProp_t, hipError_t, hipEvent_t, hipFunction_t, hipModule_t, hipStream_t,
};
use libloading::Library;

use crate::{Error, Result, loader};

/// Not `hipError_t`: newer runtimes return codes that the enum lacks.
type Code = u32;

const SUCCESS: Code = hipError_t::hipSuccess as Code;
const NO_DEVICE: Code = hipError_t::hipErrorNoDevice as Code;
const NO_DRIVER: Code = hipError_t::hipErrorInsufficientDriver as Code;

/// AMD's runtime lacks this function. One that emulates a GPU has it, and returns 1.
const EMULATION_QUERY: &str = "hip_runtime_is_emulated";

/// The library behind it is never unloaded, since its threads outlive any one user.
#[derive(Debug, Clone, Copy)]
pub struct Runtime {
    get_error_string: unsafe extern "C" fn(Code) -> *const c_char,
    pub(crate) get_device_count: unsafe extern "C" fn(*mut c_int) -> Code,
    pub(crate) get_device: unsafe extern "C" fn(*mut c_int) -> Code,
    pub(crate) get_device_properties: unsafe extern "C" fn(*mut hipDeviceProp_t, c_int) -> Code,
    pub(crate) module_load_data: unsafe extern "C" fn(*mut hipModule_t, *const c_void) -> Code,
    pub(crate) module_unload: unsafe extern "C" fn(hipModule_t) -> Code,
    pub(crate) module_get_function:
        unsafe extern "C" fn(*mut hipFunction_t, hipModule_t, *const c_char) -> Code,
    pub(crate) module_launch_kernel: LaunchKernel,
    pub(crate) malloc: unsafe extern "C" fn(*mut *mut c_void, usize) -> Code,
    pub(crate) free: unsafe extern "C" fn(*mut c_void) -> Code,
    pub(crate) copy_to_device: unsafe extern "C" fn(*mut c_void, *const c_void, usize) -> Code,
    pub(crate) copy_to_host: unsafe extern "C" fn(*mut c_void, *mut c_void, usize) -> Code,
    pub(crate) event_create: unsafe extern "C" fn(*mut hipEvent_t) -> Code,
    pub(crate) event_destroy: unsafe extern "C" fn(hipEvent_t) -> Code,
    pub(crate) event_record: unsafe extern "C" fn(hipEvent_t, hipStream_t) -> Code,
    pub(crate) event_synchronize: unsafe extern "C" fn(hipEvent_t) -> Code,
    pub(crate) event_elapsed_time: unsafe extern "C" fn(*mut f32, hipEvent_t, hipEvent_t) -> Code,
    is_emulated: bool,
}

type LaunchKernel = unsafe extern "C" fn(
    function: hipFunction_t,
    groups_x: c_uint,
    groups_y: c_uint,
    groups_z: c_uint,
    threads_x: c_uint,
    threads_y: c_uint,
    threads_z: c_uint,
    dynamic_lds_bytes: c_uint,
    stream: hipStream_t,
    parameters: *mut *mut c_void,
    extra: *mut *mut c_void,
) -> Code;

impl Runtime {
    /// Takes `chosen` if given; else the runtime that the process already has; else looks
    /// where the system does, and then in the installed ROCm.
    ///
    /// # Safety
    /// The library that is found must be a HIP runtime.
    pub unsafe fn load(chosen: Option<&Path>) -> Result<Runtime> {
        // SAFETY: a HIP runtime is sound to load, and has these functions with these types.
        unsafe {
            let library = match chosen {
                Some(file) => Library::new(file).map_err(unusable)?,
                None => loader::search()?,
            };
            let library: &Library = Box::leak(Box::new(library));
            Ok(Runtime {
                get_error_string: symbol(library, "hipGetErrorString")?,
                get_device_count: symbol(library, "hipGetDeviceCount")?,
                get_device: symbol(library, "hipGetDevice")?,
                // This name keeps HIP 5's structure, which is the one that the bindings have.
                get_device_properties: symbol(library, "hipGetDeviceProperties")?,
                module_load_data: symbol(library, "hipModuleLoadData")?,
                module_unload: symbol(library, "hipModuleUnload")?,
                module_get_function: symbol(library, "hipModuleGetFunction")?,
                module_launch_kernel: symbol(library, "hipModuleLaunchKernel")?,
                malloc: symbol(library, "hipMalloc")?,
                free: symbol(library, "hipFree")?,
                copy_to_device: symbol(library, "hipMemcpyHtoD")?,
                copy_to_host: symbol(library, "hipMemcpyDtoH")?,
                event_create: symbol(library, "hipEventCreate")?,
                event_destroy: symbol(library, "hipEventDestroy")?,
                event_record: symbol(library, "hipEventRecord")?,
                event_synchronize: symbol(library, "hipEventSynchronize")?,
                event_elapsed_time: symbol(library, "hipEventElapsedTime")?,
                is_emulated: symbol::<unsafe extern "C" fn() -> c_int>(library, EMULATION_QUERY)
                    .is_ok_and(|emulates| emulates() != 0),
            })
        }
    }

    /// Whether kernels run on something else than a GPU, so that their times say nothing of one.
    pub fn is_emulated(&self) -> bool {
        self.is_emulated
    }

    pub(crate) fn check(&self, function: &'static str, code: Code) -> Result<()> {
        match code {
            SUCCESS => Ok(()),
            NO_DEVICE | NO_DRIVER => Err(Error::NoDevice),
            _ => Err(Error::Call { function, code, description: self.describe(code) }),
        }
    }

    fn describe(&self, code: Code) -> String {
        // SAFETY: any code is accepted.
        let text = unsafe { (self.get_error_string)(code) };
        if text.is_null() {
            return "unknown error".into();
        }
        // SAFETY: the runtime returns static strings.
        unsafe { CStr::from_ptr(text) }.to_string_lossy().into()
    }
}

/// # Safety
/// `F` must be the type of the function `name`.
unsafe fn symbol<F: Copy>(library: &Library, name: &str) -> Result<F> {
    // SAFETY: left to the caller.
    unsafe { library.get::<F>(name) }.map(|symbol| *symbol).map_err(unusable)
}

fn unusable(error: libloading::Error) -> Error {
    Error::NoRuntime(error.source().map_or_else(|| error.to_string(), ToString::to_string))
}
