//! Small files compressed in memory, with no name or time in the result.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use rocsmith_diagnostic::Result;

pub(crate) fn gzip(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut compressed = GzEncoder::new(Vec::new(), Compression::best());
    compressed.write_all(bytes)?;
    Ok(compressed.finish()?)
}
