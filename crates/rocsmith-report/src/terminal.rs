//! A report as plain text: the grid, what went wrong, what changed, and one line that sums it up.

use crate::Report;
use crate::grid::{Cell, Grid, HOST_ONLY};
use crate::view::{Group, View};

/// A wider grid goes on below.
const WIDTH: usize = 132;
const MOST_ITEMS: usize = 20;
const MOST_EXCERPT_LINES: usize = 8;

impl Report {
    /// Ends in a one-line summary, without a line break.
    pub fn table(&self, earlier: Option<&Report>) -> String {
        self.with_view(earlier, render)
    }
}

fn render(view: &View) -> String {
    let notices = view.notices().into_iter().map(|it| format!("{} {}", it.headline, it.detail));
    let mut blocks: Vec<String> = notices.map(|line| line.trim_end().into()).collect();
    blocks.extend(view.grids().iter().flat_map(bands));
    blocks.extend(list("Failures", view.failures().iter().map(|it| failure(view, it))));
    let caveat = |group: &Group| format!("{}: {}", view.heading(group), group.verdict());
    blocks.extend(list("Neither passed nor failed", view.caveats().iter().map(caveat)));
    if let Some(earlier) = view.earlier_name() {
        let lines = view.change_lines().into_iter();
        let lines = lines.map(|it| format!("{:13}  {}: {}", it.kind.word(), it.heading, it.detail));
        let changes = list(&format!("Since {earlier}"), lines);
        blocks.push(changes.unwrap_or(format!("Nothing has changed since {earlier}.")));
    }
    blocks.push(view.summary());
    blocks.join("\n\n")
}

/// The grid in pieces that each fit the width.
fn bands(grid: &Grid) -> Vec<String> {
    let column = |heading: &str, cells: Vec<String>| {
        let texts = [vec![heading.to_string()], cells].concat();
        let width = texts.iter().map(|text| text.chars().count()).max().unwrap_or(0);
        Vec::from_iter(texts.iter().map(|text| format!("{text:width$}  ")))
    };
    let corner = grid.name.as_ref().map(|name| format!("[{name}]")).unwrap_or_default();
    let labels = column(&corner, grid.rows.iter().map(|row| row.label()).collect());
    let mut bands: Vec<Vec<String>> = Vec::new();
    for (at, gpu) in grid.columns.iter().enumerate() {
        let cells = grid.rows.iter().map(|row| row.cells[at].as_ref().map_or("-".into(), word));
        let cells = column(gpu.unwrap_or(HOST_ONLY), cells.collect());
        let fits = |band: &Vec<String>| band[0].chars().count() + cells[0].len() <= WIDTH;
        let band = bands.pop_if(|band| fits(band)).unwrap_or(labels.clone());
        bands.push(band.into_iter().zip(cells).map(|(line, cell)| line + &cell).collect());
    }
    let joined =
        |band: &Vec<String>| Vec::from_iter(band.iter().map(|it| it.trim_end())).join("\n");
    bands.iter().map(joined).collect()
}

/// In capitals if it fails the run.
fn word(cell: &Cell) -> String {
    let word = cell.outcome.word();
    if cell.worst.fails_run { word.to_uppercase() } else { word.into() }
}

fn failure(view: &View, group: &Group) -> String {
    let mut text = format!("{}: {}", view.heading(group), group.verdict());
    // The bar also keeps a CI system from reading a line of a log as a command to itself.
    for line in group.first.excerpt.lines().take(MOST_EXCERPT_LINES) {
        text += format!("\n    | {line}").trim_end();
    }
    if let Some(log) = group.first.test.and_then(|test| test.log.as_ref()) {
        text += &format!("\n    log: {log}");
    }
    text
}

fn list(title: &str, items: impl ExactSizeIterator<Item = String>) -> Option<String> {
    let count = items.len();
    let shown: String = items.take(MOST_ITEMS).map(|item| format!("\n  {item}")).collect();
    match count {
        0 => None,
        1..=MOST_ITEMS => Some(format!("{title}:{shown}")),
        _ => Some(format!("{title}:{shown}\n  and {} more, in index.html", count - MOST_ITEMS)),
    }
}
