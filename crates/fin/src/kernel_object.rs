//! A code object as it travels through Tuna: compressed with bzip2, in base64, with its MD5.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use bzip2::Compression;
use bzip2::read::{BzDecoder, BzEncoder};
use md5::{Digest, Md5};
use rocsmith_diagnostic::{Error, Result};
use serde_json::{Value, json};
use solver::private::Program;

use crate::fields::Fields;

/// Tuna's column holds less than this.
const BLOB_LIMIT: usize = 16 << 20;
/// A few bytes of bzip2 can unpack to more than there is memory for.
const LARGEST_CODE_OBJECT: u64 = 1 << 30;

/// What tells one code object of a GPU from another.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    pub file: String,
    options: String,
}

impl Identity {
    /// Tuna keeps code objects for long. With the source's hash, one that another build of fin
    /// made is never launched with this build's arguments.
    pub fn of(program: &Program) -> Identity {
        let options = format!("-DSOURCE_MD5={}", md5(program.source.as_bytes()));
        Identity { file: program.file.clone(), options }
    }
}

pub(crate) fn encode(identity: &Identity, code: &[u8]) -> Result<Value> {
    let mut compressed = Vec::new();
    BzEncoder::new(code, Compression::best()).read_to_end(&mut compressed)?;
    let blob = BASE64_STANDARD.encode(compressed);
    if blob.len() >= BLOB_LIMIT {
        return Err(Error::failed(format!("the code of {} is too large for Tuna", identity.file)));
    }
    Ok(json!({
        "kernel_file": identity.file,
        "comp_options": identity.options,
        "blob": blob,
        "md5_sum": md5(code),
        "uncompressed_size": code.len(),
    }))
}

pub(crate) fn decode(object: &Fields<'_>) -> Result<(Identity, Vec<u8>)> {
    let (file, options) = (object.string("kernel_file")?, object.string("comp_options")?);
    let size = object.get("uncompressed_size", "from 1 byte to 1 GiB", |size| {
        size.as_u64().filter(|size| (1..=LARGEST_CODE_OBJECT).contains(size))
    })?;
    let damaged = |fault| Error::bad_input(format!("the blob of {file} {fault}"));
    let compressed =
        BASE64_STANDARD.decode(object.string("blob")?).map_err(|_| damaged("is not base64"))?;
    let mut code = Vec::new();
    let mut decoder = BzDecoder::new(compressed.as_slice()).take(size + 1);
    decoder.read_to_end(&mut code).map_err(|_| damaged("is not bzip2"))?;
    if code.len() as u64 != size {
        return Err(damaged("has another size than `uncompressed_size`"));
    }
    if !md5(&code).eq_ignore_ascii_case(object.string("md5_sum")?) {
        return Err(damaged("has another MD5 than `md5_sum`"));
    }
    Ok((Identity { file: file.into(), options: options.into() }, code))
}

fn md5(bytes: &[u8]) -> String {
    Md5::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
