//! `alloc_buf` and `fill_buf`: the job's tensors, on the GPU that it names.

use rocsmith_diagnostic::{Error, Result};
use serde_json::Value;
use solver::private::{Bench, Context, DataType};

use crate::config;
use crate::job::Job;

pub(super) fn allocate(job: &mut Job<'_>) -> Result<Vec<Value>> {
    let problem = config::convolution(&job.input)?;
    job.bench = None;
    // Planning as the compile step did is what makes its kernels the ones that are needed.
    let context = job.context()?.running_on(device(job)?);
    job.bench = Some(Bench::allocate(context, problem)?);
    Ok(Vec::new())
}

/// Zeros would draw less power than real data, and let the GPU run faster.
pub(super) fn fill(job: &mut Job<'_>) -> Result<Vec<Value>> {
    let bench = allocated(&job.bench)?;
    let mut random = fastrand::Rng::with_seed(0);
    bench.fill(|bytes| randomize(bytes, bench.problem().convolution().data_type, &mut random))?;
    Ok(Vec::new())
}

pub(super) fn allocated(bench: &Option<Bench>) -> Result<&Bench> {
    let missing =
        || Error::bad_input("there are no tensors").help("`alloc_buf` must succeed first");
    bench.as_ref().ok_or_else(missing)
}

/// Tuna files a time under the job's GPU, so it must come from no other.
fn device(job: &Job<'_>) -> Result<Context> {
    let (wanted, wanted_units) = (job.target()?, job.compute_units()?);
    let device = Context::for_current_device()?;
    let (processor, units) = (device.target().processor(), device.compute_units());
    // On RDNA, HIP counts pairs of compute units.
    let is_size = |wanted| wanted == units || (processor.wave_size == 32 && wanted == 2 * units);
    if processor != wanted.processor() || !wanted_units.is_none_or(is_size) {
        let size = wanted_units.map(|count| format!(" with {count} CUs")).unwrap_or_default();
        let found = format!("{} with {units} CUs", processor.name);
        return Err(Error::failed(format!(
            "the job is for {wanted}{size}, but the GPU is {found}"
        ))
        .help("choose the GPU with HIP_VISIBLE_DEVICES"));
    }
    Ok(device)
}

/// Floats get either sign and a magnitude from 1/2 to 1, so none is a NaN or subnormal.
fn randomize(bytes: &mut [u8], data_type: DataType, random: &mut fastrand::Rng) {
    let (size, exponent_bits, half): (_, u32, u32) = match data_type {
        DataType::F32 => (4, 0x7F80_0000, 0x3F00_0000),
        DataType::F16 => (2, 0x7C00, 0x3800),
        DataType::Bf16 => (2, 0x7F80, 0x3F00),
        DataType::Int8 => (1, 0, 0),
    };
    for element in bytes.chunks_exact_mut(size) {
        let bits = random.u32(..) & !exponent_bits | half;
        element.copy_from_slice(&bits.to_le_bytes()[..size]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_floats_are_ordinary_numbers_of_both_signs() {
        // The top 16 bits of 0.5 and of 1.0.
        for (data_type, size, magnitudes) in [
            (DataType::F32, 4, 0x3F00..0x3F80),
            (DataType::F16, 2, 0x3800..0x3C00),
            (DataType::Bf16, 2, 0x3F00..0x3F80),
        ] {
            let mut bytes = [0; 400];
            randomize(&mut bytes, data_type, &mut fastrand::Rng::with_seed(1));
            let top = |element: &[u8]| u16::from_le_bytes([element[size - 2], element[size - 1]]);
            let tops: Vec<_> = bytes.chunks(size).map(top).collect();
            assert!(tops.iter().all(|top| magnitudes.contains(&(top & 0x7FFF))), "{tops:x?}");
            assert!(tops.iter().any(|&top| top < 0x8000) && tops.iter().any(|&top| top >= 0x8000));
        }
    }
}
