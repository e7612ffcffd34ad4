//! A tar archive, alone or inside a deb.

use std::io::{BufRead, BufReader, Read};

use super::compression::{decompressed, with_decompressed};
use super::{Contents, Stop, read_bytes};

/// Whether `input` starts with a tar header, compressed or not.
pub(super) fn is_one(input: impl Read) -> bool {
    const MAGIC: &[u8] = b"ustar";
    const MAGIC_END: u64 = 262;
    decompressed(&mut BufReader::new(input))
        .and_then(|mut plain| read_bytes(&mut plain, MAGIC_END))
        .is_ok_and(|header| header.ends_with(MAGIC))
}

pub(super) fn read(input: &mut dyn BufRead, contents: &mut Contents) -> Result<(), Stop> {
    with_decompressed(input, |tar| read_members(tar, contents))
}

pub(super) fn read_members(tar: &mut dyn Read, contents: &mut Contents) -> Result<(), Stop> {
    for entry in tar::Archive::new(tar).entries()? {
        let mut entry = entry?;
        let (name, size) = (entry.path_bytes().into_owned(), entry.size());
        match entry.header().entry_type() {
            tar::EntryType::Regular => contents.add_file(&name, &mut entry, size)?,
            tar::EntryType::Link => {
                contents.add_hard_link(&name, &entry.link_name_bytes().unwrap_or_default())?;
            }
            _ => {}
        }
    }
    Ok(())
}
