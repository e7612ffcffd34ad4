//! BLAKE3 for keys, SHA-256 for what others publish and check.

use std::io::{BufRead, BufReader};
use std::path::Path;

use rocsmith_diagnostic::Result;
use sha2::Digest;

pub fn hash_bytes(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex().to_string()
}

pub fn hash_file(path: &Path) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    hasher.update_reader(rocsmith_os::fs::open(path)?)?;
    Ok(hasher.finalize().to_hex().to_string())
}

pub fn sha256_file(path: &Path) -> Result<String> {
    let mut hasher = sha2::Sha256::new();
    let mut reader = BufReader::with_capacity(1 << 16, rocsmith_os::fs::open(path)?);
    while let chunk @ [_, ..] = reader.fill_buf()? {
        hasher.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
    Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}
