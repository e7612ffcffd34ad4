//! How one kernel divides a product among its threads, and whether that fits a GPU.

use std::fmt;
use std::str::FromStr;

use rocsmith_diagnostic::{Error, Result};
use serde::Deserialize;

// Limits that hold on every AMD GPU, so that a description is valid for any GPU list.
const MOST_THREADS: u32 = 1024;
const LDS_BYTES: u32 = 64 * 1024;
/// A compute unit has this many registers for each of 256 lanes; more threads share them.
const REGISTERS: u32 = 256;
/// An allowance for addresses and counters.
const BOOKKEEPING_REGISTERS: u32 = 40;
/// Far above anything that fits, and low enough to keep the arithmetic here from overflowing.
const LARGEST_SIZE: u32 = 4096;

/// A work-group computes `tile_m` × `tile_n` elements of C, in steps of `depth` along K.
/// Each of its threads computes `thread_m` × `thread_n` of them.
///
/// Its text form is the five numbers in that order: `64,64,16,4,4`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Tiling {
    tile_m: u32,
    tile_n: u32,
    depth: u32,
    thread_m: u32,
    thread_n: u32,
}

impl Tiling {
    /// The tilings of the built-in description, smallest tile first.
    pub const BUILT_IN: &[Tiling] = &[
        Tiling { tile_m: 16, tile_n: 16, depth: 16, thread_m: 2, thread_n: 2 },
        Tiling { tile_m: 32, tile_n: 32, depth: 16, thread_m: 2, thread_n: 2 },
        Tiling { tile_m: 64, tile_n: 64, depth: 16, thread_m: 4, thread_n: 4 },
        Tiling { tile_m: 128, tile_n: 64, depth: 8, thread_m: 8, thread_n: 4 },
    ];

    /// Rows and columns.
    pub fn tile(self) -> [u32; 2] {
        [self.tile_m, self.tile_n]
    }

    /// The size of the work-group that the kernel must be launched with.
    pub fn threads(self) -> u32 {
        (self.tile_m / self.thread_m) * (self.tile_n / self.thread_n)
    }

    /// The tiles that cover one `m` × `n` result.
    pub fn tile_count(self, m: u64, n: u64) -> u64 {
        m.div_ceil(self.tile_m.into()).saturating_mul(n.div_ceil(self.tile_n.into()))
    }

    /// Each size with its key in a description, in the order of the text form.
    pub(crate) fn sizes(self) -> [(&'static str, u32); 5] {
        [
            ("tile-m", self.tile_m),
            ("tile-n", self.tile_n),
            ("depth", self.depth),
            ("thread-m", self.thread_m),
            ("thread-n", self.thread_n),
        ]
    }

    pub(crate) fn check(self) -> Result<()> {
        self.check_shape()?;
        self.check_resources()
    }

    fn check_shape(self) -> Result<()> {
        for (key, size) in self.sizes() {
            if !(1..=LARGEST_SIZE).contains(&size) {
                let message = format!("`{key}` must be from 1 to {LARGEST_SIZE}, not {size}");
                return Err(Error::bad_input(message));
            }
        }
        for (axis, tile, share) in
            [("m", self.tile_m, self.thread_m), ("n", self.tile_n, self.thread_n)]
        {
            if !tile.is_multiple_of(share) {
                return Err(Error::bad_input(format!(
                    "`thread-{axis}` ({share}) does not divide `tile-{axis}` ({tile})"
                )));
            }
        }
        Ok(())
    }

    fn check_resources(self) -> Result<()> {
        let within = |needed: u32, limit: u32, resource: &str, remedy: &str| {
            if needed <= limit {
                return Ok(());
            }
            let message = format!("this kernel needs {needed} {resource}; the limit is {limit}");
            Err(Error::bad_input(message).help(remedy))
        };
        let threads = self.threads();
        within(threads, MOST_THREADS, "threads", "raise `thread-m` or `thread-n`")?;

        // The tile of A has one column of padding.
        let lds = 4 * self.depth * (self.tile_m + 1 + self.tile_n);
        within(lds, LDS_BYTES, "bytes of LDS", "lower `depth`, or use a smaller tile")?;

        let values = self.thread_m * self.thread_n + self.thread_m + self.thread_n;
        within(
            values + BOOKKEEPING_REGISTERS,
            REGISTERS / threads.div_ceil(256),
            "registers per thread",
            "use a smaller tile, and lower `thread-m` or `thread-n`",
        )
    }
}

impl fmt::Display for Tiling {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sizes().map(|(_, size)| size.to_string()).join(","))
    }
}

impl FromStr for Tiling {
    type Err = Error;

    fn from_str(text: &str) -> Result<Tiling> {
        let sizes: Result<Vec<u32>, _> = text.split(',').map(str::parse).collect();
        let Ok(&[tile_m, tile_n, depth, thread_m, thread_n]) = sizes.as_deref() else {
            return Err(Error::bad_input(format!("`{text}` is not five numbers with commas")));
        };
        let tiling = Tiling { tile_m, tile_n, depth, thread_m, thread_n };
        tiling.check().map(|()| tiling)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn built_in_tilings_fit_and_survive_their_text_form() {
        for tiling in Tiling::BUILT_IN {
            assert_eq!(tiling.to_string().parse::<Tiling>().unwrap(), *tiling);
        }
    }

    #[test]
    fn what_does_not_fit_is_refused_with_the_reason() {
        for (text, reason) in [
            ("64,64,16,0,4", "`thread-m` must be from 1 to 4096, not 0"),
            ("64,4294967295,16,4,1", "`tile-n` must be from 1 to 4096"),
            ("64,64,16,4,5", "`thread-n` (5) does not divide `tile-n` (64)"),
            ("64,64,16,1,2", "needs 2048 threads"),
            ("64,64,128,4,4", "needs 66048 bytes of LDS"),
            ("128,128,8,16,16", "needs 328 registers per thread; the limit is 256"),
            ("256,256,8,8,8", "needs 120 registers per thread; the limit is 64"),
            ("64,64,16,4", "not five numbers"),
        ] {
            let error = text.parse::<Tiling>().unwrap_err();
            assert!(error.message().contains(reason), "{text}: {error}");
        }
    }
}
