//! Lets passes start only while there are jobs and memory for them.

use std::sync::{Condvar, Mutex, PoisonError};

use super::locked;

/// For a pass that has never been measured.
const USUAL_PEAK: u64 = 500_000_000;

pub struct Budget {
    jobs: usize,
    memory: u64,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    builds: usize,
    running: usize,
    reserved: u64,
    /// Passes start in the order in which they asked, so small ones cannot starve a large one.
    tickets_issued: u64,
    next_ticket: u64,
}

pub(super) struct Room<'a> {
    budget: &'a Budget,
    memory: u64,
}

impl Budget {
    /// Without `memory`, what the machine has free, or its cgroup's limit if that is less.
    pub fn new(jobs: usize, memory: Option<u64>) -> Budget {
        let memory = memory.or_else(rocsmith_os::machine::usable_memory).unwrap_or(u64::MAX).max(1);
        Budget { jobs, memory, state: Mutex::default(), changed: Condvar::new() }
    }

    /// Tells it how many components are being built.
    pub fn set_builds(&self, builds: usize) {
        locked(&self.state).builds = builds;
    }

    pub(super) fn jobs_if_alone(&self) -> Option<usize> {
        (locked(&self.state).builds == 1).then_some(self.jobs)
    }

    /// A pass that needs more than there is still runs, alone.
    pub(super) fn admit(&self, peak: Option<u64>, alone: bool) -> Room<'_> {
        let memory =
            if alone { self.memory } else { peak.unwrap_or(USUAL_PEAK).clamp(1, self.memory) };
        let mut state = locked(&self.state);
        let ticket = state.tickets_issued;
        state.tickets_issued += 1;
        let must_wait = |state: &mut State| {
            state.next_ticket != ticket
                || state.running >= self.jobs
                || memory > self.memory - state.reserved
        };
        let mut state =
            self.changed.wait_while(state, must_wait).unwrap_or_else(PoisonError::into_inner);
        state.next_ticket += 1;
        state.running += 1;
        state.reserved += memory;
        self.changed.notify_all();
        Room { budget: self, memory }
    }
}

impl Drop for Room<'_> {
    fn drop(&mut self) {
        let mut state = locked(&self.budget.state);
        state.running -= 1;
        state.reserved -= self.memory;
        self.budget.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether a second pass starts while a first, of 60 in a budget of 100, is running.
    fn starts_beside(jobs: usize, peak: u64, alone: bool) -> bool {
        let budget = Budget::new(jobs, Some(100));
        let first = budget.admit(Some(60), false);
        std::thread::scope(|scope| {
            scope.spawn(|| drop(budget.admit(Some(peak), alone)));
            // It takes its ticket and starts, if it may, without letting go of the lock.
            while locked(&budget.state).tickets_issued < 2 {
                std::thread::yield_now();
            }
            let has_started = locked(&budget.state).next_ticket == 2;
            drop(first);
            has_started
        })
    }

    #[test]
    fn a_pass_waits_for_memory_for_a_job_and_to_be_alone() {
        assert!(starts_beside(2, 40, false));
        assert!(!starts_beside(2, 41, false));
        assert!(!starts_beside(2, 500, false));
        assert!(!starts_beside(1, 1, false));
        assert!(!starts_beside(2, 1, true));
    }
}
