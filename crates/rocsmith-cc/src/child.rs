//! Runs one job, and measures it.

use std::io::{Read, Seek};
use std::path::Path;
use std::process::{ExitStatus, Stdio};

use rocsmith_diagnostic::{Context, Result};
use rocsmith_os::process::{wait_with_peak_memory, was_killed_for_memory};
use rocsmith_toolchain::{CompilerCall, Process};

use crate::job::Job;

/// A compiler chases pointers all over a heap that only grows. Huge pages, taken in large steps and
/// not given back, spare it page faults and TLB misses. Other C libraries ignore the variable.
const HEAP_TUNING: (&str, &str) = (
    "GLIBC_TUNABLES",
    "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=0x1000000:\
     glibc.malloc.mmap_threshold=0x2000000:glibc.malloc.trim_threshold=0x10000000",
);

pub(crate) struct Ran {
    pub(crate) status: ExitStatus,
    pub(crate) messages: String,
    pub(crate) peak_memory: u64,
}

impl Ran {
    /// The kernel kills without a word when memory runs out; an allocation that fails says so.
    pub(crate) fn ran_out_of_memory(&self) -> bool {
        was_killed_for_memory(self.status) || self.messages.contains("LLVM ERROR: out of memory")
    }
}

/// Runs `jobs` up to the first that fails. `input` is a file to read as standard input.
pub(crate) fn run_in_turn(jobs: &[Job], input: Option<&Path>) -> Result<Ran> {
    let mut all = Ran { status: ExitStatus::default(), messages: String::new(), peak_memory: 0 };
    for job in jobs {
        if all.status.success() {
            let Ran { status, messages, peak_memory } = run(job, input)?;
            all = Ran {
                status,
                messages: all.messages + &messages,
                peak_memory: peak_memory.max(all.peak_memory),
            };
        }
    }
    Ok(all)
}

fn run(job: &Job, input: Option<&Path>) -> Result<Ran> {
    let mut log = tempfile::tempfile()?;
    let stdin = input.map(std::fs::File::open).transpose()?.map_or(Stdio::null(), Stdio::from);
    let process = Process::new(&job.program).args(&job.args);
    // Only a frontend's line gets long, and the other tools read response files in another way.
    let call = job.is_frontend().then(|| CompilerCall::new(process.clone())).transpose()?;
    let mut command = call.as_ref().map_or(&process, CompilerCall::process).command();
    command.stdin(stdin).stdout(log.try_clone()?).stderr(log.try_clone()?);
    command.envs(std::env::var_os(HEAP_TUNING.0).is_none().then_some(HEAP_TUNING));
    let child = command.spawn().context(format!("cannot start {}", job.program))?;
    let (status, peak_memory) = wait_with_peak_memory(child)?;
    let mut messages = Vec::new();
    log.rewind()?;
    log.read_to_end(&mut messages)?;
    Ok(Ran { status, messages: String::from_utf8_lossy(&messages).into(), peak_memory })
}

#[cfg(all(test, target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]
mod tests {
    use super::*;

    /// glibc drops a setting that it cannot read without a word, so this asks what it understood.
    #[test]
    fn a_job_gets_a_heap_of_huge_pages() {
        let loader = "/lib64/ld-linux-x86-64.so.2".into();
        let job = Job { program: loader, args: vec!["--list-tunables".into()] };
        let understood = run(&job, None).unwrap().messages;
        for setting in HEAP_TUNING.1.split(':') {
            let (name, value) = setting.split_once('=').unwrap();
            let line = format!("{name}: 0x{} ", value.trim_start_matches("0x"));
            assert!(understood.contains(&line), "no `{line}` in:\n{understood}");
        }
    }
}
