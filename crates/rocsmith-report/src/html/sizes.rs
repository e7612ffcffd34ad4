//! How large each build is, for each GPU, and how that has moved.

use std::collections::BTreeMap;

use maud::{Markup, html};
use rocsmith_diagnostic::size;

use super::{gpu_name, scroller};
use crate::changes::{growth, is_notable};
use crate::view::{View, grouped};
use crate::{Build, Subject};

type Measure = fn(&Build) -> Option<u64>;

pub(super) fn section(view: &View) -> Option<Markup> {
    let code =
        table(view, "GPU code, uncompressed", |it| it.gpu_code_size.filter(|size| *size > 0));
    let installed = table(view, "All installed files", |build| build.installed_size);
    (code.is_some() || installed.is_some()).then(|| {
        html! {
            p.lead { "A bar compares the GPUs of one row." }
            @for table in [code, installed].into_iter().flatten() { (table) }
        }
    })
}

fn table(view: &View, title: &str, measure: Measure) -> Option<Markup> {
    let earlier = view.earlier.iter().flat_map(|report| &report.builds);
    let earlier: BTreeMap<&Subject, u64> =
        earlier.filter_map(|build| Some((&build.subject, measure(build)?))).collect();
    let sizes = view.report.builds.iter().filter_map(|it| Some((&it.subject, measure(it)?)));
    let rows = grouped(sizes, |(subject, _)| (&subject.component, subject.setup()));
    let gpus = view.gpus();
    let row = |sizes: &[(&Subject, u64)]| {
        let largest = sizes.iter().map(|(_, size)| *size).max().unwrap_or(0);
        let find = |gpu| sizes.iter().find(|(it, _)| it.gpu.as_deref().is_none_or(|it| it == gpu));
        html! {
            tr {
                th scope="row" { (view.title(sizes[0].0, None)) }
                @for gpu in &gpus {
                    td { @if let Some((it, size)) = find(*gpu) { (cell(*size, largest, earlier.get(it).copied())) } }
                }
            }
        }
    };
    let table = html! {
        table.sizes {
            thead { tr {
                th scope="col" { "Component" }
                @for gpu in &gpus { th scope="col" { (gpu_name(gpu)) } }
            } }
            tbody { @for sizes in &rows { (row(sizes)) } }
        }
    };
    (!rows.is_empty()).then(|| html! { h3 { (title) } (scroller(title, table)) })
}

fn cell(bytes: u64, largest: u64, before: Option<u64>) -> Markup {
    html! {
        @if let Some(before) = before.filter(|before| is_notable(*before, bytes)) {
            b.grew[bytes > before] title={ "was " (size::show(before)) } { (growth(before, bytes)) } " "
        }
        (size::show(bytes))
        i style=(format!("scale:{:.2} 1", bytes as f64 / largest.max(1) as f64)) {}
    }
}
