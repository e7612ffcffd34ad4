//! What long work tells its caller while it runs.

use std::time::{Duration, SystemTime};

/// A `step` is a short label that is unique while it runs, such as `rocrand: compile`.
#[derive(Debug, Clone, Copy)]
pub enum Event<'a> {
    /// Something the user should know, such as a cache hit.
    Note(&'a str),
    Warning(&'a str),
    Started {
        step: &'a str,
    },
    Advanced {
        step: &'a str,
        done: u64,
        total: u64,
    },
    Finished {
        step: &'a str,
        succeeded: bool,
        took: Duration,
    },
    /// One run of a compiler, told of after its step has ended.
    Pass {
        name: &'a str,
        start: SystemTime,
        took: Duration,
    },
    /// A command that is about to run, in a form that a shell accepts.
    Command(&'a str),
}

pub trait Reporter: Sync {
    fn report(&self, event: Event<'_>);

    fn note(&self, text: &str) {
        self.report(Event::Note(text));
    }

    fn warn(&self, text: &str) {
        self.report(Event::Warning(text));
    }
}

/// Drops every event.
pub struct Silent;

impl Reporter for Silent {
    fn report(&self, _: Event<'_>) {}
}
