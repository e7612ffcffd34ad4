//! Puts the bundle of GPU code into a host object.
//!
//! The host pass is compiled around [`PLACEHOLDER`], so one object serves every list of GPUs.
//! Here that section is replaced, and what follows it is laid out again as LLVM would.
//! The result is the object that the compiler writes when it is given the real bundle.

mod coff;
mod elf;

use std::io::{Read, Write};

use rocsmith_diagnostic::{Error, Result};

pub(crate) const PLACEHOLDER: &[u8] = b"rocsmith";

const SECTION_NAME: &[u8] = b".hip_fatbin\0";

/// A little-endian field is given by its offset and its width.
fn get(header: &[u8], (at, width): (usize, usize)) -> usize {
    header[at..at + width].iter().rev().fold(0, |value, byte| value << 8 | usize::from(*byte))
}

fn set(header: &mut [u8], (at, width): (usize, usize), value: usize) {
    header[at..at + width].copy_from_slice(&(value as u64).to_le_bytes()[..width]);
}

pub(crate) struct HostObject<'a>(Kind<'a>);

enum Kind<'a> {
    Elf(elf::Object<'a>),
    Coff(coff::Object<'a>),
}

impl<'a> HostObject<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self> {
        let kind = elf::Object::parse(bytes).map(Kind::Elf);
        let kind = kind.or_else(|| coff::Object::parse(bytes).map(Kind::Coff));
        kind.map(HostObject).ok_or_else(|| Error::failed("a host object of an unknown layout"))
    }

    /// False for a file with neither kernels nor device variables, whose object holds no GPU code.
    pub(crate) fn needs_bundle(&self) -> bool {
        match &self.0 {
            Kind::Elf(object) => object.needs_bundle(),
            Kind::Coff(object) => object.needs_bundle(),
        }
    }

    pub(crate) fn write_with(
        self,
        bundle: &mut impl Read,
        bundle_size: usize,
        out: &mut impl Write,
    ) -> Result<()> {
        match self.0 {
            Kind::Elf(object) => object.write_with(bundle, bundle_size, out),
            Kind::Coff(object) => object.write_with(bundle, bundle_size, out),
        }
    }
}
