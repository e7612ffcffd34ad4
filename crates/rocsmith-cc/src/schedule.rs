//! Runs the passes of one compile side by side, as far as the build has jobs to spare.

use std::collections::VecDeque;
use std::sync::mpsc;
use std::time::Duration;

use rocsmith_os::process::is_ninjas_only_command;

const POLL: Duration = Duration::from_millis(40);
const POLLS_PER_LOOK_AROUND: u32 = 12;

/// The launcher owns one job: the one that it was started as. Further ones come from here.
pub(crate) struct SpareJobs {
    jobserver: Option<jobserver::Client>,
    /// How many passes may always run at once.
    granted: usize,
}

impl SpareJobs {
    /// Must be called before the process opens any file: make may name descriptors.
    pub(crate) fn from_env() -> SpareJobs {
        // SAFETY: no descriptor has been opened or closed yet, so those named are make's or invalid.
        let jobserver = unsafe { jobserver::Client::from_env_ext(true) }.client.ok();
        let asked = std::env::var("ROCSMITH_CC_JOBS").ok().and_then(|count| count.parse().ok());
        SpareJobs { granted: asked.filter(|_| jobserver.is_none()).unwrap_or(1).max(1), jobserver }
    }

    /// Takes a token only if it was also free at the last look. Ninja puts one back and takes it
    /// again at once; if it lost that race, it would not look again until another job ends.
    fn take_idle(&self, was_idle: &mut bool) -> Option<jobserver::Acquired> {
        let jobserver = self.jobserver.as_ref()?;
        let is_idle = jobserver.available().is_ok_and(|count| count > 0);
        (std::mem::replace(was_idle, is_idle) && is_idle)
            .then(|| jobserver.try_acquire().ok()?)?
    }

    /// Ninja has one job that needs no token, and cannot lend it. If this is all that is running
    /// and yet the tokens do not add up, then that job is idle.
    fn is_one_stranded(&self, held: usize, jobs_if_alone: impl Fn() -> Option<usize>) -> bool {
        let is_empty = |jobserver: &jobserver::Client| jobserver.available().is_ok_and(|n| n == 0);
        self.jobserver.as_ref().is_some_and(is_empty)
            && jobs_if_alone().is_some_and(|jobs| held < jobs)
            // It then starts nothing more until this launcher has finished.
            && is_ninjas_only_command()
    }

    /// Does `work` for each item, in order. `settle` sees each result, and may change what is left.
    /// `jobs_if_alone` gives the run's `-j`, unless another build shares it.
    pub(crate) fn run<T: Send, R: Send>(
        &self,
        jobs_if_alone: impl Fn() -> Option<usize>,
        mut pending: VecDeque<T>,
        work: impl Fn(&T) -> R + Sync,
        mut settle: impl FnMut(T, R, &mut VecDeque<T>),
    ) {
        let (sender, results) = mpsc::channel();
        let (mut running, mut tokens, mut was_idle) = (0, Vec::new(), false);
        let (mut granted, mut polls) = (self.granted, 0);
        std::thread::scope(|scope| {
            while running > 0 || !pending.is_empty() {
                while running < granted + tokens.len()
                    && let Some(item) = pending.pop_front()
                {
                    running += 1;
                    let (sender, work) = (sender.clone(), &work);
                    scope.spawn(move || {
                        // A panic must end the launcher, not leave it waiting.
                        let result =
                            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(&item)));
                        sender.send((item, result)).is_ok()
                    });
                }
                tokens.truncate(running.saturating_sub(granted));
                match results.recv_timeout(POLL) {
                    Ok((item, result)) => {
                        running -= 1;
                        settle(
                            item,
                            result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                            &mut pending,
                        );
                    }
                    Err(_) if !pending.is_empty() => {
                        tokens.extend(self.take_idle(&mut was_idle));
                        polls += 1;
                        if polls % POLLS_PER_LOOK_AROUND == 0 && granted == self.granted {
                            let held = granted + tokens.len();
                            granted += usize::from(self.is_one_stranded(held, &jobs_if_alone));
                        }
                    }
                    Err(_) => {}
                }
            }
        });
    }
}
