//! An installed tree as data. Each file is judged by its content.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_offload::Format;
use rocsmith_store::tree;
use rocsmith_target::TargetList;

use super::elf;

/// By path from the root, such as `usr/bin/demo`. Folders that hold something are implied.
pub(crate) type Files = BTreeMap<String, Entry>;

#[derive(Debug, Clone)]
pub(crate) enum Entry {
    /// An empty one.
    Folder,
    Link(String),
    File(File),
}

#[derive(Debug, Clone)]
pub(crate) struct File {
    pub data: Data,
    pub kind: Kind,
    pub executable: bool,
    pub gpus: TargetList,
}

#[derive(Debug, Clone)]
pub(crate) enum Data {
    At(PathBuf),
    Made(Vec<u8>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Kind {
    Library {
        soname: Option<String>,
    },
    Program,
    /// A static library, an object file, or code for another CPU.
    Unlinked,
    /// A bare code object or bundle, which tools for host binaries would damage.
    DeviceCode,
    Other,
}

impl Entry {
    pub fn as_file(&self) -> Option<&File> {
        match self {
            Entry::File(file) => Some(file),
            Entry::Folder | Entry::Link(_) => None,
        }
    }

    pub fn made(bytes: impl Into<Vec<u8>>) -> Entry {
        Entry::plain(Data::Made(bytes.into()))
    }

    pub fn copy_of(path: &Path) -> Entry {
        Entry::plain(Data::At(path.into()))
    }

    fn plain(data: Data) -> Entry {
        Entry::File(File { data, kind: Kind::Other, executable: false, gpus: Default::default() })
    }
}

impl File {
    /// Whether it is a program or a shared library for this CPU.
    pub fn is_linked(&self) -> bool {
        matches!(self.kind, Kind::Library { .. } | Kind::Program)
    }

    pub fn text(&self) -> Result<String> {
        Ok(match &self.data {
            Data::At(path) => String::from_utf8_lossy(&fs_err::read(path)?).into(),
            Data::Made(bytes) => String::from_utf8_lossy(bytes).into(),
        })
    }

    /// Like [`Self::write_to`], for a copy that is only read: it may be a hard link.
    pub fn share_as(&self, path: &Path) -> Result<()> {
        match &self.data {
            Data::At(from) if std::fs::hard_link(from, path).is_ok() => Ok(()),
            _ => self.write_to(path),
        }
    }

    pub fn write_to(&self, path: &Path) -> Result<()> {
        let mut copy = fs_err::File::create(path)?;
        match &self.data {
            Data::At(from) => std::io::copy(fs_err::File::open(from)?.file_mut(), copy.file_mut()),
            Data::Made(bytes) => std::io::copy(&mut bytes.as_slice(), &mut copy),
        }?;
        Ok(())
    }
}

/// `gpus` has the GPU code that was found in the tree, by path.
pub(super) fn read(root: &Path, gpus: &BTreeMap<String, TargetList>) -> Result<Files> {
    let mut files = Files::new();
    for (path, metadata) in tree::list(root)? {
        let (name, path) = (portable(&path)?, root.join(path));
        let entry = if metadata.is_dir() {
            Entry::Folder
        } else if metadata.is_symlink() {
            Entry::Link(portable(&fs_err::read_link(&path)?)?)
        } else {
            Entry::File(File {
                kind: kind(&path)?,
                executable: tree::is_executable(&metadata),
                gpus: gpus.get(&name).cloned().unwrap_or_default(),
                data: Data::At(path),
            })
        };
        files.remove(folder_of(&name));
        files.insert(name, entry);
    }
    Ok(files)
}

fn kind(path: &Path) -> Result<Kind> {
    Ok(match Format::of(&rocsmith_offload::read_head(fs_err::File::open(path)?)?) {
        Some(format) if format.is_device_only() => Kind::DeviceCode,
        Some(Format::HostElf) => elf::kind(path)?,
        Some(Format::Archive) => Kind::Unlinked,
        _ => Kind::Other,
    })
}

/// Both dpkg and rpm list files as lines of UTF-8.
pub(super) fn portable(path: &Path) -> Result<String> {
    let text = path.to_str().filter(|text| !text.contains(char::is_control));
    text.map(str::to_string).ok_or_else(|| {
        Error::failed(format!("a package cannot hold a file named {path:?}"))
            .help("rename it: names must be UTF-8, without line breaks or other control characters")
    })
}

/// Programs load a library by its SONAME, and not every build system installs that link.
pub(super) fn add_soname_links(files: &mut Files, libdir: &str) {
    let link = |(path, entry): (&String, &Entry)| match &entry.as_file()?.kind {
        Kind::Library { soname: Some(soname) } if super::is_public(path, libdir) => {
            Some((format!("{}/{soname}", folder_of(path)), Entry::Link(file_name(path).into())))
        }
        _ => None,
    };
    for (path, link) in files.iter().filter_map(link).collect::<Vec<_>>() {
        files.entry(path).or_insert(link);
    }
}

/// The file that `path` leads to, following links as the installed system would.
pub(super) fn resolve<'a>(files: &'a Files, path: &str) -> Option<&'a File> {
    const MOST_LINKS: usize = 40;
    let mut path = path.to_string();
    for _ in 0..MOST_LINKS {
        match files.get(&path)? {
            Entry::Link(target) => path = link_destination(&path, target),
            entry => return entry.as_file(),
        }
    }
    None
}

/// The path from the root that a link at `path` with the text `target` names.
pub(super) fn link_destination(path: &str, target: &str) -> String {
    let start = if target.starts_with('/') { "" } else { folder_of(path) };
    let mut parts = Vec::new();
    for part in start.split('/').chain(target.split('/')) {
        match part {
            "" | "." => {}
            ".." => parts.truncate(parts.len().saturating_sub(1)),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

pub(crate) fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub(crate) fn is_below(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
}
