//! What was tested where: the build, the machines with their devices, and the packages.

use maud::{Markup, html};

use super::scroller;
use crate::Test;
use crate::view::{View, distinct, grouped};

pub(super) fn section(view: &View) -> Markup {
    let tests = &view.report.tests;
    let machines = grouped(tests, |test| {
        let device = test.device.as_ref().map(|it| (&it.target, &it.name, &it.node, &it.driver));
        (&test.host, device)
    });
    let packages =
        distinct(tests.iter().flat_map(|it| &it.packages).map(|it| (&it.path, &it.sha256)));
    html! {
        p.lead { "Build " code { (view.report.build) } }
        @if !machines.is_empty() {
            (table("Machines", &["Host", "Device", "Target", "Node", "Driver", "Tests"], html! {
                @for tests in &machines { (machine(tests)) }
            }))
        }
        @if !packages.is_empty() {
            (table("Packages tested", &["Package", "SHA-256"], html! {
                @for (path, sha256) in packages { tr { th scope="row" { (path) } td { code { (sha256) } } } }
            }))
        }
    }
}

fn table(title: &str, columns: &[&str], rows: Markup) -> Markup {
    html! {
        h3 { (title) }
        (scroller(title, html! {
            table.list.plain {
                thead { tr { @for name in columns { th scope="col" { (name) } } } }
                tbody { (rows) }
            }
        }))
    }
}

fn machine(tests: &[&Test]) -> Markup {
    html! {
        tr {
            th scope="row" { (tests[0].host) }
            @match &tests[0].device {
                Some(device) => {
                    td { (device.name.as_deref().unwrap_or("not named")) }
                    td { code { (device.target) } } td { code { (device.node) } } td { (device.driver) }
                },
                None => td.aside colspan="4" { "no GPU used" },
            }
            td { (tests.len()) }
        }
    }
}
