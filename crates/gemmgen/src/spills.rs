//! Reads the compiler's own account of each kernel from a code object, to refuse spills.
//! `rocsmith-offload` reads far more, but would bring its C libraries into every user of this crate.

use rocsmith_diagnostic::{Error, Result};
use serde::Deserialize;

const EM_AMDGPU: usize = 224;
const PT_NOTE: usize = 4;
const NT_AMDGPU_METADATA: usize = 32;

#[derive(Deserialize)]
struct Metadata {
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<Usage>,
}

#[derive(Deserialize)]
struct Usage {
    #[serde(rename = ".name")]
    name: String,
    #[serde(rename = ".vgpr_spill_count", default)]
    vector_spills: u32,
    #[serde(rename = ".private_segment_fixed_size")]
    scratch: u32,
}

/// Scalar registers that move into lanes of a vector register touch no memory, and pass.
/// What is not machine code, such as SPIR-V, has no registers yet and passes.
pub(crate) fn refuse_spills(code: &[u8]) -> Result<()> {
    if !code.starts_with(b"\x7fELF") || number(code, 18, 2) != Some(EM_AMDGPU) {
        return Ok(());
    }
    let metadata = metadata_note(code).and_then(|note| rmp_serde::from_slice(note).ok());
    let Metadata { kernels } =
        metadata.ok_or_else(|| Error::failed("the code object has no readable metadata"))?;
    for Usage { name, vector_spills, scratch } in kernels {
        if vector_spills > 0 || scratch > 0 {
            return Err(Error::bad_input(format!(
                "{name} does not fit the registers: the compiler spilled {vector_spills}, \
                 and uses {scratch} bytes of scratch memory"
            ))
            .help("use a smaller tile, a lower `depth` or more `threads`"));
        }
    }
    Ok(())
}

fn metadata_note(elf: &[u8]) -> Option<&[u8]> {
    let (table, entry_size) = (elf.get(number(elf, 32, 8)?..)?, number(elf, 54, 2)?);
    let mut segments = table.chunks(entry_size.max(1)).take(number(elf, 56, 2)?);
    let segment = segments.find(|segment| number(segment, 0, 4) == Some(PT_NOTE))?;
    let mut notes = elf.get(number(segment, 8, 8)?..)?.get(..number(segment, 32, 8)?)?;
    loop {
        let (owner_size, size) = (number(notes, 0, 4)?, number(notes, 4, 4)?);
        let body = notes.get(12 + owner_size.next_multiple_of(4)..)?;
        if number(notes, 8, 4)? == NT_AMDGPU_METADATA {
            return body.get(..size);
        }
        notes = body.get(size.next_multiple_of(4)..)?;
    }
}

fn number(bytes: &[u8], at: usize, width: usize) -> Option<usize> {
    let digits = bytes.get(at..at + width)?.iter().rev();
    Some(digits.fold(0, |number, &byte| number << 8 | usize::from(byte)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// A header, one segment, a note of another kind, and the metadata.
    fn code_object(spills: u32, scratch: u32) -> Vec<u8> {
        let kernel = json!({
            ".name": "heavy", ".vgpr_spill_count": spills, ".private_segment_fixed_size": scratch,
        });
        let body = rmp_serde::to_vec(&json!({ "amdhsa.kernels": [kernel] })).unwrap();
        let mut notes = Vec::new();
        for (kind, body) in [(1, &b"other\0\0\0"[..]), (NT_AMDGPU_METADATA, &body)] {
            notes.extend([7, body.len(), kind].map(|it| (it as u32).to_le_bytes()).concat());
            notes.extend([b"AMDGPU\0\0", body].concat());
        }
        let mut elf = b"\x7fELF".to_vec();
        elf.resize(120, 0);
        let header = [(18, EM_AMDGPU), (32, 64), (54, 56), (56, 1)];
        for (at, value) in header.into_iter().chain([(64, PT_NOTE), (72, 120), (96, notes.len())]) {
            elf[at] = value.try_into().unwrap();
        }
        [elf, notes].concat()
    }

    #[test]
    fn spills_and_scratch_memory_are_refused() {
        refuse_spills(&code_object(0, 0)).unwrap();
        for (spills, scratch, message) in [(5, 0, "spilled 5"), (0, 24, "24 bytes of scratch")] {
            let error = refuse_spills(&code_object(spills, scratch)).unwrap_err();
            assert!(error.message().starts_with("heavy ") && error.message().contains(message));
        }
    }

    #[test]
    fn a_code_object_that_is_cut_short_proves_nothing() {
        let whole = code_object(0, 0);
        assert!((20..whole.len()).all(|length| refuse_spills(&whole[..length]).is_err()));
    }
}
