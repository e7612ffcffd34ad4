//! The remote as a store sees it: fetches at once, uploads in the background, and never fails.

use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use rocsmith_store::{Area, MOST_LISTED, Offer, Remote, hash_bytes, tree};
use serde::Serialize;

use crate::client::Client;
use crate::health::{Direction, Health};
use crate::objects::{Objects, name_of};
use crate::uploads::{Uploads, locked};
use crate::{Fault, FaultKind, Settings};

const LARGE_BYTES: u64 = 64 << 20;

/// What a run has exchanged with the remote. Entries are counted by their area's name.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Traffic {
    pub url: String,
    pub read_only: bool,
    pub fetched: BTreeMap<&'static str, u64>,
    pub uploaded: BTreeMap<&'static str, u64>,
    /// Entries that a fault kept from being uploaded, or from being looked for to that end.
    pub not_uploaded: u64,
    pub bytes_received: u64,
    pub bytes_sent: u64,
    pub warnings: Vec<String>,
}

/// What the user should hear at once.
pub enum News<'a> {
    /// Each kind of trouble is told once.
    Trouble(&'a Fault),
    /// It starts now, and has about this size.
    LargeDownload { bytes: u64 },
}

#[derive(Clone)]
pub struct RemoteCache(Arc<Shared>);

struct Shared {
    client: Client,
    tell: Box<dyn Fn(News<'_>) + Send + Sync>,
    health: Mutex<Health>,
    uploads: Arc<Uploads>,
    traffic: Mutex<Traffic>,
    fetched: Mutex<HashSet<String>>,
    /// The objects, and the items of lists, that this run has seen on the server or put there.
    held: Mutex<HashSet<String>>,
    /// Keep this run's own threads from overwriting each other's additions to a list.
    list_locks: [Mutex<()>; 16],
}

impl RemoteCache {
    pub fn new(settings: Settings, tell: impl Fn(News<'_>) + Send + Sync + 'static) -> RemoteCache {
        let none = BTreeMap::from([Area::Components, Area::Compiles].map(|it| (it.name(), 0)));
        let traffic = Mutex::new(Traffic {
            url: settings.url.clone(),
            read_only: settings.is_read_only,
            fetched: none.clone(),
            uploaded: none,
            ..Traffic::default()
        });
        let (client, tell) = (Client::new(settings), Box::new(tell));
        let (health, uploads, fetched, held, list_locks) = Default::default();
        RemoteCache(Arc::new(Shared {
            client,
            tell,
            health,
            uploads,
            traffic,
            fetched,
            held,
            list_locks,
        }))
    }

    pub fn settings(&self) -> &Settings {
        &self.0.client.settings
    }

    pub fn is_uploading(&self) -> bool {
        !self.0.uploads.is_idle()
    }

    /// Waits for the uploads. Call it before the process ends.
    pub fn finish(&self) -> Traffic {
        let Shared { client, health, uploads, traffic, .. } = &*self.0;
        uploads.wait();
        Traffic {
            bytes_received: client.received.load(Ordering::Relaxed),
            bytes_sent: client.sent.load(Ordering::Relaxed),
            warnings: locked(health).warnings.clone(),
            ..locked(traffic).clone()
        }
    }
}

impl Shared {
    /// `None` if the remote has been given up, or `work` met a fault.
    fn attempt<T>(
        &self,
        direction: Direction,
        work: impl FnOnce(&Objects<'_>) -> Result<T, Fault>,
    ) -> Option<T> {
        let may_go_on = || match locked(&self.health).allows(direction) {
            true => self.client.check_pace(),
            false => Err(Fault::new(FaultKind::Unavailable, "it was given up")),
        };
        let fault = match work(&Objects { client: &self.client, may_go_on: &may_go_on }) {
            Ok(value) => return Some(value),
            Err(fault) => fault,
        };
        let news = locked(&self.health).suffer(direction, fault, &self.client.settings.url);
        news.iter().map(News::Trouble).for_each(&self.tell);
        None
    }

    fn is_held(&self, name: &str) -> bool {
        locked(&self.held).contains(name)
    }

    /// A damaged object counts as absent, and so is replaced. `None` if the remote cannot be asked.
    fn peek(&self, name: &str) -> Option<Vec<Vec<u8>>> {
        if !locked(&self.health).allows(Direction::Up) {
            return None;
        }
        self.attempt(Direction::Down, |objects| match objects.get_list(name) {
            Err(fault) if fault.kind == FaultKind::Damaged => Ok(Vec::new()),
            other => other,
        })
    }

    /// Whether anything had to be sent.
    fn deliver(&self, offer: &Offer) -> Option<bool> {
        let name = name_of(offer.area, &offer.name);
        let Some((list, item)) = &offer.listed_in else {
            let is_there = self.is_held(&name) || (!offer.is_new && !self.peek(&name)?.is_empty());
            return if is_there { Some(false) } else { self.upload(&name, offer).map(|()| true) };
        };
        let list = name_of(offer.area, list);
        let item = self.attempt(Direction::Up, |_| fs_err::read(item).map_err(Fault::local))?;
        let is_listed = self.is_held(&item_name(&list, &item));
        if is_listed && (self.is_held(&name) || !offer.is_new) {
            return Some(false);
        }
        if !offer.is_new && self.peek(&list)?.contains(&item) {
            return Some(false);
        }
        if !self.is_held(&name) {
            self.upload(&name, offer)?;
        }
        let stripe = BuildHasherDefault::<DefaultHasher>::new().hash_one(&list) as usize;
        let _alone = locked(&self.list_locks[stripe % self.list_locks.len()]);
        // Read as late as can be. An item that another machine adds meanwhile is lost: a miss.
        let mut items = self.peek(&list)?;
        items.retain(|other| *other != item);
        items.insert(0, item);
        items.truncate(MOST_LISTED);
        self.attempt(Direction::Up, |objects| objects.put_list(&list, &items))?;
        locked(&self.held).insert(item_name(&list, &items[0]));
        Some(true)
    }

    fn upload(&self, name: &str, offer: &Offer) -> Option<()> {
        self.attempt(Direction::Up, |objects| {
            (objects.may_go_on)()?;
            if !offer.is_intact() {
                return Err(Fault::local(format!("{} is damaged here", offer.path.display()))
                    .help("`rocsmith cache verify` drops damaged entries"));
            }
            objects.upload(name, &offer.path)
        })?;
        locked(&self.held).insert(name.into());
        Some(())
    }
}

fn item_name(list: &str, item: &[u8]) -> String {
    format!("{list} {}", hash_bytes(item))
}

impl Remote for RemoteCache {
    fn holds(&self, area: Area, name: &str) -> bool {
        let head = self.0.attempt(Direction::Down, |it| it.get_list(&name_of(area, name)));
        head.is_some_and(|items| !items.is_empty())
    }

    fn fetch(&self, area: Area, name: &str, to: &Path) -> bool {
        let name = name_of(area, name);
        let announce = |bytes| {
            if bytes >= LARGE_BYTES {
                (self.0.tell)(News::LargeDownload { bytes });
            }
        };
        if self.0.attempt(Direction::Down, |objects| objects.download(&name, to, announce))
            != Some(true)
        {
            // What is left is in a scratch folder, which goes in any case.
            let _ = tree::remove(to);
            return false;
        }
        *locked(&self.0.traffic).fetched.entry(area.name()).or_default() += 1;
        locked(&self.0.fetched).insert(name.clone());
        locked(&self.0.held).insert(name);
        true
    }

    fn has_fetched(&self, area: Area, name: &str) -> bool {
        locked(&self.0.fetched).contains(&name_of(area, name))
    }

    fn list(&self, area: Area, name: &str) -> Vec<Vec<u8>> {
        let name = name_of(area, name);
        let items = self.0.attempt(Direction::Down, |it| it.get_list(&name)).unwrap_or_default();
        locked(&self.0.held).extend(items.iter().map(|item| item_name(&name, item)));
        items
    }

    fn offer(&self, offer: Offer) {
        if self.settings().is_read_only {
            return;
        }
        let shared = self.0.clone();
        self.0.uploads.add(move || {
            let was_sent = shared.deliver(&offer);
            let mut traffic = locked(&shared.traffic);
            match was_sent {
                Some(true) => *traffic.uploaded.entry(offer.area.name()).or_default() += 1,
                Some(false) => {}
                None => traffic.not_uploaded += 1,
            }
        });
    }
}
