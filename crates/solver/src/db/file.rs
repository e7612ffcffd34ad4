//! One database file. Writers take turns and replace it whole, so readers need no lock.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use rocsmith_os::fs;

use super::names::Kind;
use super::text::{Item, Records, Text, is_part};
use super::{Warn, invalid};

/// Two versions of a file that are closer in time than this may have the same stamp.
const COARSEST_FILE_CLOCK: Duration = Duration::from_secs(2);

pub struct DbFile {
    path: PathBuf,
    kind: Kind,
    warn: Warn,
    cache: Mutex<Cache>,
}

#[derive(Default)]
struct Cache {
    /// The file that `records` are known to be those of.
    stamp: Option<Stamp>,
    records: Records,
    last_warning: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
struct Stamp {
    status: fs::Status,
    length: u64,
}

impl Stamp {
    fn of(path: &Path) -> io::Result<Stamp> {
        let metadata = path.metadata()?;
        Ok(Stamp { status: fs::status(path, &metadata)?, length: metadata.len() })
    }

    /// Whether any later change will give another stamp.
    fn is_settled(&self) -> bool {
        let age = SystemTime::now().duration_since(self.status.changed);
        age.is_ok_and(|age| age > COARSEST_FILE_CLOCK)
    }
}

impl DbFile {
    pub fn new(path: PathBuf, kind: Kind, warn: Warn) -> DbFile {
        DbFile { path, kind, warn, cache: Mutex::default() }
    }

    /// Its well-formed items, as the file has them now.
    pub fn record(&self, key: &str) -> Vec<Item> {
        // A panic cannot leave the cache half changed.
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let stamp = Stamp::of(&self.path).ok();
        if stamp.is_none() || stamp != cache.stamp {
            let stamp = stamp.filter(Stamp::is_settled);
            let (records, warning) = self.read_leniently();
            if let Some(warning) = warning.as_ref().filter(|_| warning != cache.last_warning) {
                (self.warn)(warning);
            }
            *cache = Cache { stamp, records, last_warning: warning };
        }
        cache.records.by_key.get(key).cloned().unwrap_or_default()
    }

    fn read_leniently(&self) -> (Records, Option<String>) {
        let path = self.path.display();
        let records = match read(&self.path) {
            Ok(text) => text.records(self.kind),
            Err(cause) => return (Records::default(), Some(format!("ignoring {path}: {cause}"))),
        };
        let warning = records.malformed_lines.split_first().map(|(first, more)| {
            let more =
                if more.is_empty() { "".into() } else { format!(", and {} more", more.len()) };
            format!("{path}:{first}: skipping a malformed record{more}")
        });
        (records, warning)
    }

    /// The items of the solvers in `dropped` go in the same write.
    pub fn store(&self, key: &str, items: &[Item], dropped: &[&str]) -> io::Result<()> {
        if !is_part(key) {
            return Err(invalid(format!("{key:?} cannot be the key of a database record")));
        }
        if let Some(Item { id, values }) = items.iter().find(|it| !it.is_well_formed(self.kind)) {
            return Err(invalid(format!("a database cannot hold {values:?} for {id:?}")));
        }
        if items.is_empty() && (dropped.is_empty() || self.record(key).is_empty()) {
            return Ok(());
        }
        edit(&self.path, |text| {
            dropped.iter().for_each(|id| text.unset(key, id));
            items.iter().for_each(|item| text.set(key, item));
        })
    }
}

/// A file that is not there is empty.
pub fn read(path: &Path) -> io::Result<Text> {
    match fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Text::decode(b""),
        bytes => Text::decode(&bytes?),
    }
}

/// No other writer comes between the reading and the writing.
pub fn edit(path: &Path, change: impl FnOnce(&mut Text)) -> io::Result<()> {
    let attempt = || {
        std::fs::create_dir_all(path.parent().unwrap_or(path))?;
        // A link to a shared file stays one, and all who write through one take the same lock.
        let path = rocsmith_os::path::canonicalize(path).unwrap_or_else(|_| path.into());
        let _lock = Lock::take(&path)?;
        let mut text = read(&path)?;
        change(&mut text);
        replace(&path, &text.encode())
    };
    attempt().map_err(|cause: io::Error| {
        io::Error::new(cause.kind(), format!("cannot update {}: {cause}", path.display()))
    })
}

/// On a file beside the database, which itself is replaced. The system lets go when its holder dies.
pub(super) struct Lock(pub(super) File);

impl Lock {
    pub(super) fn take(path: &Path) -> io::Result<Lock> {
        let path = path.with_added_extension("lock");
        // NFS locks only what is open for writing. Elsewhere, reading another user's file will do.
        let file = match File::options().write(true).create(true).truncate(false).open(&path) {
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied => {
                File::open(&path).map_err(|_| cause)
            }
            opened => opened,
        }?;
        loop {
            match file.lock() {
                // The program that loaded this library may have signal handlers.
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                locked => return locked.map(|()| Lock(file)),
            }
        }
    }
}

/// Closing is not enough: a child that was forked meanwhile has the file open too.
impl Drop for Lock {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}

/// Only for the holder of the lock, so one name serves.
fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let draft = path.with_added_extension("new");
    let write = || {
        // A killed writer's draft may be another user's.
        let _ = fs::remove_file(&draft);
        let mut file = fs::create(&draft)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        drop(file);
        if let Ok(old) = path.metadata() {
            fs::set_mode(&draft, fs::mode(&old))?;
        }
        fs::rename(&draft, path)
    };
    write().inspect_err(|_| drop(fs::remove_file(&draft)))
}
