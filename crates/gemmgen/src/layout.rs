//! How a kernel divides its tile on one GPU, and whether that fits.
//! The sizes mirror the sources in `hip/`, which assert the one of the LDS.

use rocsmith_diagnostic::{Error, Result};

use crate::machine::Unit;
use crate::{Config, Kernel, Machine};

/// The side of a matrix instruction's block.
const BLOCK: u32 = 16;
/// The most that one instruction loads, and the padding of a row in LDS.
const BURST_BYTES: u32 = 16;
/// An allowance for addresses and counters.
const BOOKKEEPING_REGISTERS: u32 = 32;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Layout {
    config: Config,
    element_bytes: u32,
    /// FMA without one.
    pub unit: Option<Unit>,
    /// The rows and columns of the grid of workers: waves on a matrix unit, and else threads.
    pub workers: [u32; 2],
}

impl Layout {
    pub fn new(kernel: Kernel, machine: Machine) -> Result<Layout> {
        let (config, element_bytes) = (kernel.config, kernel.operation.data_type.bytes());
        config.check_ranges()?;
        check_loads(config, element_bytes)?;
        let unit = kernel.unit(machine);
        let layout =
            Layout { config, element_bytes, unit, workers: divide(config, unit, machine)? };

        let within = |needed: u32, limit: u32, resource: &str, remedy: &str| {
            let message = || format!("it needs {needed} {resource}, and {machine} has {limit}");
            if needed <= limit { Ok(()) } else { Err(Error::bad_input(message()).help(remedy)) }
        };
        let remedy = "lower `depth`, use a smaller tile, or turn `double-buffer` off";
        within(layout.lds_bytes(), machine.lds_bytes(), "bytes of LDS", remedy)?;
        let (registers, remedy) = (machine.registers(config.threads, unit), "use a smaller tile");
        within(layout.registers(), registers, "registers for each thread", remedy)?;
        Ok(layout)
    }

    pub fn lds_bytes(self) -> u32 {
        let Config { tile_m, tile_n, depth, .. } = self.config;
        let panel = |extent: u32| match self.unit {
            Some(_) => extent * depth * self.element_bytes + (extent + extent / 8) * BURST_BYTES,
            None => depth * (4 * extent + BURST_BYTES),
        };
        let slab_rows = self.workers[0] * if self.unit.is_some() { BLOCK } else { 1 };
        let slab = slab_rows * (4 * tile_n + BURST_BYTES);
        slab.max(self.config.buffers() * (panel(tile_m) + panel(tile_n)))
    }

    /// An estimate. The compiler's own count is checked after each compile.
    fn registers(self) -> u32 {
        let Config { tile_m, tile_n, depth, threads, .. } = self.config;
        let sums = tile_m * tile_n / threads;
        let staged = ((tile_m + tile_n) * depth / threads * self.element_bytes).div_ceil(4);
        let sides = tile_m / self.workers[0] + tile_n / self.workers[1];
        let per_block = |unit: Unit| unit.inputs() * self.element_bytes / 4;
        let inputs = self.unit.map_or(sides, |unit| sides / BLOCK * per_block(unit));
        sums + staged + inputs + BOOKKEEPING_REGISTERS
    }
}

/// Every thread must load the same number of vectors, and no more than one from a line.
fn check_loads(config: Config, element_bytes: u32) -> Result<()> {
    let Config { tile_m, tile_n, depth, threads, vector, .. } = config;
    let refuse = |message: String, remedy| Err(Error::bad_input(message).help(remedy));
    let (narrow, longest) = (tile_m.min(tile_n), tile_m.max(tile_n).max(depth));
    if vector * element_bytes > BURST_BYTES {
        let message = format!("a vector of {vector} elements is wider than {BURST_BYTES} bytes");
        refuse(message, "lower `vector`")
    } else if vector > depth {
        refuse(format!("a vector of {vector} elements is longer than `depth`"), "lower `vector`")
    } else if narrow * depth < threads * vector {
        let message =
            format!("{narrow} x {depth} elements are too few for {threads} vectors of {vector}");
        refuse(message, "lower `vector` or `threads`, or raise `depth`")
    } else if longest > threads * vector {
        let message = format!("{threads} vectors of {vector} do not span {longest} elements");
        refuse(message, "raise `vector` or `threads`")
    } else {
        Ok(())
    }
}

/// The grid of workers whose shares are closest to square, since those read the least from LDS.
fn divide(config: Config, unit: Option<Unit>, machine: Machine) -> Result<[u32; 2]> {
    let Config { tile_m, tile_n, depth, threads, .. } = config;
    let (workers, grain) = unit.map_or((threads, 1), |unit| (threads / unit.lanes(), BLOCK));
    if depth < grain {
        let message = format!("the matrix unit of {machine} needs a `depth` of {BLOCK} or more");
        return Err(Error::bad_input(message).help("raise it, or turn `matrix-unit` off"));
    }
    let grids = (0..=workers.ilog2()).map(|power| [1 << power, workers >> power]);
    grids
        .rev()
        .filter(|[rows, columns]| rows * grain <= tile_m && columns * grain <= tile_n)
        .min_by_key(|[rows, columns]| tile_m / rows + tile_n / columns)
        .ok_or_else(|| {
            Error::bad_input(format!("its tile is too small for {threads} threads of {machine}"))
                .help("lower `threads`, or use a larger tile")
        })
}

#[cfg(test)]
mod tests {
    use rocsmith_target::Target;

    use crate::{DataType, Kernel, Operation};

    #[test]
    fn what_does_not_fit_one_gpu_may_fit_another() {
        use DataType::{F16, F32};
        for (data_type, config, refused_by, reason, accepted_by) in [
            (F32, "128x128x64_t256_v4_b1_s1", "gfx942", "70144 bytes of LDS", Some("gfx950")),
            (F16, "256x128x16_t128_v8_b1_s1", "gfx1100", "registers", Some("gfx90a")),
            (F32, "256x256x8_t1024_v2_b1_s1", "gfx906", "gfx906 has 64", Some("gfx1030")),
            (F32, "64x64x8_t64_v4_b1_s1", "gfx908", "`depth` of 16", Some("gfx1100")),
            (F16, "32x32x32_t256_v4_b1_s1", "gfx1201", "too small for 256", Some("gfx90a")),
            (F32, "64x64x16_t64_v8_b1_s1", "gfx906", "wider than 16 bytes", None),
            (F16, "128x128x4_t64_v8_b1_s1", "gfx906", "longer than `depth`", None),
            (F32, "32x64x8_t256_v4_b1_s1", "gfx906", "too few", None),
            (F32, "16x128x8_t64_v1_b1_s1", "gfx906", "do not span 128", None),
        ] {
            let operation = Operation { data_type, trans_a: false, trans_b: false };
            let kernel = Kernel { operation, config: config.parse().unwrap() };
            let check = |gpu: &str| kernel.check(gpu.parse::<Target>().unwrap());
            let error = check(refused_by).unwrap_err();
            assert!(error.message().contains(reason), "{error}");
            assert!(error.next_step().is_some(), "{error}");
            accepted_by.map(check).transpose().unwrap();
        }
    }
}
