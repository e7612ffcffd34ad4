//! Timing work on a stream, by the GPU's own clock.

use std::ptr;

use hip_runtime_sys::hipEvent_t;

use crate::{Result, Runtime, Stream};

/// Runs from the point in a stream at which it was started.
#[derive(Debug)]
pub struct Stopwatch {
    start: Event,
    end: Event,
    stream: Stream,
}

impl Runtime {
    /// # Safety
    /// `stream` must live as long as the stopwatch.
    pub unsafe fn start_stopwatch(&self, stream: Stream) -> Result<Stopwatch> {
        let stopwatch = Stopwatch { start: Event::new(self)?, end: Event::new(self)?, stream };
        stopwatch.mark(&stopwatch.start)?;
        Ok(stopwatch)
    }
}

impl Stopwatch {
    /// Waits for all that was queued since the start, and gives the milliseconds that it took.
    pub fn stop(self) -> Result<f32> {
        self.mark(&self.end)?;
        let (runtime, start, end) = (&self.end.runtime, self.start.handle, self.end.handle);
        let mut milliseconds = 0.0;
        // SAFETY: both events are live and recorded, and the pointer is to a live number.
        unsafe {
            runtime.check("hipEventSynchronize", (runtime.event_synchronize)(end))?;
            let code = (runtime.event_elapsed_time)(&mut milliseconds, start, end);
            runtime.check("hipEventElapsedTime", code)?;
        }
        Ok(milliseconds)
    }

    fn mark(&self, event: &Event) -> Result<()> {
        // SAFETY: the event is live, and whoever started the stopwatch vouched for the stream.
        let code = unsafe { (event.runtime.event_record)(event.handle, self.stream.0.cast()) };
        event.runtime.check("hipEventRecord", code)
    }
}

#[derive(Debug)]
struct Event {
    runtime: Runtime,
    handle: hipEvent_t,
}

impl Event {
    fn new(runtime: &Runtime) -> Result<Event> {
        let mut handle = ptr::null_mut();
        // SAFETY: the pointer is to a live handle.
        runtime.check("hipEventCreate", unsafe { (runtime.event_create)(&mut handle) })?;
        Ok(Event { runtime: *runtime, handle })
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is live, and is destroyed once.
        unsafe { (self.runtime.event_destroy)(self.handle) };
    }
}
