//! Runs a command under a time limit, and leaves none of its processes behind.

use std::fs::File;
use std::time::{Duration, Instant};

use rocsmith_diagnostic::{Context, Result};
use rocsmith_os::process::{Group, exit_code};

use crate::Process;

/// A process that waits inside a hung GPU's driver outlives even SIGKILL.
const GRACE: Duration = Duration::from_secs(10);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    /// As a shell reports it: 128 and the number of a signal.
    Exited(i32),
    TimedOut,
}

pub(crate) fn run(process: &Process, output: File, limit: Duration) -> Result<Ending> {
    let group = Group::new().context("cannot make a group of processes")?;
    let prepare = group.preparation();
    let expression = process.expression().stdin_null().stderr_to_stdout().stdout_file(output);
    let expression = expression.before_spawn(move |command| {
        prepare(command);
        Ok(())
    });
    let child = expression.start().map_err(|cause| process.start_error(&cause))?;
    child.pids().into_iter().try_for_each(|pid| group.admit(pid))?;
    let wait = |limit: Duration| -> Result<Option<i32>> {
        let start = Instant::now();
        while start.elapsed() < limit {
            if let Some(status) = child.try_wait()?.map(|output| output.status) {
                return Ok(Some(exit_code(status)));
            }
            std::thread::sleep((start.elapsed() / 8).min(Duration::from_millis(100)));
        }
        Ok(None)
    };
    let code = wait(limit)?;
    if code.is_none() {
        child.pids().into_iter().for_each(|pid| group.kill(pid));
    }
    drop(group);
    match code {
        Some(code) => Ok(Ending::Exited(code)),
        None => wait(GRACE).map(|_| Ending::TimedOut),
    }
}

#[cfg(all(test, unix))]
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
