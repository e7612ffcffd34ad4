//! A queue of work for a few threads in the background, which exist only while it has some.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

const MOST_WORKERS: usize = 4;

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Box<dyn FnOnce() + Send>>,
    workers: usize,
}

#[derive(Default)]
pub(crate) struct Uploads {
    state: Mutex<State>,
    worker_ended: Condvar,
}

impl Uploads {
    pub(crate) fn add(self: &Arc<Self>, work: impl FnOnce() + Send + 'static) {
        let mut state = locked(&self.state);
        state.waiting.push_back(Box::new(work));
        let uploads = self.clone();
        if state.workers < MOST_WORKERS
            && std::thread::Builder::new().spawn(move || uploads.work()).is_ok()
        {
            state.workers += 1;
        }
    }

    fn work(&self) {
        let mut state = locked(&self.state);
        while let Some(work) = state.waiting.pop_front() {
            drop(state);
            // A panic has printed itself, and must not leave `wait` waiting.
            let _ = catch_unwind(AssertUnwindSafe(work));
            state = locked(&self.state);
        }
        state.workers -= 1;
        self.worker_ended.notify_all();
    }

    pub(crate) fn is_idle(&self) -> bool {
        locked(&self.state).workers == 0
    }

    pub(crate) fn wait(&self) {
        drop(self.worker_ended.wait_while(locked(&self.state), |state| state.workers > 0));
    }
}
