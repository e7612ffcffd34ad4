//! A report as one page that needs no other file, no network and no script.
//! This module has the frame and the top; each section has one of its own.

mod grid;
mod mark;
mod problems;
mod provenance;
mod results;
mod sizes;
mod timeline;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use rocsmith_diagnostic::counted;

use crate::summary::{Tally, Verdict, amount};
use crate::text::{duration, moment, short_hash};
use crate::view::View;

/// Holds even if some text from a log should ever get past the quoting.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'";

pub(crate) fn render(view: &View) -> String {
    let sections = [
        ("Grid", grid::section(view)),
        ("Failures", problems::failures(view)),
        ("Changes", problems::changes(view)),
        ("Caveats", problems::caveats(view)),
        ("Time line", timeline::section(view)),
        ("Sizes", sizes::section(view)),
        ("Results", results::section(view)),
        ("Provenance", Some(provenance::section(view))),
    ];
    let sections: Vec<(&str, String, Markup)> = (sections.into_iter())
        .filter_map(|(title, body)| Some((title, title.to_lowercase().replace(' ', "-"), body?)))
        .collect();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="description" content=(view.summary());
                title { (view.report.stack) ": " (view.verdict().word()) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                (mark::icons())
                (top(view))
                nav aria-label="Sections" {
                    @for (title, id, _) in &sections { a href={ "#" (id) } { (title) } }
                }
                main {
                    @for (title, id, body) in &sections { "\n" section #(id) { h2 { (title) } (body) } }
                }
            }
        }
    };
    page.into_string() + "\n"
}

fn top(view: &View) -> Markup {
    let (report, verdict) = (view.report, view.verdict());
    let (tone, icon) = match verdict {
        Verdict::Failed => ("bad", "cross"),
        Verdict::NoFailures => ("gap", "ring"),
        Verdict::Passed => ("good", "tick"),
    };
    html! {
        header {
            p.kind { "rocsmith " @if report.builds.is_empty() { "test" } @else { "sweep" } }
            h1 { (report.stack) " " span #verdict .mark.(tone) { (mark::icon(icon)) (verdict.word()) } }
            ul.facts {
                li { (counted(view.gpus().len(), "GPU")) }
                @if let [(variant, environment)] = view.setups[..] { li { (variant) ", " (environment) } }
                @if let Some(tier) = &report.tier { li { (tier) " tests" } }
                @if report.require_gpu { li { "GPU required" } }
                li { (moment(report.started)) }
                li { (duration(report.seconds)) }
                li { "build " code { (short_hash(&report.build)) } }
            }
            @for notice in view.notices() {
                p.notice { (mark::icon("warning")) span { strong { (notice.headline) } " " (notice.detail) } }
            }
            div.tallies { @for it in view.tallies() { (tally(&it)) } }
        }
    }
}

fn tally(tally: &Tally) -> Markup {
    html! {
        div.tally {
            p { (counted(tally.total(), tally.noun)) }
            div.meter aria-hidden="true" {
                @for (outcome, count) in &tally.counts {
                    i.(mark::tone(*outcome)) style={ "flex-grow:" (count) } {}
                }
            }
            (counts(tally))
        }
    }
}

fn counts(tally: &Tally) -> Markup {
    html! {
        span.counts {
            @for (&outcome, &count) in &tally.counts { (mark::count(outcome, &amount(outcome, count))) " " }
        }
    }
}

/// A box that scrolls sideways, also by the keyboard.
fn scroller(label: &str, content: Markup) -> Markup {
    html! { div.scroller role="region" aria-label=(label) tabindex="0" { (content) } }
}

/// A GPU's name with its features in small print.
fn gpu_name(gpu: &str) -> Markup {
    let (processor, features) = gpu.split_at(gpu.find(':').unwrap_or(gpu.len()));
    html! { (processor) @if !features.is_empty() { small { (features) } } }
}
