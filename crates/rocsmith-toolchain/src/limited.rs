//! Runs a command under a time limit, and leaves none of its processes behind.

use std::fs::File;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rocsmith_diagnostic::{Context, Result};

use crate::Process;

/// A process that waits inside a hung GPU's driver outlives even SIGKILL.
const GRACE: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// As a shell reports it: 128 and the number of a signal.
    Exited(i32),
    TimedOut,
}

/// A process group that is killed once its leader's input closes: when this is dropped, and
/// however rocsmith itself dies.
struct Group(Child);

impl Group {
    fn new() -> Result<Group> {
        let mut leader = Command::new("sh");
        leader.args(["-c", "trap '' HUP INT TERM; read -r _; kill -s KILL 0"]).process_group(0);
        leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        leader.spawn().map(Group).context("cannot start `sh`")
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // This closes its input first.
        let _ = self.0.wait();
    }
}

pub(crate) fn run(process: &Process, output: File, limit: Duration) -> Result<Ending> {
    let group = Group::new()?;
    let id = group.0.id() as i32;
    let expression = process.expression().stdin_null().stderr_to_stdout().stdout_file(output);
    let expression = expression.before_spawn(move |command| {
        command.process_group(id);
        Ok(())
    });
    let child = expression.start().map_err(|cause| process.start_error(&cause))?;
    let wait = |limit: Duration| -> Result<Option<i32>> {
        let start = Instant::now();
        while start.elapsed() < limit {
            if let Some(status) = child.try_wait()?.map(|output| output.status) {
                return Ok(status.code().or(status.signal().map(|signal| 128 + signal)));
            }
            std::thread::sleep((start.elapsed() / 8).min(Duration::from_millis(100)));
        }
        Ok(None)
    };
    let code = wait(limit)?;
    if code.is_none() {
        // Some may have left the group, as what `timeout` starts does.
        let all = child.pids().into_iter().flat_map(with_descendants).map(|pid| pid.to_string());
        // It fails for those that have just ended.
        let _ = Process::new("sh").args(["-c", r#"kill -s KILL "$@""#, "sh"]).args(all).read();
    }
    drop(group);
    match code {
        Some(code) => Ok(Ending::Exited(code)),
        None => wait(GRACE).map(|_| Ending::TimedOut),
    }
}

fn with_descendants(root: u32) -> Vec<u32> {
    let parent_of = |entry: std::fs::DirEntry| {
        let status = std::fs::read_to_string(entry.path().join("status")).ok()?;
        let parent =
            status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()?;
        Some((entry.file_name().to_str()?.parse().ok()?, parent))
    };
    let processes: Vec<(u32, u32)> =
        std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(parent_of).collect();
    let (mut all, mut next) = (vec![root], 0);
    while let Some(&pid) = all.get(next) {
        all.extend(
            processes
                .iter()
                .filter(|(child, parent)| *parent == pid && *child != root)
                .map(|(child, _)| child),
        );
        next += 1;
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_process_outlives_the_command() {
        for (rest, seconds, ending) in [
            ("timeout 30 sh -c 'sleep 20; echo alive'", 2, Ending::TimedOut),
            ("kill -s SEGV $$", 60, Ending::Exited(139)),
        ] {
            // The reader sees the end only when every process that holds the pipe has gone.
            let (reader, writer) = std::io::pipe().unwrap();
            let script = format!("trap '' TERM; (sleep 20; echo alive) & {rest}");
            let output = File::from(std::os::fd::OwnedFd::from(writer));
            let process = Process::new("sh").args(["-c", &script]);
            assert_eq!(run(&process, output, Duration::from_secs(seconds)).unwrap(), ending);
            assert_eq!(std::io::read_to_string(reader).unwrap(), "");
        }
    }
}
