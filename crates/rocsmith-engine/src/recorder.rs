//! Turns steps and errors into the entries of a report.

use std::sync::{Mutex, PoisonError};

use rocsmith_diagnostic::{Error, Event, Reporter};
use rocsmith_report::{Blame, Failure, Span, Subject};
use rocsmith_toolchain::{host_name, shows_machine_fault};

/// In seconds since 1970.
pub fn now() -> f64 {
    std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()
}

pub fn failure_of(error: &Error) -> Failure {
    let is_machines = shows_machine_fault(&error.to_string());
    Failure {
        blame: if is_machines { Blame::Machine } else { Blame::Component },
        excerpt: match error.details() {
            [] => error.to_string(),
            details => details.join("\n"),
        },
    }
}

/// Passes events on under a label, and keeps each step as a span.
pub(crate) struct Recorder<'a> {
    reporter: &'a dyn Reporter,
    label: String,
    /// Its component is taken from each step.
    subject: Subject,
    spans: Mutex<Vec<Span>>,
}

impl<'a> Recorder<'a> {
    pub(crate) fn new(reporter: &'a dyn Reporter, label: &str, subject: Subject) -> Self {
        Recorder { reporter, label: label.into(), subject, spans: Mutex::default() }
    }

    pub(crate) fn take_spans(&self) -> Vec<Span> {
        std::mem::take(&mut self.spans.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Reporter for Recorder<'_> {
    fn report(&self, event: Event<'_>) {
        let labelled = |text: &str| {
            let indent = &text[..text.len() - text.trim_start().len()];
            format!("{indent}[{}] {}", self.label, text.trim_start())
        };
        let tell = |event: Event<'_>| self.reporter.report(event);
        match event {
            Event::Note(text) => tell(Event::Note(&labelled(text))),
            Event::Warning(text) => tell(Event::Warning(&labelled(text))),
            Event::Started { step } => tell(Event::Started { step: &labelled(step) }),
            Event::Advanced { step, done, total } => {
                tell(Event::Advanced { step: &labelled(step), done, total })
            }
            Event::Finished { step, succeeded, took } => {
                let (component, name) = step.split_once(": ").unwrap_or(("", step));
                self.spans.lock().unwrap_or_else(PoisonError::into_inner).push(Span {
                    subject: Subject { component: component.into(), ..self.subject.clone() },
                    name: name.into(),
                    host: host_name(),
                    started: now() - took.as_secs_f64(),
                    seconds: took.as_secs_f64(),
                    succeeded,
                });
                tell(Event::Finished { step: &labelled(step), succeeded, took });
            }
            Event::Pass { .. } | Event::Command(_) => tell(event),
        }
    }
}
