//! A zip archive, which a wheel is too. Its directory is at its end, so it needs a file.

use std::io::{self, BufReader, Read, Seek};

use rawzip::{CompressionMethod, ErrorKind, MAX_CENTRAL_DIRECTORY_RECORD_SIZE, ZipArchive};

use super::compression::decompressed;
use super::{BLOCK_SIZE, Contents, Stop};

pub(super) const MAGIC: &[u8] = b"PK\x03\x04";

pub(super) fn read(input: impl Read + Seek, contents: &mut Contents) -> Result<(), Stop> {
    let mut buffer = vec![0; MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
    let archive = ZipArchive::from_seekable(input, &mut buffer)?;
    // rocsmith's zips say there what a deb says in its control file.
    let mut comment = Vec::new();
    archive.comment().read_to_end(&mut comment)?;
    super::deb::read_fields(&String::from_utf8_lossy(&comment), &mut contents.package);
    let (mut records, mut count) = (archive.entries(&mut buffer), 0);
    while let Some(record) = records.next_entry()? {
        count += 1;
        if record.is_dir() || record.mode().is_symlink() {
            continue;
        }
        // Some Windows programs separate folders with `\`.
        let slash = |&byte: &u8| if byte == b'\\' { b'/' } else { byte };
        let name = Vec::from_iter(record.file_path().as_bytes().iter().map(slash));
        let entry = archive.get_entry(record.wayfinder())?;
        let mut packed = BufReader::with_capacity(BLOCK_SIZE, entry.reader());
        let plain: Box<dyn Read> = match record.compression_method() {
            _ if record.flags().is_encrypted() => {
                contents.add_unreadable(&name, "it is encrypted");
                continue;
            }
            CompressionMethod::STORE => Box::new(packed),
            CompressionMethod::DEFLATE => Box::new(flate2::bufread::DeflateDecoder::new(packed)),
            CompressionMethod::DEFLATE64 => {
                Box::new(deflate64::Deflate64Decoder::with_buffer(packed))
            }
            CompressionMethod::BZIP2 | CompressionMethod::XZ | CompressionMethod::ZSTD => {
                decompressed(&mut packed, 1)?
            }
            other => {
                contents.add_unreadable(&name, format_args!("its compression {other} is unknown"));
                continue;
            }
        };
        let mut plain = entry.verifying_reader(plain);
        contents.add_file(&name, &mut plain, record.uncompressed_size_hint())?;
        // The checksum is compared at the end.
        io::copy(&mut plain, &mut io::sink())?;
    }
    if count < archive.entries_hint() {
        return Err(Stop::damaged("its directory lists fewer files than it claims"));
    }
    Ok(())
}

impl From<rawzip::Error> for Stop {
    fn from(error: rawzip::Error) -> Stop {
        match error.into_kind() {
            // An offset that no file can have is the archive's fault.
            ErrorKind::IO(cause) if cause.kind() != io::ErrorKind::InvalidInput => cause.into(),
            ErrorKind::MissingEndOfCentralDirectory => Stop::cut_short(),
            other => Stop::damaged(format_args!("it is not a valid zip archive ({other})")),
        }
    }
}
