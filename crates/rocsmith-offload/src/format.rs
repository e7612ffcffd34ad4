//! Tells from a file's first bytes whether it can hold GPU code, and in which form.

use std::io::{self, Read};

use crate::{bundle, code_object, compressed, offload_binary};

/// How many of a file's first bytes [`Format::of`] needs.
pub const HEAD_LENGTH: usize = 32;

/// The first [`HEAD_LENGTH`] bytes, or all of a shorter file.
pub fn read_head(file: impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD_LENGTH);
    file.take(HEAD_LENGTH as u64).read_to_end(&mut head)?;
    Ok(head)
}

/// A kind of file that can hold GPU code.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    CodeObject,
    Bundle,
    CompressedBundle,
    /// The container of clang's new offload driver.
    OffloadBinary,
    HostElf,
    /// A PE image or a COFF object.
    Windows,
    Archive,
}

impl Format {
    pub fn of(head: &[u8]) -> Option<Format> {
        Some(match head {
            _ if code_object::is_amdgpu_elf(head) => Format::CodeObject,
            _ if head.starts_with(bundle::MAGIC) => Format::Bundle,
            _ if compressed::is_header(head) => Format::CompressedBundle,
            _ if head.starts_with(offload_binary::MAGIC) => Format::OffloadBinary,
            _ if head.starts_with(b"!<arch>\n") => Format::Archive,
            [0x7f, b'E', b'L', b'F', 1 | 2, ..] => Format::HostElf,
            // An image, or a `/bigobj` object.
            [b'M', b'Z', ..] | [0, 0, 0xff, 0xff, 2, 0, ..] => Format::Windows,
            // An object for x86-64 or ARM64. Any data may start with these two bytes, so the
            // size of the optional header, which no object has, must be zero as well.
            [0x64, 0x86 | 0xaa, ..] if head.get(16..18) == Some(&[0, 0]) => Format::Windows,
            _ => return None,
        })
    }

    /// Whether the file is GPU code through and through, which tools for host binaries damage.
    pub fn is_device_only(self) -> bool {
        !matches!(self, Format::HostElf | Format::Windows | Format::Archive)
    }
}
