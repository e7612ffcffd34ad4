//! Code objects on a GPU, and launching their kernels.

use std::ffi::{CString, c_void};
use std::ptr;

use hip_runtime_sys::{hipFunction_t, hipModule_t};

use crate::{Error, Result, Runtime};

/// A loaded code object. Dropping it unloads it.
#[derive(Debug)]
pub struct Module {
    runtime: Runtime,
    handle: hipModule_t,
    /// The runtime may read it again when a kernel is first used.
    _code: Vec<u8>,
}

// SAFETY: the runtime locks its modules itself, and ties none to a thread.
unsafe impl Send for Module {}
// SAFETY: as above.
unsafe impl Sync for Module {}

/// A kernel of a module.
#[derive(Debug, Clone, Copy)]
pub struct Function<'module> {
    module: &'module Module,
    handle: hipFunction_t,
}

/// A caller's `hipStream_t`. Null is the default stream.
#[derive(Debug, Clone, Copy)]
pub struct Stream(pub *mut c_void);

/// Work-groups, and the threads in each, along x, y and z.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Grid {
    pub groups: [u32; 3],
    pub threads: [u32; 3],
}

impl Grid {
    /// As many of `wanted` groups along x as HIP allows: all threads must fit in 32 bits.
    /// It suits a kernel that loops until its work is done.
    pub fn up_to(wanted: u64, threads: u32) -> Grid {
        let most = i32::MAX.unsigned_abs() / threads.max(1);
        let groups = u32::try_from(wanted).map_or(most, |wanted| wanted.min(most)).max(1);
        Grid { groups: [groups, 1, 1], threads: [threads, 1, 1] }
    }
}

impl Runtime {
    /// Loads a code object onto the current device.
    pub fn load_module(&self, mut code: Vec<u8>) -> Result<Module> {
        if is_truncated(&code) {
            return Err(Error::TruncatedCode);
        }
        // Whatever else it is, the runtime can then look for a header or for the end of a text.
        code.resize(code.len() + ELF_HEADER_SIZE, 0);
        let mut handle = ptr::null_mut();
        // SAFETY: both pointers are valid for the call, and the module keeps the code.
        let status = unsafe { (self.module_load_data)(&mut handle, code.as_ptr().cast()) };
        self.check("hipModuleLoadData", status)?;
        Ok(Module { runtime: *self, handle, _code: code })
    }
}

const ELF_HEADER_SIZE: usize = 64;
const BUNDLE_MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

/// The runtime is told no length, and reads as far as the headers say.
fn is_truncated(code: &[u8]) -> bool {
    let end = match code {
        [0x7f, b'E', b'L', b'F', ..] => end_of_elf(code),
        _ if code.starts_with(BUNDLE_MAGIC) => end_of_bundle(code),
        _ => return false,
    };
    end.is_none_or(|end| end > code.len())
}

/// The section headers come last.
fn end_of_elf(code: &[u8]) -> Option<usize> {
    let headers = field(code, 58, 2)? * field(code, 60, 2)?;
    Some(field(code, 40, 8)?.checked_add(headers)?.max(ELF_HEADER_SIZE))
}

/// After their count, each entry has an offset, a size, and a name behind its length.
fn end_of_bundle(code: &[u8]) -> Option<usize> {
    let (mut at, mut end) = (BUNDLE_MAGIC.len() + 8, 0);
    for _ in 0..field(code, BUNDLE_MAGIC.len(), 8)? {
        end = end.max(field(code, at, 8)?.checked_add(field(code, at + 8, 8)?)?);
        at = (at + 24).checked_add(field(code, at + 16, 8)?)?;
    }
    Some(end.max(at))
}

fn field(code: &[u8], at: usize, size: usize) -> Option<usize> {
    let bytes = code.get(at..)?.get(..size)?;
    Some(bytes.iter().rfold(0, |value, &byte| value << 8 | usize::from(byte)))
}

impl Module {
    pub fn function(&self, name: &str) -> Result<Function<'_>> {
        let (runtime, name) = (&self.runtime, CString::new(name).map_err(|_| Error::NulInName)?);
        let mut handle = ptr::null_mut();
        // SAFETY: the module is loaded, and both pointers are valid for the call.
        let code =
            unsafe { (runtime.module_get_function)(&mut handle, self.handle, name.as_ptr()) };
        runtime.check("hipModuleGetFunction", code)?;
        Ok(Function { module: self, handle })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: the module is loaded, and no `Function` borrows it any more.
        unsafe { (self.runtime.module_unload)(self.handle) };
    }
}

impl Function<'_> {
    /// Queues a kernel that takes one parameter, and returns without waiting for it.
    ///
    /// # Safety
    /// `A` must have the layout of that parameter, and `stream` must be live. The module, and
    /// all memory that the kernel touches, must stay valid until the kernel ends.
    pub unsafe fn launch<A>(self, grid: Grid, stream: Stream, arguments: &A) -> Result<()> {
        let runtime = &self.module.runtime;
        let Grid { groups, threads } = grid;
        let mut size = size_of::<A>();
        // Unlike a list of parameters, this form tells the runtime how many bytes there are.
        let [buffer_tag, size_tag, end] = [1, 2, 3].map(ptr::without_provenance_mut);
        let buffer = ptr::from_ref(arguments).cast_mut().cast();
        let mut extra = [buffer_tag, buffer, size_tag, (&raw mut size).cast(), end];
        // SAFETY: the runtime only copies the parameter; the rest is left to the caller.
        let code = unsafe {
            (runtime.module_launch_kernel)(
                self.handle,
                groups[0],
                groups[1],
                groups[2],
                threads[0],
                threads[1],
                threads[2],
                0,
                stream.0.cast(),
                ptr::null_mut(),
                extra.as_mut_ptr(),
            )
        };
        runtime.check("hipModuleLaunchKernel", code)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grid_is_never_empty_or_too_large() {
        let groups = |wanted| Grid::up_to(wanted, 256).groups[0];
        assert_eq!([0, 7, 1 << 30, 1 << 40].map(groups), [1, 7, (1 << 23) - 1, (1 << 23) - 1]);
    }

    #[test]
    fn an_elf_file_must_reach_the_end_of_its_section_headers() {
        let mut code = vec![0; 0x100 + 3 * 64];
        code[..4].copy_from_slice(b"\x7fELF");
        (code[41], code[58], code[60]) = (1, 64, 3);
        assert!(!is_truncated(&code));
        assert!(is_truncated(&code[..code.len() - 1]) && is_truncated(&code[..10]));
    }

    #[test]
    fn a_bundle_must_reach_the_end_of_every_entry() {
        let numbers = |all: &[u64]| all.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>();
        let (host, device) = (numbers(&[2, 96, 0, 4]), numbers(&[96, 20, 5]));
        let mut code = [BUNDLE_MAGIC, &host, b"host", &device, b"spirv"].concat();
        code.resize(116, 0);
        assert!(!is_truncated(&code));
        assert!((BUNDLE_MAGIC.len()..code.len()).all(|length| is_truncated(&code[..length])));
    }
}
