//! The remote cache of a launcher on its own. A build starts thousands of those, so they leave word
//! of trouble in the cache: one of them warns, and the others do not wait for a dead server.

use std::io::Write;
use std::time::Duration;

use rocsmith_remote::{FaultKind, News, RemoteCache, Settings, URL_VARIABLE, Variables};
use rocsmith_store::{Area, Inputs, Store, write_atomically};

use crate::NAME;

const PAUSE_MINUTES: u64 = 5;

/// `None` if there is none, or it is not to be asked at present.
pub(super) fn open(store: &Store) -> Option<RemoteCache> {
    let settings = Settings::read(None, false, Variables::OF_PROCESS);
    let settings = settings.unwrap_or_else(|error| {
        warn_once(store, "settings", &format!("compiling without the remote cache: {error}"));
        None
    });
    let settings = settings.filter(|_| !is_recent(store, &marker("unavailable")))?;
    let store = store.clone();
    Some(RemoteCache::new(settings, move |news| match news {
        News::Trouble(fault) if fault.kind == FaultKind::Unavailable => {
            let text = format!("{fault}\nnote: it is asked again in {PAUSE_MINUTES} minutes");
            warn_once(&store, "unavailable", &text);
        }
        // Asking again costs little, and works as soon as the cause is mended.
        News::Trouble(fault) => warn_once(&store, &format!("{:?}", fault.kind), &fault.to_string()),
        News::LargeDownload { .. } => {}
    }))
}

fn marker(trouble: &str) -> String {
    let mut inputs = Inputs::default();
    inputs.add("trouble", trouble).add_each("remote", std::env::var(URL_VARIABLE));
    format!("remote-{}", inputs.key())
}

fn is_recent(store: &Store, marker: &str) -> bool {
    let time = store.path(Area::Compiles, marker).metadata().and_then(|it| it.modified());
    time.is_ok_and(|it| it.elapsed().is_ok_and(|age| age < Duration::from_mins(PAUSE_MINUTES)))
}

fn warn_once(store: &Store, trouble: &str, text: &str) {
    let marker = marker(trouble);
    let _alone = store.lock(Area::Compiles, &marker);
    if !is_recent(store, &marker) {
        // At worst, the next launcher warns too.
        let _ = write_atomically(&store.path(Area::Compiles, &marker), "");
        let _ = std::io::stderr().write_all(format!("{NAME}: warning: {text}\n").as_bytes());
    }
}
