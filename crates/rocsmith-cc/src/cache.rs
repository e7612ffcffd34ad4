//! The cache of single compiles, as a launcher sees it: read directly, written through the service.
//!
//! `blobs/HASH` holds results. `records/KEY/HASH` holds one outcome of the command line `KEY`: the
//! files that it read, and their digest. `notes/KEY` holds measurements and tools' hashes.

use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Context, Result};
use rocsmith_store::{Key, hash_bytes, hash_file};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::client::Client;
use crate::job::Job;
use crate::reads::Reader;
use crate::relocation::Relocation;

/// Each edit of a header adds a record to a key. Looking through old ones is not worth the time.
const MOST_RECORDS_TRIED: usize = 16;

#[derive(Serialize, Deserialize)]
struct Record {
    files: Vec<String>,
    digest: Key,
    blob: String,
    messages: String,
}

/// What a pass made, whether just now or earlier.
pub(crate) struct Made {
    pub(crate) file: PathBuf,
    pub(crate) reads: Vec<String>,
    pub(crate) messages: String,
}

pub(crate) struct Cache<'a> {
    pub(crate) dir: &'a Path,
    pub(crate) client: &'a Client,
    pub(crate) reader: Reader,
}

impl Cache<'_> {
    /// Also returns the names of the cache's files that the result came from.
    pub(crate) fn find(
        &self,
        key: &Key,
        frontend: &Job,
        relocation: &Relocation,
    ) -> Option<(Made, Vec<String>)> {
        let folder = format!("records/{key}");
        let mut entries: Vec<_> =
            std::fs::read_dir(self.dir.join(&folder)).ok()?.flatten().collect();
        entries.sort_by_cached_key(|entry| {
            std::cmp::Reverse(entry.metadata().and_then(|metadata| metadata.modified()).ok())
        });
        entries.iter().take(MOST_RECORDS_TRIED).find_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            let packed =
                std::fs::read(entry.path()).ok().filter(|packed| hash_bytes(packed) == name)?;
            let record: Record =
                serde_json::from_slice(&zstd::decode_all(&packed[..]).ok()?).ok()?;
            let reads: Vec<_> = record.files.iter().map(|file| relocation.local(file)).collect();
            self.reader
                .digest(frontend, &reads, relocation)
                .ok()
                .filter(|digest| digest.key == record.digest)?;
            let blob = format!("blobs/{}", record.blob);
            let file = self.dir.join(&blob);
            hash_file(&file).ok().filter(|hash| *hash == record.blob)?;
            Some((
                Made { file, reads, messages: relocation.local(&record.messages) },
                vec![format!("{folder}/{name}"), blob],
            ))
        })
    }

    pub(crate) fn keep(
        &self,
        key: &Key,
        made: &Made,
        digest: Key,
        relocation: &Relocation,
    ) -> Result<()> {
        let (blob, contents) = (hash_file(&made.file)?, fs_err::File::open(&made.file)?);
        self.client.put(format!("blobs/{blob}"), contents.metadata()?.len(), contents)?;
        let record = Record {
            files: made.reads.iter().map(|file| relocation.portable_path(file)).collect(),
            digest,
            blob,
            messages: relocation.portable_text(&made.messages),
        };
        let packed =
            zstd::encode_all(&serde_json::to_vec(&record).context("encoding a record")?[..], 1)?;
        self.client.put(
            format!("records/{key}/{}", hash_bytes(&packed)),
            packed.len() as u64,
            &packed[..],
        )
    }

    pub(crate) fn read_note<T: DeserializeOwned>(&self, key: &Key) -> Option<T> {
        serde_json::from_slice(&std::fs::read(self.dir.join(format!("notes/{key}"))).ok()?).ok()
    }

    /// A note only saves time, so failing to write one is no error.
    pub(crate) fn write_note(&self, key: &Key, note: &impl Serialize) {
        if let Ok(json) = serde_json::to_vec(note) {
            let _ = self.client.put(format!("notes/{key}"), json.len() as u64, &json[..]);
        }
    }
}
