//! A file or folder as a tar stream, and back. Unpacking writes only where it was told to.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::io::{Read, Write};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use rocsmith_diagnostic::{Error, Result};
use rocsmith_store::tree;
use tar::{EntryType, Header};

/// What the packed file or folder itself is called in the stream.
const TOP: &str = "entry";

/// Keeps modes and the text of links. Owners and times are those of the unpacking.
pub(crate) fn pack(path: &Path, to: impl Write) -> Result<()> {
    let mut tar = tar::Builder::new(to);
    let top = fs_err::metadata(path)?;
    append(&mut tar, TOP.as_ref(), path, &top)?;
    if top.is_dir() {
        for (name, metadata) in tree::list(path)? {
            append(&mut tar, &Path::new(TOP).join(&name), &path.join(&name), &metadata)?;
        }
    }
    Ok(tar.finish()?)
}

fn append(
    tar: &mut tar::Builder<impl Write>,
    name: &Path,
    path: &Path,
    metadata: &Metadata,
) -> Result<()> {
    let mut header = Header::new_gnu();
    header.set_mode(tree::mode(metadata));
    header.set_size(if metadata.is_file() { metadata.len() } else { 0 });
    if metadata.is_file() {
        return Ok(tar.append_data(&mut header, name, fs_err::File::open(path)?)?);
    }
    header.set_entry_type(if metadata.is_dir() {
        EntryType::Directory
    } else {
        EntryType::Symlink
    });
    if metadata.is_symlink() {
        let target = fs_err::read_link(path)?;
        // `append_link` would tidy a short target, and writes a long one as it is.
        if header.set_link_name_literal(target.as_os_str().as_encoded_bytes()).is_err() {
            return Ok(tar.append_link(&mut header, name, target)?);
        }
    }
    Ok(tar.append_data(&mut header, name, std::io::empty())?)
}

/// Makes `to`. Each item must be new, and lie in a folder that this stream has made: so no path
/// leads out, and nothing is written through a link.
pub(crate) fn unpack(from: impl Read, to: &Path) -> Result<()> {
    let mut folders: BTreeMap<PathBuf, u32> = BTreeMap::new();
    for item in tar::Archive::new(from).entries()? {
        let mut item = item?;
        let (name, kind) = (item.path()?.into_owned(), item.header().entry_type());
        let is_plain = name.components().all(|part| matches!(part, Component::Normal(_)));
        let below = name.strip_prefix(TOP).ok().filter(|_| is_plain);
        let path = below.map(|below| to.iter().chain(below).collect::<PathBuf>());
        let is_inside = |path: &PathBuf| match path == to {
            true => kind != EntryType::Symlink,
            false => path.parent().is_some_and(|parent| folders.contains_key(parent)),
        };
        let path = path.filter(is_inside).ok_or_else(|| Error::failed("a path leads out of it"))?;
        let mode = item.header().mode()? & 0o7777;
        match kind {
            EntryType::Directory => {
                fs_err::create_dir(&path)?;
                folders.insert(path, mode);
            }
            EntryType::Symlink => tree::symlink(&item.link_name()?.unwrap_or_default(), &path)?,
            EntryType::Regular => {
                let mut file = fs_err::File::create_new(&path)?;
                if std::io::copy(&mut item, &mut file)? != item.size() {
                    return Err(Error::failed("it ends early"));
                }
                // Exactly, as after a build: a staged copy is told from another by its times.
                file.file().set_modified(SystemTime::now())?;
                tree::set_mode(&path, mode)?;
            }
            _ => return Err(Error::failed("it holds what is neither file, folder nor link")),
        }
    }
    if !to.exists() {
        return Err(Error::failed("it is empty"));
    }
    // Last, since a folder's mode may forbid filling it.
    folders.iter().rev().try_for_each(|(path, mode)| tree::set_mode(path, *mode))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Items as kind, name and a link's target.
    fn stream(items: &[(EntryType, &str, &str)]) -> Vec<u8> {
        let mut tar = tar::Builder::new(Vec::new());
        for (kind, name, target) in items {
            let mut header = Header::new_gnu();
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.set_link_name_literal(target).unwrap();
            header.set_entry_type(*kind);
            header.set_mode(0o755);
            header.set_size(0);
            header.set_cksum();
            tar.append(&header, std::io::empty()).unwrap();
        }
        tar.into_inner().unwrap()
    }

    #[test]
    fn nothing_is_written_outside() {
        use EntryType::{Directory, Fifo, Link, Regular, Symlink};
        let (top, up) = ((Directory, "entry", ""), (Symlink, "entry/up", ".."));
        let dir = tempfile::tempdir().unwrap();
        let (to, absolute) = (dir.path().join("to"), format!("{}/out", dir.path().display()));
        for items in [
            &[top, (Regular, "entry/../out", "")][..],
            &[top, (Regular, &absolute, "")],
            &[top, (Regular, "out", "")],
            &[top, up, (Regular, "entry/up/out", "")],
            &[top, up, (Directory, "entry/up", ""), (Regular, "entry/up/out", "")],
            &[top, (Symlink, "entry/a", "../out"), (Regular, "entry/a", "")],
            &[(Symlink, "entry", "."), (Regular, "entry/out", "")],
            &[top, (Link, "entry/a", "../out")],
            &[top, (Fifo, "entry/a", "")],
            &[],
        ] {
            assert!(unpack(&stream(items)[..], &to).is_err(), "{items:?}");
            tree::remove(&to).unwrap();
            assert!(tree::list(dir.path()).unwrap().is_empty(), "{items:?}");
        }
        unpack(&stream(&[top, up, (Regular, "entry/a", "")])[..], &to).unwrap();
    }

    #[test]
    fn a_tree_comes_back_as_it_was() {
        let dir = tempfile::tempdir().unwrap();
        let (from, to, long) = (dir.path().join("from"), dir.path().join("to"), "ä".repeat(90));
        for (name, mode) in [("bin/tool", 0o4755), (&format!("{long}/{long}"), 0o440)] {
            rocsmith_store::write_atomically(&from.join(name), name).unwrap();
            tree::set_mode(&from.join(name), mode).unwrap();
        }
        fs_err::create_dir(from.join("empty")).unwrap();
        tree::set_mode(&from.join("empty"), 0o1750).unwrap();
        // Windows lets few users make links, and tidies their text.
        #[cfg(unix)]
        for (link, target) in [("short", "./a//b/"), ("long", &format!("/{long}//./x"))] {
            tree::symlink(target.as_ref(), &from.join(link)).unwrap();
        }
        let mut packed = Vec::new();
        pack(&from, &mut packed).unwrap();
        unpack(&packed[..], &to).unwrap();
        let outline = |root: &Path| {
            Vec::from_iter(tree::list(root).unwrap().into_iter().map(|(name, it)| {
                let contents = tree::describe(&root.join(&name), &it).unwrap();
                (name, contents, tree::mode(&it))
            }))
        };
        assert_eq!(outline(&to), outline(&from));
    }
}
