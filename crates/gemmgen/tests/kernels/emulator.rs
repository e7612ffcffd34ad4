//! Compiles HIP source against the emulator in `stand_in/`, and launches its kernels.

use std::ffi::{CStr, c_char, c_void};
use std::path::Path;
use std::process::Command;
use std::{fs, ptr, slice};

use gemmgen::Launch;
use libloading::Library;
use rocsmith_target::Target;

use crate::reference::{Device, Memory, Outcome};

/// A test program may run where its source is not.
const FILES: [(&str, &str); 7] = [
    ("compile-for-cpu", include_str!("../stand_in/compile-for-cpu")),
    ("fiber.h", include_str!("../stand_in/fiber.h")),
    ("guarded_memory.h", include_str!("../stand_in/guarded_memory.h")),
    ("hip/hip_runtime.h", include_str!("../stand_in/hip/hip_runtime.h")),
    ("kernel_on_cpu.h", include_str!("../stand_in/kernel_on_cpu.h")),
    ("matrix_instructions.h", include_str!("../stand_in/matrix_instructions.h")),
    ("work_group.h", include_str!("../stand_in/work_group.h")),
];

/// `kernel_on_cpu` in the header of that name.
#[repr(C)]
struct KernelOnCpu {
    argument_bytes: usize,
    launch: unsafe extern "C" fn(&[u32; 3], &[u32; 3], *const c_void) -> *const c_char,
}

pub struct Emulator(Library);

impl Emulator {
    /// With what is peculiar to that GPU.
    pub fn of_gpu(gpu: Target, source: &str) -> Emulator {
        Emulator::of(&format!("#define __{}__ 1\n{source}", gpu.processor().name.replace('-', "_")))
    }

    pub fn of(source: &str) -> Emulator {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().join(name);
        fs::create_dir(at("hip")).unwrap();
        for (name, text) in FILES.into_iter().chain([("source.hip", source)]) {
            fs::write(at(name), text).unwrap();
        }
        compile(folder.path());
        // SAFETY: it has no initializers but the emulator's own.
        Emulator(unsafe { Library::new(at("source.so")) }.unwrap())
    }

    /// The function of `guarded_memory.h` with this name.
    ///
    /// # Safety
    /// `F` must be its type, and it must not outlive the emulator.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> F {
        // SAFETY: left to the caller.
        *unsafe { self.0.get::<F>(name) }.unwrap()
    }

    /// # Safety
    /// `A` must be laid out like the kernel's parameters, and its pointers be valid for it.
    pub unsafe fn launch<A>(
        &self,
        name: &str,
        groups: [u32; 3],
        threads: [u32; 3],
        arguments: &A,
    ) -> Outcome {
        // SAFETY: the symbol has that type, and the error is a static string.
        unsafe {
            let kernel = &**self.0.get::<*const KernelOnCpu>(format!("{name}_on_cpu")).unwrap();
            assert_eq!(kernel.argument_bytes, size_of::<A>());
            let error = (kernel.launch)(&groups, &threads, ptr::from_ref(arguments).cast());
            if error.is_null() {
                Ok(())
            } else {
                Err(CStr::from_ptr(error).to_str().unwrap().into())
            }
        }
    }
}

fn compile(folder: &Path) {
    let arguments =
        ["./compile-for-cpu", "source.hip", "source.so", "-include", "guarded_memory.h"];
    let output = Command::new("sh").current_dir(folder).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

impl Device for Emulator {
    fn run(&self, memory: &mut Memory, plan: &dyn Fn([*mut c_void; 4]) -> Vec<Launch>) -> Outcome {
        // SAFETY: these are the signatures in `guarded_memory.h`, each copy is used within its
        // length and freed once, and a kernel that leaves its operands is what the guard is for.
        unsafe {
            let allocate =
                self.0.get::<extern "C" fn(usize) -> *mut u8>("guarded_allocate").unwrap();
            let free = self.0.get::<extern "C" fn(*mut u8, usize)>("guarded_free").unwrap();
            let copies = memory.each_ref().map(|bytes| {
                let copy = allocate(bytes.len());
                assert!(!copy.is_null());
                copy.copy_from(bytes.as_ptr(), bytes.len());
                copy
            });
            let outcome = plan(copies.map(<*mut u8>::cast)).iter().try_for_each(|launch| {
                self.launch(&launch.kernel, launch.groups, launch.threads, &launch.arguments)
            });
            for (bytes, copy) in memory.iter_mut().zip(copies) {
                *bytes = slice::from_raw_parts(copy, bytes.len()).to_vec();
                free(copy, bytes.len());
            }
            outcome
        }
    }
}
