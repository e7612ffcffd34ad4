//! The tunable parameters of a kernel, their text form, and the sets worth trying.
//! Whether one fits a GPU is the job of `layout`.

use std::fmt;
use std::str::FromStr;

use rocsmith_diagnostic::{Error, Result};

use crate::{Kernel, Machine, Operation};

/// Its text form is like `128x64x16_t256_v4_b2_s1`: the tile and depth, threads, vector width,
/// buffers and splits. `_fma` follows if the matrix unit is turned down.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Config {
    /// The rows of C that a work-group computes.
    pub tile_m: u32,
    /// Its columns.
    pub tile_n: u32,
    /// How much of K passes through LDS at a time.
    pub depth: u32,
    /// The size of a work-group.
    pub threads: u32,
    /// The elements in one load from memory, where their alignment allows it.
    pub vector: u32,
    /// Twice the LDS for half the barriers.
    pub double_buffer: bool,
    /// The most work-groups that share one tile's K. It changes the launch, and not the code.
    pub split_k: u32,
    /// Whether to use MFMA or WMMA where the GPU has them for the type.
    pub matrix_unit: bool,
}

impl Config {
    pub const MOST_SPLITS: u32 = 64;

    /// Double-buffered, unsplit, and on the matrix unit if there is one.
    pub const fn new([tile_m, tile_n, depth]: [u32; 3], threads: u32, vector: u32) -> Config {
        let (double_buffer, split_k, matrix_unit) = (true, 1, true);
        Config { tile_m, tile_n, depth, threads, vector, double_buffer, split_k, matrix_unit }
    }

    /// Those of the built-in library, smallest tile first.
    pub fn shipped(operation: Operation, machine: impl Into<Machine>) -> Vec<Config> {
        let data_type = operation.data_type;
        // A matrix unit takes 16-bit elements so fast that it needs twice as many for each barrier.
        let is_fast = data_type.bytes() == 2 && machine.into().unit_for(data_type).is_some();
        let (depth, vector) = if is_fast { (32, 8) } else { (16, 4) };
        [(32, 64), (64, 256), (128, 256)]
            .map(|(tile, threads)| Config::new([tile, tile, depth], threads, vector))
            .into()
    }

    /// The shipped ones, and then the others that a tuner should try. All fit, and none is split.
    pub fn candidates(operation: Operation, machine: impl Into<Machine>) -> Vec<Config> {
        /// Rows, columns and threads.
        const TILES: [[u32; 3]; 12] = [
            [16, 64, 64],
            [64, 16, 64],
            [32, 32, 64],
            [32, 128, 128],
            [128, 32, 128],
            [64, 64, 256],
            [64, 128, 256],
            [128, 64, 256],
            [128, 128, 128],
            [128, 128, 256],
            [128, 256, 256],
            [256, 128, 256],
        ];
        let machine = machine.into();
        let mut configs = Config::shipped(operation, machine);
        let usual = configs[0];
        for [tile_m, tile_n, threads] in TILES {
            for depth in [usual.depth / 2, usual.depth, usual.depth * 2] {
                let vector = usual.vector.min(tile_m.min(tile_n) * depth / threads);
                let double = Config::new([tile_m, tile_n, depth], threads, vector);
                let fitting = [double, Config { double_buffer: false, ..double }]
                    .into_iter()
                    .find(|&config| Kernel { operation, config }.check(machine).is_ok());
                configs.extend(fitting.filter(|config| !configs.contains(config)));
            }
        }
        configs
    }

    pub fn with_split_k(self, split_k: u32) -> Config {
        Config { split_k, ..self }
    }

    /// The tiles that cover one `m` × `n` result.
    pub fn tile_count(self, m: u64, n: u64) -> u64 {
        let along = |size: u64, tile: u32| size.div_ceil(tile.max(1).into());
        along(m, self.tile_m).saturating_mul(along(n, self.tile_n))
    }

    pub(crate) fn buffers(self) -> u32 {
        1 + u32::from(self.double_buffer)
    }

    /// The text form, with `splits` in the place of that part.
    pub(crate) fn spell(self, splits: &str) -> String {
        let Config { tile_m, tile_n, depth, threads, vector, .. } = self;
        let (buffers, unit) = (self.buffers(), if self.matrix_unit { "" } else { "_fma" });
        format!("{tile_m}x{tile_n}x{depth}_t{threads}_v{vector}_b{buffers}{splits}{unit}")
    }

    /// Each number by itself. The bounds also keep all arithmetic on them from overflowing.
    pub(crate) fn check_ranges(self) -> Result<()> {
        for (key, value, least, most) in [
            ("tile-m", self.tile_m, 16, 1024),
            ("tile-n", self.tile_n, 16, 1024),
            ("depth", self.depth, 4, 256),
            ("threads", self.threads, 64, 1024),
            ("vector", self.vector, 1, 8),
        ] {
            if !value.is_power_of_two() || !(least..=most).contains(&value) {
                return Err(Error::bad_input(format!(
                    "`{key}` must be a power of two from {least} to {most}, not {value}"
                )));
            }
        }
        if !(1..=Self::MOST_SPLITS).contains(&self.split_k) {
            let (most, value) = (Self::MOST_SPLITS, self.split_k);
            return Err(Error::bad_input(format!(
                "`split-k` must be from 1 to {most}, not {value}"
            )));
        }
        Ok(())
    }
}

impl fmt::Display for Config {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.spell(&format!("_s{}", self.split_k)))
    }
}

impl FromStr for Config {
    type Err = Error;

    fn from_str(text: &str) -> Result<Config> {
        let numbers = text.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse().ok());
        let read = <[u32; 7]>::try_from(numbers.collect::<Vec<_>>()).ok().map(
            |[tile_m, tile_n, depth, threads, vector, buffers, split_k]| Config {
                double_buffer: buffers == 2,
                split_k,
                matrix_unit: !text.ends_with("_fma"),
                ..Config::new([tile_m, tile_n, depth], threads, vector)
            },
        );
        // A config has one spelling, so comparing with it checks everything between the numbers.
        let config = read.filter(|config| config.to_string() == text).ok_or_else(|| {
            Error::bad_input(format!("`{text}` is not a GEMM config"))
                .help("write one like 128x64x16_t256_v4_b2_s1")
        })?;
        config.check_ranges()?;
        Ok(config)
    }
}

#[cfg(test)]
mod tests {
    use rocsmith_target::{PROCESSORS, Target};

    use super::*;

    #[test]
    fn the_text_form_holds_every_parameter() {
        let plain = Config::new([128, 64, 16], 256, 4);
        let other = Config { double_buffer: false, matrix_unit: false, split_k: 3, ..plain };
        for (config, text) in
            [(plain, "128x64x16_t256_v4_b2_s1"), (other, "128x64x16_t256_v4_b1_s3_fma")]
        {
            assert_eq!((config.to_string().as_str(), text.parse().unwrap()), (text, config));
        }
    }

    #[test]
    fn other_texts_are_refused() {
        for (text, message) in [
            ("", "not a GEMM config"),
            ("128,64,16,256,4,2,1", "not a GEMM config"),
            ("128x64x16_t256_v4_b3_s1", "not a GEMM config"),
            ("128x64x16_t256_v4_b2_s99999999999", "not a GEMM config"),
            ("96x64x16_t256_v4_b2_s1", "`tile-m` must be a power of two"),
            ("128x64x16_t256_v4_b2_s0", "`split-k` must be from 1"),
        ] {
            let error = text.parse::<Config>().unwrap_err();
            assert!(error.message().contains(message), "{text}: {error}");
        }
    }

    #[test]
    fn every_gpu_has_candidates_beyond_the_shipped_ones_and_all_fit() {
        for target in PROCESSORS.iter().map(|processor| Target::new(processor, None, None)) {
            for operation in Operation::all() {
                let candidates = Config::candidates(operation, target);
                assert!(candidates.starts_with(&Config::shipped(operation, target)));
                assert!(candidates.len() >= 15, "{operation} on {target}");
                for config in candidates {
                    Kernel { operation, config }.check(target).unwrap();
                }
            }
        }
    }
}
