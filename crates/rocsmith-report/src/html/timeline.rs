//! What ran when, on which machine, and which steps took longest.

use maud::{Markup, html};
use rocsmith_diagnostic::counted;

use super::scroller;
use crate::Span;
use crate::text::duration;
use crate::view::{View, grouped, on_gpus};

const LONGEST_STEPS: usize = 10;
/// A bar narrower than this part of the whole has no room for a name.
const NARROWEST_NAMED: f64 = 0.035;
/// Spaces between the marks on the axis, in seconds.
const TICKS: [u64; 16] =
    [1, 2, 5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 14_400, 43_200, 86_400];
const MOST_TICKS: u64 = 8;
const PHASES: [(&str, &str); 3] =
    [("compile", "compiling"), ("test", "testing"), ("other", "other steps")];

struct Axis {
    start: f64,
    length: f64,
}

pub(super) fn section(view: &View) -> Option<Markup> {
    let mut spans: Vec<&Span> = view.report.spans.iter().collect();
    spans.sort_by(|one, other| one.started.total_cmp(&other.started));
    let start = spans.first()?.started;
    let end = spans.iter().map(|span| span.started + span.seconds).fold(start, f64::max);
    let axis = Axis { start, length: (end - start).max(1.0) };
    let hosts = grouped(spans.iter().copied(), |span| &span.host);
    let (steps, machines) = (counted(spans.len(), "step"), counted(hosts.len(), "machine"));
    let lead = format!("{steps} on {machines}, in {}.", duration(end - start));
    let chart = html! {
        div.chart role="img" aria-label=(lead) {
            div.axis { @for (at, label) in axis.ticks() { span style={ "left:" (axis.percent(at)) } { (label) } } }
            @for spans in &hosts {
                div.machine-lanes {
                    b { (spans[0].host) }
                    div { @for lane in lanes(spans) { div.lane { @for span in lane { (bar(view, &axis, span)) } } } }
                }
            }
        }
    };
    spans.sort_by(|one, other| other.seconds.total_cmp(&one.seconds));
    spans.truncate(LONGEST_STEPS);
    Some(html! {
        p.lead { (lead) }
        (scroller("Time line", chart))
        p.key {
            @for (class, name) in PHASES { span.bar.(class) { (name) } " " }
            span.bar.broke { "× failed" }
        }
        details.more { summary { "The longest steps" } (scroller("The longest steps", longest(view, &axis, &spans))) }
    })
}

impl Axis {
    fn percent(&self, seconds: f64) -> String {
        format!("{:.2}%", 100.0 * seconds.max(0.0) / self.length)
    }

    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let least = (self.length / MOST_TICKS as f64).ceil() as u64;
        let step = TICKS.into_iter().find(|step| *step >= least).unwrap_or(least);
        let units = [(3600, "h"), (60, "min")];
        let (unit, name) = units.into_iter().find(|it| step >= it.0).unwrap_or((1, "s"));
        // The last stretch has no room for a label.
        (0..MOST_TICKS)
            .map(move |count| count.saturating_mul(step))
            .take_while(|at| (*at as f64) < 0.95 * self.length)
            .map(move |at| (at as f64, format!("{} {name}", at / unit)))
    }
}

/// Steps that overlap get lanes of their own. `spans` are in order of their start.
fn lanes<'a>(spans: &[&'a Span]) -> Vec<Vec<&'a Span>> {
    /// A step's start and its length come from different clocks.
    const SLACK: f64 = 0.05;
    let mut lanes: Vec<Vec<&Span>> = Vec::new();
    for span in spans {
        let is_over = |last: &&Span| last.started + last.seconds <= span.started + SLACK;
        match lanes.iter_mut().find(|lane| lane.last().is_some_and(is_over)) {
            Some(lane) => lane.push(span),
            None => lanes.push(vec![span]),
        }
    }
    lanes
}

/// The step of no component, such as making a root, has only its own name.
fn name(view: &View, span: &Span) -> String {
    if span.subject.component.is_empty() {
        return span.name.clone();
    }
    let gpu = on_gpus(span.subject.gpu.as_deref().as_slice());
    format!("{}{gpu}: {}", view.title(&span.subject, None), span.name)
}

fn bar(view: &View, axis: &Axis, span: &Span) -> Markup {
    let phase = PHASES.iter().find(|(it, _)| span.name.starts_with(it)).map_or("other", |it| it.0);
    let (left, width) = (axis.percent(span.started - axis.start), axis.percent(span.seconds));
    html! {
        span.bar.(if span.succeeded { phase } else { "broke" }) style={ "left:" (left) ";width:" (width) }
            title={ (name(view, span)) ", " @if !span.succeeded { "failed after " } (duration(span.seconds)) } {
            @if !span.succeeded { "× " }
            @if span.seconds >= NARROWEST_NAMED * axis.length {
                @match span.subject.component.as_str() {
                    "" => (span.name),
                    component => { (component) " " (span.subject.gpu.as_deref().unwrap_or_default()) },
                }
            }
        }
    }
}

fn longest(view: &View, axis: &Axis, spans: &[&Span]) -> Markup {
    html! {
        table.list.plain {
            thead { tr { @for name in ["Step", "Host", "Began after", "Took"] { th scope="col" { (name) } } } }
            tbody { @for span in spans { tr {
                th scope="row" { (name(view, span)) @if !span.succeeded { ", failed" } }
                td { (span.host) }
                td { (duration(span.started - axis.start)) }
                td { (duration(span.seconds)) }
            } } }
        }
    }
}
