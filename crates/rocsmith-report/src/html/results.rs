//! Every build and test, by component, down to the cases.

use maud::{Markup, html};
use rocsmith_diagnostic::counted;

use super::mark::mark;
use super::{counts, scroller};
use crate::Test;
use crate::grid::HOST_ONLY;
use crate::merge::is_plainly_relative;
use crate::outcome::Outcome;
use crate::summary::Tally;
use crate::text::{duration, short_hash};
use crate::view::{Entry, View, grouped};

/// A library may have a hundred thousand cases for each GPU.
const MOST_CASES: usize = 100;
const LONGEST_MESSAGE: usize = 2000;

pub(super) fn section(view: &View) -> Option<Markup> {
    let components = grouped(&view.entries, |it| (&it.subject.component, it.subject.setup()));
    let component = |mut entries: Vec<&Entry>| {
        entries.sort_by_key(|entry| view.column(entry.subject));
        let title = view.title(entries[0].subject, None);
        let table = html! {
            table.list {
                thead { tr { @for name in ["GPU", "Step", "Outcome", "Time", "Details"] { th scope="col" { (name) } } } }
                tbody { @for entry in &entries { (row(view, entry)) } }
            }
        };
        html! {
            details.component {
                summary {
                    strong { (title) }
                    @for tally in Tally::by_kind(&entries) {
                        " " span.part { span.aside { (tally.noun) "s" } " " (counts(&tally)) }
                    }
                }
                (scroller(&title, table))
            }
        }
    };
    (!components.is_empty()).then(|| html! { @for entries in components { (component(entries)) } })
}

fn row(view: &View, entry: &Entry) -> Markup {
    html! {
        tr id={ "result-" (entry.number) } {
            th scope="row" { code { (entry.subject.gpu.as_deref().unwrap_or(HOST_ONLY)) } }
            td.step { @match entry.test_name() { Some(name) => { "test " (name) }, None => "build" } }
            td { (mark(entry.outcome, entry.fails_run)) }
            td.number { @if entry.seconds > 0.0 { (duration(entry.seconds)) } }
            td.wide {
                p { (entry.reason) }
                @match entry.test {
                    Some(test) => (test_details(entry, test)),
                    None => span.aside { (build_details(view, entry)) },
                }
            }
        }
    }
}

fn build_details(view: &View, entry: &Entry) -> Markup {
    // Builds come first among the entries.
    let build = &view.report.builds[entry.number];
    html! {
        @if build.cached {
            "from the cache · "
        } @else if build.passes_compiled > 0 || build.passes_reused > 0 {
            "compiler passes: " (build.passes_compiled) " run, " (build.passes_reused) " reused · "
        }
        @if !build.key.is_empty() { "key " code title=(build.key) { (short_hash(&build.key)) } }
    }
}

fn test_details(entry: &Entry, test: &Test) -> Markup {
    html! {
        span.aside {
            (test.host)
            @if let Some(device) = &test.device { " · " (device.target) " · " (device.node) }
            " " (log_link(test))
        }
        @if !entry.fails_run && !entry.excerpt.is_empty() { pre { (entry.excerpt) } }
        @if !test.cases.is_empty() { (cases(test)) }
    }
}

fn cases(test: &Test) -> Markup {
    let mut cases: Vec<_> = test.cases.iter().map(|it| (Outcome::of_case(test, it), it)).collect();
    cases.sort_by_key(|(outcome, _)| *outcome);
    let tally = Tally::of("case", cases.iter().map(|(outcome, _)| *outcome));
    html! {
        details.cases open[cases[0].0.is_failure()] {
            summary { (counted(cases.len(), "case")) ": " (counts(&tally)) }
            ul {
                @for (outcome, case) in cases.iter().take(MOST_CASES) {
                    li {
                        (super::mark::count(*outcome, outcome.word())) " " code { (case.name) }
                        " " span.aside { (duration(case.seconds)) }
                        @if !case.message.is_empty() {
                            pre { (&case.message[..case.message.floor_char_boundary(LONGEST_MESSAGE)]) }
                        }
                    }
                }
                @if cases.len() > MOST_CASES {
                    li.aside { (cases.len() - MOST_CASES) " more are in report.json and junit.xml." }
                }
            }
        }
    }
}

/// Every byte that could mean more than a file's name is encoded, so it is never another address.
pub(super) fn log_link(test: &Test) -> Markup {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"/._-".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    html! {
        @if let Some(log) = test.log.as_ref().filter(|log| is_plainly_relative(log)) {
            a href=(log.bytes().map(encode).collect::<String>()) { "log" }
        }
    }
}
