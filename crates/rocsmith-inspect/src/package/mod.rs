//! Reads a package in one pass, without the distro's tools and without unpacking it.
//! A format's module only finds declarations and members, and hands them to [`Contents`].

mod compression;
mod cpio;
mod deb;
mod rpm;
mod rpm_header;
mod tarball;

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};

use rocsmith_diagnostic::{Error, Result};
use rocsmith_offload::{Damage, Format, GpuCode, read_head};
use tempfile::SpooledTempFile;

use crate::{File, Package};

/// A member up to this size is examined in memory, a larger one in a temporary file.
const MEMORY_LIMIT: usize = 16 << 20;
const BLOCK_SIZE: usize = 128 << 10;

#[derive(Clone, Copy)]
pub(crate) enum PackageFormat {
    Deb,
    Rpm,
    Tar,
}

impl PackageFormat {
    pub fn of(head: &[u8]) -> Option<PackageFormat> {
        let magics = [(deb::MAGIC, PackageFormat::Deb), (rpm::MAGIC, PackageFormat::Rpm)];
        magics.into_iter().find_map(|(magic, format)| head.starts_with(magic).then_some(format))
    }

    /// A compressed tar archive takes more than its first bytes to recognise.
    pub fn of_archive(input: impl Read) -> Option<PackageFormat> {
        tarball::is_one(input).then_some(PackageFormat::Tar)
    }

    /// The package called `path`, and its files. If it is damaged, it is itself one of them.
    pub fn read(
        self,
        input: impl Read,
        path: &str,
        member_prefix: &str,
    ) -> Result<(Package, Vec<File>)> {
        let mut input = BufReader::with_capacity(BLOCK_SIZE, input);
        let package = Package { path: path.into(), ..Package::default() };
        let mut contents = Contents { package, members: BTreeMap::new() };
        let outcome = match self {
            PackageFormat::Deb => deb::read(&mut input, &mut contents),
            PackageFormat::Rpm => rpm::read(&mut input, &mut contents),
            PackageFormat::Tar => tarball::read(&mut input, &mut contents),
        };
        let file = |name: String, code| File { path: name, package: Some(path.into()), code };
        let members = contents.members.into_iter();
        let mut files: Vec<File> =
            members.map(|(name, code)| file(format!("{member_prefix}{name}"), code)).collect();
        match outcome {
            Ok(()) => {}
            Err(Stop::Damaged(damage)) => files
                .push(file(path.into(), GpuCode { damage: vec![damage], ..GpuCode::default() })),
            Err(Stop::Failed(error)) => return Err(error),
        }
        Ok((contents.package, files))
    }
}

/// Why a package was not read to its end.
enum Stop {
    Damaged(Damage),
    /// The machine's fault, which says nothing about the package.
    Failed(Error),
}

impl Stop {
    fn damaged(problem: impl std::fmt::Display) -> Stop {
        Stop::Damaged(Damage::new(problem))
    }

    fn cut_short() -> Stop {
        io::Error::from(ErrorKind::UnexpectedEof).into()
    }

    fn spooling(cause: io::Error) -> Stop {
        let error = Error::failed(format!("cannot use a temporary file: {cause}"));
        Stop::Failed(error.help("set TMPDIR to a folder with room for the package's largest file"))
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Stop {
        // Decoders and parsers make up their own errors; only the system's have a number.
        match error.raw_os_error() {
            Some(_) => Stop::Failed(error.into()),
            None => Stop::Damaged(error.into()),
        }
    }
}

struct Contents {
    package: Package,
    members: BTreeMap<String, GpuCode>,
}

impl Contents {
    /// Consumes the next `size` bytes of `input` as a regular file.
    fn add_file(&mut self, name: &[u8], input: &mut dyn Read, size: u64) -> Result<(), Stop> {
        let mut input = input.take(size);
        let head = read_head(&mut input)?;
        // Section tables are at a file's end, and a stream cannot go back from there.
        let mut spool = Format::of(&head).map(|_| SpooledTempFile::new(MEMORY_LIMIT));
        let mut blocks = BufReader::with_capacity(BLOCK_SIZE, head.as_slice().chain(&mut input));
        while let block @ [_, ..] = blocks.fill_buf()? {
            if let Some(spool) = &mut spool {
                spool.write_all(block).map_err(Stop::spooling)?;
            }
            let count = block.len();
            blocks.consume(count);
        }
        if input.limit() > 0 {
            return Err(Stop::cut_short());
        }
        let code = spool.map(rocsmith_offload::read).transpose().map_err(Stop::spooling)?;
        self.members.insert(member_path(name), code.unwrap_or_default());
        Ok(())
    }

    /// Adds another name for a file that was added before.
    fn add_hard_link(&mut self, name: &[u8], original: &[u8]) -> Result<(), Stop> {
        let (name, original) = (member_path(name), member_path(original));
        let code = self.members.get(&original).cloned().ok_or_else(|| {
            Stop::damaged(format_args!("{name} is a hard link to {original}, which is missing"))
        })?;
        self.members.insert(name, code);
        Ok(())
    }
}

/// `./usr/lib/a.so` and `/usr/lib/a.so` both become `usr/lib/a.so`.
fn member_path(name: &[u8]) -> String {
    let name = String::from_utf8_lossy(name).replace(char::is_control, "\u{fffd}");
    name.split('/').filter(|part| !matches!(*part, "" | ".")).collect::<Vec<_>>().join("/")
}

/// Exactly `size` bytes. Memory grows with what arrives, not with what was promised.
fn read_bytes(input: &mut dyn Read, size: u64) -> Result<Vec<u8>, Stop> {
    let mut bytes = Vec::new();
    let count = input.take(size).read_to_end(&mut bytes)?;
    if count as u64 == size { Ok(bytes) } else { Err(Stop::cut_short()) }
}

fn skip(input: &mut dyn Read, size: u64) -> Result<(), Stop> {
    let count = io::copy(&mut input.take(size), &mut io::sink())?;
    if count == size { Ok(()) } else { Err(Stop::cut_short()) }
}

/// Passes over the padding that follows `length` bytes.
fn skip_padding(input: &mut dyn Read, length: u64, alignment: u64) -> Result<(), Stop> {
    skip(input, length.wrapping_neg() % alignment)
}
