//! A host object for Windows. LLVM writes its sections without gaps, and its symbols last.

use std::io::{Read, Write};

use rocsmith_diagnostic::{Error, Result};

use super::{PLACEHOLDER, SECTION_NAME, get, set};

type Field = (usize, usize);

/// Where the two kinds of object differ.
struct Shape {
    magic: &'static [u8],
    header_size: usize,
    section_count: Field,
    symbols_offset: Field,
    symbol_count: Field,
    symbol_size: usize,
    /// Of a symbol.
    section_number: Field,
}

/// For x86-64: the usual kind, and that with more than 65,279 sections.
const SHAPES: [Shape; 2] = [
    Shape {
        magic: b"\x64\x86",
        header_size: 20,
        section_count: (2, 2),
        symbols_offset: (8, 4),
        symbol_count: (12, 4),
        symbol_size: 18,
        section_number: (12, 2),
    },
    Shape {
        magic: b"\0\0\xff\xff\x02\0\x64\x86",
        header_size: 56,
        section_count: (44, 4),
        symbols_offset: (48, 4),
        symbol_count: (52, 4),
        symbol_size: 20,
        section_number: (12, 4),
    },
];

const SECTION_HEADER_SIZE: usize = 40;
const SIZE: Field = (16, 4);
const DATA_OFFSET: Field = (20, 4);
const RELOCATIONS_OFFSET: Field = (24, 4);

/// Of the record that follows a section's own symbol.
const DEFINED_SIZE: Field = (0, 4);
const CHECKSUM: Field = (8, 4);
const STATIC: u8 = 3;

pub(super) struct Object<'a> {
    bytes: &'a [u8],
    shape: &'static Shape,
    /// The offsets of its section's header, and of the record that repeats its size.
    placeholder: Option<(usize, usize)>,
}

impl<'a> Object<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Option<Self> {
        let shape = SHAPES.iter().find(|shape| bytes.starts_with(shape.magic))?;
        let header = bytes.get(..shape.header_size)?;
        let start = get(header, shape.symbols_offset);
        let (symbols, names) = (bytes.get(start..)?)
            .split_at_checked(get(header, shape.symbol_count) * shape.symbol_size)?;
        let mut object = Object { bytes, shape, placeholder: None };
        for (index, at) in object.section_headers().enumerate() {
            let section = bytes.get(at..at + SECTION_HEADER_SIZE)?;
            if !long_name(section, names).is_some_and(|name| name.starts_with(SECTION_NAME)) {
                continue;
            }
            let offset = get(section, DATA_OFFSET);
            let is_whole = bytes.get(offset..start)?.get(..get(section, SIZE))? == PLACEHOLDER;
            if !is_whole || offset < object.section_headers().last()? + SECTION_HEADER_SIZE {
                return None;
            }
            object.placeholder = Some((at, start + definition(shape, symbols, index + 1)?));
        }
        Some(object)
    }

    fn section_headers(&self) -> impl Iterator<Item = usize> + use<> {
        let first = self.shape.header_size;
        (0..get(self.bytes, self.shape.section_count))
            .map(move |it| first + it * SECTION_HEADER_SIZE)
    }

    pub(super) fn needs_bundle(&self) -> bool {
        self.placeholder.is_some()
    }

    pub(super) fn write_with(
        self,
        bundle: &mut impl Read,
        bundle_size: usize,
        out: &mut impl Write,
    ) -> Result<()> {
        let Some((section, record)) = self.placeholder else {
            return Ok(out.write_all(self.bytes)?);
        };
        u32::try_from(self.bytes.len() + bundle_size)
            .map_err(|_| Error::failed("an object for Windows of more than 4 GiB"))?;
        let (mut bytes, start) = (self.bytes.to_vec(), get(&self.bytes[section..], DATA_OFFSET));
        let offsets =
            self.section_headers().flat_map(|at| [(at, DATA_OFFSET), (at, RELOCATIONS_OFFSET)]);
        for (at, field) in offsets.chain([(0, self.shape.symbols_offset)]) {
            let offset = get(&bytes[at..], field);
            if offset > start {
                set(&mut bytes[at..], field, offset + bundle_size - PLACEHOLDER.len());
            }
        }
        set(&mut bytes[section..], SIZE, bundle_size);
        out.write_all(&bytes[..start])?;

        // LLVM's checksum is a CRC-32 without the inversions at its start and its end.
        let (mut crc, mut block) = (crc32fast::Hasher::new_with_initial(!0), vec![0; 1 << 16]);
        while let count @ 1.. = bundle.read(&mut block)? {
            crc.update(&block[..count]);
            out.write_all(&block[..count])?;
        }
        set(&mut bytes[record..], DEFINED_SIZE, bundle_size);
        set(&mut bytes[record..], CHECKSUM, !crc.finalize() as usize);
        Ok(out.write_all(&bytes[start + PLACEHOLDER.len()..])?)
    }
}

/// A name of more than eight bytes is written as its offset among `names`: `/` and decimal digits,
/// or from ten million on `//` and digits of base 64.
fn long_name<'n>(section: &[u8], names: &'n [u8]) -> Option<&'n [u8]> {
    const BASE_64: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let digits = str::from_utf8(&section[..8]).ok()?.trim_end_matches('\0').strip_prefix('/')?;
    let offset = match digits.strip_prefix('/') {
        Some(digits) => digits.chars().try_fold(0, |sum, it| Some(sum * 64 + BASE_64.find(it)?))?,
        None => digits.parse().ok()?,
    };
    names.get(offset..)
}

/// The offset among `symbols` of the record that defines the section with this number.
fn definition(shape: &Shape, symbols: &[u8], number: usize) -> Option<usize> {
    let mut at = 0;
    loop {
        let symbol = symbols.get(at..at + shape.symbol_size)?;
        let &[.., class, further_records] = symbol else { return None };
        at += shape.symbol_size;
        if (class, further_records, get(symbol, shape.section_number)) == (STATIC, 1, number) {
            return (at < symbols.len()).then_some(at);
        }
        at += usize::from(further_records) * shape.symbol_size;
    }
}
