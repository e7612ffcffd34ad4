//! How long something took, and whether a GPU said so.
//!
//! Whatever writes a database takes a [`Measured`]. Only [`Time::of`] makes one, and not on a
//! runtime that emulates its GPU.

use hip::{Runtime, Stream};

use crate::error::{Error, Result, Status};

/// Milliseconds by a GPU's clock: finite, and above zero.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Measured(f32);

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Time {
    Measured(Measured),
    Emulated(f32),
}

impl Measured {
    pub fn milliseconds(self) -> f32 {
        self.0
    }
}

impl Time {
    /// The mean time of what `queue` puts on the stream, over `runs` calls.
    ///
    /// # Safety
    /// `stream` must be live.
    pub(crate) unsafe fn of(
        runtime: &Runtime,
        stream: Stream,
        runs: u16,
        queue: impl Fn() -> Result<()>,
    ) -> Result<Time> {
        // SAFETY: left to the caller.
        let stopwatch = unsafe { runtime.start_stopwatch(stream) }?;
        let queued = (0..runs).try_for_each(|_| queue());
        // Even after a failure: the caller may free what the earlier kernels still use.
        let total = stopwatch.stop();
        let milliseconds = queued.and(total.map_err(Error::from))? / f32::from(runs);
        if !(milliseconds.is_finite() && milliseconds > 0.0) {
            let message = format!("the GPU's clock gave the time {milliseconds} ms");
            return Err(Error::new(Status::RuntimeError, message));
        }
        Ok(match runtime.is_emulated() {
            true => Time::Emulated(milliseconds),
            false => Time::Measured(Measured(milliseconds)),
        })
    }

    pub fn milliseconds(self) -> f32 {
        match self {
            Time::Measured(measured) => measured.milliseconds(),
            Time::Emulated(milliseconds) => milliseconds,
        }
    }

    pub fn measured(self) -> Option<Measured> {
        match self {
            Time::Measured(measured) => Some(measured),
            Time::Emulated(_) => None,
        }
    }
}
