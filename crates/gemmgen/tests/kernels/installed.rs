//! The test that the recipe runs for each GPU: the installed code objects on that GPU, or else the
//! installed command's source for it on the emulator.

use std::env;
use std::ffi::c_void;
use std::path::Path;
use std::process::Command;

use gemmgen::{Description, Index, Launch};
use hip::{Grid, Module, Runtime, Stream};
use rocsmith_target::Target;

use crate::emulator::Emulator;
use crate::reference::{self, Device, Memory, Outcome};

#[test]
#[ignore = "needs an installed gemmgen: rocsmith test gemmgen"]
fn every_kernel_is_correct() {
    let setting = |name: &str| env::var(name).unwrap_or_else(|_| panic!("{name} is not set"));
    let target: Target = setting("GEMMGEN_TEST_GPU").parse().unwrap();
    let folder = Path::new(&setting("GEMMGEN_TEST_LIBDIR")).join("gemmgen/kernels");
    let kernels = Description::built_in().kernels(target).unwrap();
    let index = Index::read(&folder, Description::DEFAULT_NAME, target).unwrap();
    assert_eq!(index, Index::new(Description::DEFAULT_NAME, target, &kernels));

    let device: Box<dyn Device> = if env::var_os("GEMMGEN_TEST_EMULATE").is_some() {
        let mut gemmgen = Command::new(Path::new(&setting("GEMMGEN_TEST_BINDIR")).join("gemmgen"));
        let output =
            gemmgen.args(["--emit-source", "--gpu", &target.to_string()]).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        Box::new(Emulator::of_gpu(target, str::from_utf8(&output.stdout).unwrap()))
    } else {
        // SAFETY: it finds the machine's HIP runtime.
        let runtime = unsafe { Runtime::load(None) }.unwrap();
        let module = runtime.load_module(fs_err::read(folder.join(index.code_object)).unwrap());
        Box::new(Gpu { runtime, module: module.unwrap() })
    };
    for kernel in kernels {
        reference::check(&*device, kernel);
    }
}

struct Gpu {
    runtime: Runtime,
    module: Module,
}

impl Device for Gpu {
    fn run(&self, memory: &mut Memory, plan: &dyn Fn([*mut c_void; 4]) -> Vec<Launch>) -> Outcome {
        let buffers = memory.each_ref().map(|bytes| self.runtime.allocate(bytes.len()).unwrap());
        let mut attempt = || -> hip::Result<()> {
            buffers.iter().zip(&*memory).try_for_each(|(buffer, bytes)| buffer.write(bytes))?;
            for launch in plan(buffers.each_ref().map(hip::Buffer::pointer)) {
                let grid = Grid { groups: launch.groups, threads: launch.threads };
                let (function, stream) =
                    (self.module.function(&launch.kernel)?, Stream(std::ptr::null_mut()));
                // SAFETY: that is its parameter, and the buffers outlive the copies back, which wait.
                unsafe { function.launch(grid, stream, &launch.arguments) }?;
            }
            for (buffer, bytes) in buffers.iter().zip(&mut *memory) {
                *bytes = buffer.read()?;
            }
            Ok(())
        };
        attempt().map_err(|error| error.to_string())
    }
}
