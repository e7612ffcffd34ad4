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
    #[serde(rename = ".sgpr_spill_count", default)]
    scalar_spills: u32,
    #[serde(rename = ".private_segment_fixed_size")]
    scratch: u32,
}

/// What is not machine code, such as SPIR-V, has no registers yet and passes.
pub(crate) fn refuse_spills(code: &[u8]) -> Result<()> {
    if !code.starts_with(b"\x7fELF") || number(code, 18, 2) != Some(EM_AMDGPU) {
        return Ok(());
    }
    let metadata = metadata_note(code).and_then(|note| rmp_serde::from_slice(note).ok());
    let Metadata { kernels } =
        metadata.ok_or_else(|| Error::failed("the code object has no readable metadata"))?;
    for Usage { name, vector_spills, scalar_spills, scratch } in kernels {
        if [vector_spills, scalar_spills, scratch] != [0; 3] {
            return Err(Error::bad_input(format!(
                "{name} does not fit the registers: the compiler spilled {vector_spills} vector \
                 and {scalar_spills} scalar ones, and uses {scratch} bytes of scratch memory"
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
