//! The grid, and a legend of the outcomes in it.

use std::collections::BTreeSet;

use maud::{Markup, html};

use super::mark::mark;
use super::{gpu_name, scroller};
use crate::grid::{Cell, Grid, HOST_ONLY};
use crate::view::View;

/// With more columns, a cell shows its shape alone.
const MOST_WITH_WORDS: usize = 10;

pub(super) fn section(view: &View) -> Option<Markup> {
    let grids = view.grids();
    let cells = grids.iter().flat_map(Grid::cells);
    let shown: BTreeSet<_> =
        cells.map(|cell| (cell.outcome, cell.worst.lacks_required_gpu())).collect();
    (!grids.is_empty()).then(|| html! {
        @for grid in &grids {
            @if let Some(name) = &grid.name { h3 { (name) } }
            (scroller(&format!("Grid {}", grid.name.as_deref().unwrap_or_default()), table(view, grid)))
        }
        dl.legend {
            @for (outcome, is_required) in shown {
                div {
                    dt { (mark(outcome, is_required)) }
                    dd { (outcome.meaning()) @if is_required { "; a GPU is required" } }
                }
            }
        }
    })
}

fn table(view: &View, grid: &Grid) -> Markup {
    html! {
        table.grid.dense[grid.columns.len() > MOST_WITH_WORDS] {
            thead { tr {
                th scope="col" { "Component" }
                @for gpu in &grid.columns {
                    th scope="col" .host[gpu.is_none()] { span { (gpu_name(gpu.unwrap_or(HOST_ONLY))) } }
                }
            } }
            tbody {
                @for row in &grid.rows {
                    tr {
                        th scope="row" { (row.label()) " " small { (version(view, row.component)) } }
                        @for (found, gpu) in row.cells.iter().zip(&grid.columns) {
                            td.host[gpu.is_none()] { @if let Some(found) = found { (cell(view, found)) } }
                        }
                    }
                }
            }
            tfoot { tr {
                th scope="row" { "Ran on a real GPU" }
                @for gpu in &grid.columns {
                    @match gpu {
                        Some(gpu) if grid.ran_on.contains(gpu) => td.ran { "yes" },
                        Some(_) => td { "no" },
                        None => td.host {},
                    }
                }
            } }
        }
    }
}

fn version<'v>(view: &'v View, component: &str) -> &'v str {
    let mut builds = view.report.builds.iter();
    builds.find(|build| build.subject.component == component).map_or("", |build| &build.version)
}

fn cell(view: &View, Cell { outcome, worst }: &Cell) -> Markup {
    let target = if worst.fails_run { "failure" } else { "result" };
    html! {
        a href={ "#" (target) "-" (worst.number) }
            title={ (view.title(worst.subject, worst.test_name())) ": " (worst.verdict()) } {
            (mark(*outcome, worst.fails_run))
        }
    }
}
