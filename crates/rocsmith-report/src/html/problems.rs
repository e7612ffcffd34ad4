//! What needs a look: failures with their first error, changes, and tests that prove less than a pass.

use maud::{Markup, html};

use super::mark::{icon, mark};
use super::results::log_link;
use crate::changes::{Kind, Line};
use crate::view::{Entry, Group, View, grouped};

/// Of each kind of change.
const MOST_UNFOLDED: usize = 12;

pub(super) fn failures(view: &View) -> Option<Markup> {
    let groups = view.failures();
    (!groups.is_empty()).then(|| html! { @for group in &groups { (failure(view, group)) } })
}

fn failure(view: &View, group: &Group) -> Markup {
    let first = group.first;
    let is_new = |entry: &&Entry| {
        let mut new = view.changes.iter().filter(|change| change.kind == Kind::NewlyFailing);
        new.any(|change| change.subject == entry.subject && change.test == entry.test_name())
    };
    html! {
        article.failure {
            @for entry in &group.entries { span.anchor id={ "failure-" (entry.number) } {} }
            h3 {
                (mark(first.outcome, true)) " " span { (view.group_title(group)) } " "
                (gpus(group))
                @if group.entries.iter().any(is_new) { span.new { "new" } }
            }
            p {
                (group.reason())
                @if first.lacks_required_gpu() { " " strong { "A GPU is required." } }
                @if let Some(test) = first.test {
                    span.aside {
                        " " a href={ "#result-" (first.number) } { "details" } " " (log_link(test))
                    }
                }
            }
            @if !first.excerpt.is_empty() { pre { (first.excerpt) } }
        }
    }
}

fn gpus(group: &Group) -> Markup {
    html! { @for gpu in group.gpus() { code.gpu { (gpu) } " " } }
}

pub(super) fn caveats(view: &View) -> Option<Markup> {
    let groups = view.caveats();
    (!groups.is_empty()).then(|| {
        html! {
            p.lead { "These tests do not fail the run, and are no clean pass either." }
            ul.lines {
                @for group in &groups {
                    li {
                        (mark(group.first.outcome, false))
                        div {
                            a href={ "#result-" (group.first.number) } {
                                (view.group_title(group))
                            }
                            " " (gpus(group)) p.aside { (group.reason()) }
                        }
                    }
                }
            }
        }
    })
}

pub(super) fn changes(view: &View) -> Option<Markup> {
    let earlier = view.earlier_name()?;
    let kinds = grouped(view.change_lines(), |line| line.kind);
    Some(html! {
        p.lead { @if kinds.is_empty() { "Nothing has changed since " } @else { "Since " } (earlier) "." }
        @if !kinds.is_empty() {
            ul.lines {
                @for lines in &kinds {
                    @let (shown, folded) = lines.split_at(lines.len().min(MOST_UNFOLDED));
                    li {
                        (kind_mark(lines[0].kind))
                        div {
                            (paragraphs(shown))
                            @if !folded.is_empty() {
                                details { summary.aside { (folded.len()) " more" } (paragraphs(folded)) }
                            }
                        }
                    }
                }
            }
        }
    })
}

fn paragraphs(lines: &[Line]) -> Markup {
    html! { @for line in lines { p { span { (line.heading) } " " span.aside { (line.detail) } } } }
}

fn kind_mark(kind: Kind) -> Markup {
    // A fixed build has not passed a test, so no change is green.
    let (tone, shape) = match kind {
        Kind::NewlyFailing => ("bad", "cross"),
        Kind::NoLongerRun => ("warn", "ring"),
        Kind::Gone => ("warn", "dash"),
        Kind::Grew => ("warn", "up"),
        Kind::Fixed => ("built", "wrench"),
        Kind::Changed => ("built", "arrow"),
        Kind::Added => ("built", "plus"),
        Kind::Shrank => ("built", "down"),
    };
    html! { span.mark.(tone) { (icon(shape)) (kind.word()) } }
}
