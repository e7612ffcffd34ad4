//! The peak memory of rocsmith and of its launchers, read from `/proc` while they run.

use std::collections::HashMap;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use serde::{Deserialize, Serialize};

const LAUNCHER: &str = "rocsmith-cc";

/// The kernel remembers each peak, so a look need only come before the process ends.
/// Looking more often would take processor time from the build that is being timed.
const INTERVAL: Duration = Duration::from_millis(250);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Peaks {
    pub rocsmith_bytes: u64,
    pub launcher_bytes: u64,
}

impl Peaks {
    pub fn max(self, other: Peaks) -> Peaks {
        Peaks {
            rocsmith_bytes: self.rocsmith_bytes.max(other.rocsmith_bytes),
            launcher_bytes: self.launcher_bytes.max(other.launcher_bytes),
        }
    }
}

/// Does `work`, which must start rocsmith as this process's only child.
pub fn watch<T>(work: impl FnOnce() -> T) -> (T, Peaks) {
    std::thread::scope(|scope| {
        let (working, until_done) = channel::<()>();
        let watcher = scope.spawn(move || {
            let mut peaks = Peaks::default();
            while until_done.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                peaks = peaks.max(peaks_below(std::process::id(), &processes()));
            }
            peaks
        });
        let result = work();
        drop(working);
        (result, watcher.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

struct Status {
    name: String,
    parent: u32,
    peak_bytes: u64,
}

impl Status {
    fn parse(text: &str) -> Option<Status> {
        let field = |name| text.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
        Some(Status {
            name: field("Name:")?.into(),
            parent: field("PPid:")?.parse().ok()?,
            peak_bytes: field("VmHWM:")?.strip_suffix(" kB")?.parse::<u64>().ok()? * 1024,
        })
    }
}

fn processes() -> HashMap<u32, Status> {
    let read = |entry: std::fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        Some((id, Status::parse(&std::fs::read_to_string(entry.path().join("status")).ok()?)?))
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(read).collect()
}

fn peaks_below(root: u32, processes: &HashMap<u32, Status>) -> Peaks {
    let descends = |process: &Status| {
        let ancestors =
            std::iter::successors(Some(process.parent), |id| Some(processes.get(id)?.parent));
        // An ID that was reused while the list was read could close a loop.
        ancestors.take(processes.len()).any(|id| id == root)
    };
    let largest = |counts: &dyn Fn(&Status) -> bool| {
        let counted = processes.values().filter(|process| counts(process));
        counted.map(|process| process.peak_bytes).max().unwrap_or(0)
    };
    Peaks {
        rocsmith_bytes: largest(&|process| process.parent == root),
        launcher_bytes: largest(&|process| process.name == LAUNCHER && descends(process)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compilers_and_the_launchers_of_other_runs_do_not_count() {
        let processes = [
            (11, "rocsmith", 10, 30),
            (12, "ninja", 11, 70),
            (13, LAUNCHER, 12, 4),
            (14, LAUNCHER, 12, 6),
            (15, "clang++", 14, 900),
            (20, LAUNCHER, 1, 50),
        ]
        .map(|(id, name, parent, peak)| {
            let text = format!("Name:\t{name}\nPPid:\t{parent}\nVmHWM:\t    {peak} kB\n");
            (id, Status::parse(&text).unwrap())
        });
        let expected = Peaks { rocsmith_bytes: 30 * 1024, launcher_bytes: 6 * 1024 };
        assert_eq!(peaks_below(10, &processes.into()), expected);
    }
}
