//! Decides when to stop asking a remote, and warns once.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::uploads::locked;
use crate::{Fault, FaultKind};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Down,
    Up,
}

#[derive(Default)]
pub(crate) struct Health {
    has_stopped_reading: bool,
    has_stopped_writing: bool,
    has_lost_an_entry: bool,
    pub(crate) warnings: Vec<String>,
}

impl Health {
    pub(crate) fn allows(&self, direction: Direction) -> bool {
        !self.has_stopped_reading && (direction == Direction::Down || !self.has_stopped_writing)
    }

    /// Returns the fault with its consequence, unless that was told of before.
    pub(crate) fn suffer(
        &mut self,
        direction: Direction,
        fault: Fault,
        url: &str,
    ) -> Option<Fault> {
        let has_stopped = self.has_stopped_reading || self.has_stopped_writing;
        let (state, consequence) = match (fault.kind, direction) {
            (FaultKind::Damaged | FaultKind::Local, Direction::Down) => {
                (&mut self.has_lost_an_entry, "building it here")
            }
            (FaultKind::Damaged | FaultKind::Local, Direction::Up) => {
                (&mut self.has_lost_an_entry, "it is not uploaded")
            }
            (_, Direction::Down) => (&mut self.has_stopped_reading, "going on without it"),
            (_, Direction::Up) => (&mut self.has_stopped_writing, "uploading nothing more"),
        };
        // A remote that dies fails in both directions, and that is one piece of news.
        if std::mem::replace(state, true) || (has_stopped && fault.kind == FaultKind::Unavailable) {
            return None;
        }
        let cause = format!("the remote cache {url}: {}; {consequence}", fault.cause);
        self.warnings.push(cause.clone());
        Some(Fault { cause, ..fault })
    }
}

/// How long slow answers have taken since the last quick one, and when the latest ended.
#[derive(Default)]
pub(crate) struct Pace(Mutex<Option<(Duration, Instant)>>);

impl Pace {
    /// Counts a request that has just ended. Requests that wait side by side count once.
    pub(crate) fn add(&self, start: Instant, expected: Duration) {
        self.add_between(start, Instant::now(), expected);
    }

    fn add_between(&self, start: Instant, end: Instant, expected: Duration) {
        let mut slow = locked(&self.0);
        let (waited, until) = slow.unwrap_or((Duration::ZERO, start));
        *slow = (end - start > expected).then(|| (waited + (end - start.max(until)), end));
    }

    pub(crate) fn is_too_slow(&self, timeout: Duration) -> bool {
        locked(&self.0).is_some_and(|(waited, _)| waited > 2 * timeout)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_slow_answers_in_a_row_are_too_slow() {
        let zero = Instant::now();
        let is_too_slow = |requests: &[(u64, u64)]| {
            let (pace, seconds) = (Pace::default(), Duration::from_secs);
            for (start, end) in requests {
                pace.add_between(zero + seconds(*start), zero + seconds(*end), seconds(2));
            }
            pace.is_too_slow(seconds(10))
        };
        assert!(is_too_slow(&[(0, 8), (10, 18), (20, 28)]));
        assert!(!is_too_slow(&[(0, 8), (10, 18), (18, 19), (20, 28)]));
        assert!(!is_too_slow(&[(0, 8); 64]));
    }
}
