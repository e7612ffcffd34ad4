//! `cache`: stats, gc, verify, push and clear.

use std::collections::BTreeMap;

use rocsmith_cc::Counts;
use rocsmith_diagnostic::{Error, Reporter, Result};
use rocsmith_store::{Area, Store};
use serde_json::json;

use crate::cli::CacheVerb;
use crate::{Console, Invocation, size};

pub(super) fn run(invocation: &Invocation<'_>, verb: &CacheVerb) -> Result<()> {
    let (store, console) = (invocation.store()?, invocation.console);
    let dir = store.dir().display().to_string();
    match *verb {
        CacheVerb::Stats => stats(&store, console),
        CacheVerb::Gc { max_size } => {
            let dropped = store.shrink_to(max_size)?;
            let text =
                format!("dropped {} entries, {}", dropped.entries, size::show(dropped.bytes));
            console.answer(&json!({ "cache": dir, "dropped": dropped }), text)
        }
        CacheVerb::Verify => {
            let (checked, damaged) = store.drop_damaged()?;
            let damaged: Vec<_> = damaged.iter().map(|path| path.display().to_string()).collect();
            console.answer(
                &json!({ "cache": dir, "checked": checked, "damaged": damaged }),
                format!("checked {checked} entries"),
            )?;
            match damaged.len() {
                0 => Ok(()),
                count => Err(Error::failed(format!("{count} damaged entries were dropped"))
                    .detail(damaged.join("\n"))
                    .help("the next build makes them again")),
            }
        }
        CacheVerb::Push => push(&store, console),
        CacheVerb::Clear { all } => {
            store.clear(if all { &Area::ALL } else { Area::BUILT })?;
            console.note(&match all {
                true => format!("cleared {dir}"),
                false => format!("cleared the built results in {dir}; `--all` clears environments and downloads too"),
            });
            if store.remote().is_some() {
                console
                    .note("the remote cache is as it was; `--remote-cache off` builds without it");
            }
            console.answer(&json!({ "cache": dir, "all": all }), "")
        }
    }
}

/// Unlike a build, it fails if the remote does.
fn push(store: &Store, console: &Console) -> Result<()> {
    let Some(remote) = console.sharing.remote().filter(|it| !it.settings().is_read_only) else {
        return Err(Error::bad_input("there is no remote cache to write to")
            .help("name one with `--remote-cache`, without `--offline` and the read-only mode"));
    };
    store.offer_all()?;
    rocsmith_cc::offer_compiles(store);
    console.answer(&json!({ "cache": store.dir().to_string_lossy() }), "")?;
    let traffic = remote.finish();
    if traffic.not_uploaded > 0 {
        return Err(Error::failed("the remote cache still lacks some entries")
            .help("mend what the warning names, and push again"));
    }
    if traffic.bytes_sent == 0 {
        console.note("the remote cache lacks nothing that this one has");
    }
    Ok(())
}

fn stats(store: &Store, console: &Console) -> Result<()> {
    let (mut areas, mut text) = (BTreeMap::new(), format!("{}\n", store.dir().display()));
    for area in Area::ALL {
        let usage = store.usage(area)?;
        text += &format!(
            "{:11} {:>10} in {} entries\n",
            area.name(),
            size::show(usage.bytes),
            usage.entries
        );
        areas.insert(area.name(), usage);
    }
    let (bytes, passes) = (areas.values().map(|usage| usage.bytes).sum(), Counts::totals(store));
    text += &format!("{:11} {:>10}\n{passes}", "in all", size::show(bytes));
    console.answer(&json!({ "cache": store.dir().to_string_lossy(), "bytes": bytes, "areas": areas, "passes": passes }), text)
}
