//! Finds the fastest f32 candidate for each pair of transposes, and times it beside cuBLAS.

use std::path::Path;
use std::ptr;

use gemmgen::{Config, DataType, Kernel, Machine, Operands, Operation, Shape};
use rocsmith_diagnostic::{Error, Result};

use crate::cuda::{Buffer, Cuda, Module};
use crate::reference::{self, noise};

const SIZE: usize = 4096;
/// The least speed, as a share of cuBLAS's, at which the benchmark passes.
const FLOOR: f64 = 0.7;
const ROUNDS: usize = 9;
const CALLS_PER_ROUND: usize = 10;
/// Results are about 20 in size. Sums in another order differ by 1e-4, and TF32 by 3e-2.
const TOLERANCE: f32 = 2e-3;

struct Bench<'gpu> {
    gpu: &'gpu Cuda,
    a: Buffer<'gpu>,
    b: Buffer<'gpu>,
}

pub fn tune(folder: &Path) -> Result<()> {
    let (gpu, versions) = Cuda::open(&folder.join(crate::LIBRARY));
    println!("{versions}; f32 at {SIZE} x {SIZE} x {SIZE}");
    let [a, b] = [0, 1].map(|which| {
        let values: Vec<_> = (0..SIZE * SIZE).map(|at| noise(2 * at + which)).collect();
        gpu.upload(&reference::encode(DataType::F32, &values))
    });
    let bench = Bench { gpu: &gpu, a, b };
    let mut worst = f64::INFINITY;
    for operation in Operation::all().filter(|operation| operation.data_type == DataType::F32) {
        let configs = Config::candidates(operation, Machine::PORTABLE).into_iter();
        let kernels: Vec<_> = configs.map(|config| Kernel { operation, config }).collect();
        let modules =
            crate::compile_many(folder, &kernels)?.into_iter().map(|file| gpu.load(&file));
        let mut ranking: Vec<_> =
            modules.zip(kernels).map(|it| (bench.estimate(&it), it)).collect();
        ranking.sort_by(|one, other| one.0.total_cmp(&other.0));

        println!("{operation}, the best of {} candidates and of the shipped ones:", ranking.len());
        let mut fastest_first = ranking.iter().map(|(_, contender)| contender);
        let shipped =
            fastest_first.clone().find(|(_, kernel)| kernel.is_shipped(Machine::PORTABLE));
        for contender in fastest_first.next().into_iter().chain(shipped) {
            worst = worst.min(bench.race(contender)?);
        }
    }
    if worst < FLOOR {
        return Err(Error::failed(format!("{worst:.2} of cuBLAS's speed is below {FLOOR}")));
    }
    Ok(())
}

impl Bench<'_> {
    /// Full of NaN.
    fn result(&self) -> Buffer<'_> {
        self.gpu.upload(&vec![0xff; 4 * SIZE * SIZE])
    }

    fn multiply(&self, (module, kernel): &(Module, Kernel), c: &Buffer) {
        let (size, [a, b, c]) = (SIZE as u64, [&self.a, &self.b, c].map(|buffer| buffer.address));
        let operands = Operands { a, b, c, workspace: ptr::null_mut(), alpha: 1.0, beta: 0.0 };
        let shape = Shape::packed(kernel.operation, size, size, size, 1);
        module.launch(&kernel.launches(&shape, &operands).unwrap());
    }

    /// Queued behind a first call, so that the GPU is busy when the clock starts.
    fn time(&self, calls: usize, call: &dyn Fn()) -> f64 {
        call();
        self.gpu.milliseconds(|| (0..calls).for_each(|_| call())) / calls as f64
    }

    fn estimate(&self, contender: &(Module, Kernel)) -> f64 {
        let c = self.result();
        self.time(3, &|| self.multiply(contender, &c))
    }

    /// Measures anew, since the winner of a search was also lucky. The two take turns, so that
    /// they meet the same clocks. Returns the kernel's speed as a share of cuBLAS's.
    fn race(&self, contender: &(Module, Kernel)) -> Result<f64> {
        let (kernel, ours, theirs) = (contender.1, self.result(), self.result());
        let calls: [&dyn Fn(); 2] = [&|| self.multiply(contender, &ours), &|| {
            self.gpu.blas_product(kernel.operation, SIZE, [&self.a, &self.b, &theirs]);
        }];
        let rounds = [(); ROUNDS].map(|()| calls.map(|call| self.time(CALLS_PER_ROUND, call)));
        let [our_speed, their_speed] = [0, 1].map(|which| {
            let mut times = rounds.map(|round| round[which]);
            times.sort_by(f64::total_cmp);
            2.0 * (SIZE as f64).powi(3) / times[ROUNDS / 2] / 1e9
        });

        let [ours, theirs] =
            [ours, theirs].map(|c| reference::decode(DataType::F32, &c.download()));
        if !ours.iter().zip(theirs).all(|(ours, theirs)| (ours - theirs).abs() <= TOLERANCE) {
            return Err(Error::failed(format!("{} and cuBLAS disagree", kernel.name())));
        }
        let ratio = our_speed / their_speed;
        println!(
            "  {:26} {our_speed:.1} TFLOP/s, cuBLAS {their_speed:.1}: {ratio:.2}",
            kernel.config
        );
        Ok(ratio)
    }
}
