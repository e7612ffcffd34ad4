//! What ran when, and that as a trace which Perfetto and Chrome open.

use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Track {
    Steps = 1,
    Passes = 2,
}

#[derive(Clone)]
pub(crate) struct Span {
    pub(crate) track: Track,
    pub(crate) name: String,
    pub(crate) start: SystemTime,
    pub(crate) took: Duration,
}

/// Spans that overlap get rows of their own, so the number of rows is the parallelism reached.
pub(crate) fn trace(mut spans: Vec<Span>) -> Value {
    spans.sort_by_key(|span| span.start);
    let origin = spans.first().map_or(SystemTime::UNIX_EPOCH, |span| span.start);
    let mut events = Vec::new();
    for (track, title) in [(Track::Steps, "steps"), (Track::Passes, "compiler passes")] {
        events.push(json!({ "ph": "M", "name": "process_name", "pid": track as u8, "args": { "name": title } }));
        let mut busy_until: Vec<SystemTime> = Vec::new();
        for span in spans.iter().filter(|span| span.track == track) {
            let row =
                busy_until.iter().position(|end| *end <= span.start).unwrap_or(busy_until.len());
            busy_until.resize(busy_until.len().max(row + 1), span.start);
            busy_until[row] = span.start + span.took;
            let start = span.start.duration_since(origin).unwrap_or_default().as_micros() as u64;
            let took = span.took.as_micros() as u64;
            events.push(json!({ "ph": "X", "name": span.name, "pid": track as u8, "tid": row + 1, "ts": start, "dur": took }));
        }
    }
    json!({ "traceEvents": events, "displayTimeUnit": "ms" })
}
