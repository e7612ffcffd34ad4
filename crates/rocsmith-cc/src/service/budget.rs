//! Lets passes start only while there are jobs and memory for them.

use std::path::Path;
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
        let read = |path: &Path| std::fs::read_to_string(path).ok();
        let memory = memory.unwrap_or_else(|| usable_memory(read)).max(1);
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

fn usable_memory(read: impl Fn(&Path) -> Option<String>) -> u64 {
    let free = read(Path::new("/proc/meminfo")).and_then(|text| {
        let line = text.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?;
        Some(line.trim().strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
    });
    let groups = read(Path::new("/proc/self/cgroup")).unwrap_or_default();
    let limit_files = groups.lines().flat_map(|line| {
        let (mount, file, group) = match line.splitn(3, ':').collect::<Vec<_>>()[..] {
            [_, "", group] => ("/sys/fs/cgroup", "memory.max", group),
            [_, "memory", group] => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes", group),
            _ => return Vec::new(),
        };
        // The limit of any group above this one applies too.
        Path::new(group.trim_start_matches('/'))
            .ancestors()
            .map(|group| Path::new(mount).join(group).join(file))
            .collect()
    });
    let limits = limit_files.filter_map(|file| read(&file)?.trim().parse().ok());
    limits.chain(free).min().unwrap_or(u64::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tightest_limit_counts() {
        let read = |path: &Path| {
            let text = match path.to_str()? {
                "/proc/meminfo" => "MemTotal: 9 kB\nMemAvailable:    8 kB\n",
                "/proc/self/cgroup" => "0::/outer/inner\n",
                "/sys/fs/cgroup/outer/inner/memory.max" => "max\n",
                "/sys/fs/cgroup/outer/memory.max" => "5000\n",
                _ => return None,
            };
            Some(text.to_string())
        };
        assert_eq!(usable_memory(read), 5000);
        assert_eq!(usable_memory(|path| read(path).filter(|text| text != "5000\n")), 8192);
    }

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
