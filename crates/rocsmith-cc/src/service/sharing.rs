//! Single compiles in the remote cache. A command line's records form a list there, and each result
//! is an entry. Precompiled headers stay here: they are large, and hold this machine's paths.

use std::io::Read;
use std::path::Path;

use rocsmith_diagnostic::Result;
use rocsmith_os::path::forward_slashes;
use rocsmith_store::{Area, MOST_LISTED, Store, hash_file};

use crate::cache::{Record, newest_first};

const PRECOMPILED_HEADER_MAGIC: [u8; 4] = *b"CPCH";

/// Whether the remote had the result `name`, which is then in the cache.
pub(super) fn fetch_blob(store: &Store, name: &Path) -> Result<bool> {
    let scratch = store.scratch()?;
    let (staged, text) = (scratch.path().join("file"), name.to_string_lossy());
    let is_sound = store.remote().is_some_and(|it| it.fetch(Area::Compiles, &text, &staged))
        && hash_file(&staged).is_ok_and(|hash| name.ends_with(hash));
    if is_sound {
        store.publish(&staged, &store.path(Area::Compiles, text))?;
    }
    Ok(is_sound)
}

/// If `name` is a record, offers it with its result.
pub(super) fn offer(store: &Store, name: &Path, is_new: bool) -> Option<()> {
    let remote = store.remote()?;
    let list = forward_slashes(name.parent().filter(|list| list.starts_with("records"))?);
    let file = store.folder(Area::Compiles).join(name);
    let blob = Record::unpack(&std::fs::read(&file).ok()?)?.blob_name();
    let mut offer = store.offer_of(Area::Compiles, super::checked(&blob).ok()?.display(), is_new);
    let mut magic = [0; 4];
    std::fs::File::open(&offer.path).ok()?.read_exact(&mut magic).ok()?;
    offer.listed_in = Some((list, file));
    (magic != PRECOMPILED_HEADER_MAGIC).then(|| remote.offer(offer))
}

/// Offers the store's remote every single compile that the store has.
pub fn offer_compiles(store: &Store) {
    let keys = std::fs::read_dir(store.path(Area::Compiles, "records")).into_iter().flatten();
    for key in keys.flatten() {
        for record in newest_first(&key.path()).iter().take(MOST_LISTED).rev() {
            offer(
                store,
                &Path::new("records").join(key.file_name()).join(record.file_name()),
                false,
            );
        }
    }
}
