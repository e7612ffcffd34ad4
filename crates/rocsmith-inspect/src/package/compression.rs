//! Decompresses a package's payload, whose first bytes say how.

use std::io::{self, BufRead, Read};

use super::Stop;

/// Runs `read` on the decompressed `input`.
pub(super) fn with_decompressed(
    input: &mut dyn BufRead,
    read: impl FnOnce(&mut dyn Read) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let mut plain = decompressed(input)?;
    read(&mut plain)?;
    // The checksum comes after the archive's last member.
    io::copy(&mut plain, &mut io::sink())?;
    Ok(())
}

pub(super) fn decompressed(input: &mut dyn BufRead) -> Result<Box<dyn Read + '_>, Stop> {
    let mut magic = [0; 6];
    input.read_exact(&mut magic)?;
    let input = io::Cursor::new(magic).chain(input);
    Ok(match magic {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
        [0xfd, b'7', b'z', b'X', b'Z', 0] => {
            Box::new(liblzma::bufread::XzDecoder::new_multi_decoder(input))
        }
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Box::new(zstd::Decoder::with_buffer(input)?),
        [b'B', b'Z', b'h', ..] => return Err(unsupported("bzip2")),
        [0x5d, 0, 0, ..] => return Err(unsupported("lzma")),
        _ => Box::new(input),
    })
}

fn unsupported(method: &str) -> Stop {
    let error =
        rocsmith_diagnostic::Error::failed(format!("{method} compression is not supported"));
    Stop::Failed(error.help("unpack the package and name the folder"))
}
