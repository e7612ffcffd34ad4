//! How an outcome looks: a shape and a word, with colour only as a help. Green is for `passed` alone.

use maud::{Markup, html};

use crate::outcome::Outcome::{self, *};

/// Paths on a square of 16. They are drawn, since fonts differ in which signs they have.
const ICONS: &[(&str, &str)] = &[
    ("tick", "M3 8.5l3.3 3.3L13 4.5"),
    ("cross", "M4 4l8 8M12 4l-8 8"),
    ("stop", "M5.5 2h5L14 5.5v5L10.5 14h-5L2 10.5v-5zM6.2 6.2l3.6 3.6M9.8 6.2L6.2 9.8"),
    ("unequal", "M3 6h10M3 10h10M10.5 2.5l-5 11"),
    ("bolt", "M9 2L3.5 9H8l-1 5 5.5-7H8z"),
    ("question", "M5.3 5.5a2.7 2.7 0 1 1 4.2 2.3C8.5 8.5 8 9 8 10.2M8 13.2v.1"),
    ("barred", "M8 2.5a5.5 5.5 0 1 0 .01 0M4.2 4.2l7.6 7.6"),
    ("skip", "M3.5 4l4 4-4 4M9 4l4 4-4 4"),
    ("ring", "M8 3a5 5 0 1 0 .01 0"),
    ("waves", "M2.5 6.3c3.5-4 7.5 3 11-1M2.5 10.7c3.5-4 7.5 3 11-1"),
    ("half", "M8 3a5 5 0 1 0 .01 0v10M6.5 3.5v9M5 4.5v7"),
    ("flag", "M4 14V2.5h8.5l-2 3.2 2 3.2H4"),
    ("again", "M13 8.5A5 5 0 1 1 11.5 4.5L13 6M13 2.5V6H9.5"),
    ("box", "M8 2l5.5 3v6L8 14l-5.5-3V5zM2.5 5L8 8l5.5-3M8 8v6"),
    ("dash", "M4.5 8h7"),
    ("warning", "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1"),
    ("up", "M8 13V3M4 7l4-4 4 4"),
    ("down", "M8 3v10M4 9l4 4 4-4"),
    ("arrow", "M3 8h10M9 4l4 4-4 4"),
    ("wrench", "M3 13l5-5M10.5 2.5a3.3 3.3 0 1 0 3 3l-2 1.3-2.3-2.3z"),
    ("plus", "M3.5 8h9M8 3.5v9"),
];

fn look(outcome: Outcome) -> (&'static str, &'static str) {
    match outcome {
        BuildFailed => ("bad", "stop"),
        WrongCode => ("bad", "unequal"),
        Failed => ("bad", "cross"),
        MachineFault => ("machine", "bolt"),
        NotRun => ("machine", "question"),
        Blocked => ("blocked", "barred"),
        Skipped => ("gap", "skip"),
        BuiltOnly => ("gap", "ring"),
        Emulated => ("gap", "waves"),
        PartlyRun => ("warn", "half"),
        KnownFailure => ("warn", "flag"),
        Flaky => ("warn", "again"),
        Passed => ("good", "tick"),
        Built => ("built", "box"),
        Unsupported => ("absent", "dash"),
    }
}

pub(super) fn tone(outcome: Outcome) -> &'static str {
    look(outcome).0
}

pub(super) fn icons() -> Markup {
    html! {
        svg #icons aria-hidden="true" {
            @for (name, path) in ICONS { symbol id={ "icon-" (name) } viewBox="0 0 16 16" { path d=(path) {} } }
        }
    }
}

pub(super) fn icon(name: &str) -> Markup {
    html! { svg aria-hidden="true" { use href={ "#icon-" (name) } {} } }
}

/// The shape and the word. A gap that fails the run looks like a failure.
pub(super) fn mark(outcome: Outcome, fails_run: bool) -> Markup {
    let (tone, shape) = look(outcome);
    let is_required = fails_run && !outcome.is_failure();
    html! {
        span.mark.(if is_required { "bad" } else { tone }) {
            (icon(shape)) span.word { (outcome.word()) } @if is_required { "!" }
        }
    }
}

pub(super) fn count(outcome: Outcome, text: &str) -> Markup {
    let (tone, shape) = look(outcome);
    html! { span.count.(tone) { (icon(shape)) (text) } }
}
