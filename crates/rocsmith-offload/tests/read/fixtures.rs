//! Builders for the containers that only this crate's tests need.

use rocsmith_offload::samples::*;

pub fn fat_library(bundles: &[Vec<u8>]) -> Vec<u8> {
    host_elf(&[(".hip_fatbin", Some(&padded_row(bundles)))])
}

/// A plain bundle, and one for each version and method of compression.
pub fn every_bundle_form(targets: &str) -> Vec<Vec<u8>> {
    let plain = bundle(targets);
    let mut forms = vec![plain.clone()];
    for version in 1..=3 {
        forms.extend([Method::Zlib, Method::Zstd].map(|way| compressed(&plain, version, way)));
    }
    forms
}

pub fn rdc_section(target: &str) -> String {
    format!("__CLANG_OFFLOAD_BUNDLE__hip-amdgcn-amd-amdhsa--{target}")
}

pub fn offload_binary(version: u8, triple: &str, arch: &str, image: &[u8]) -> Vec<u8> {
    let pair_words = if version == 1 { 2 } else { 3 };
    let map_offset = 32 + 40;
    let strings_offset = map_offset + 2 * 8 * pair_words;
    let (mut map, mut strings) = (Vec::new(), String::new());
    for (key, value) in [("triple", triple), ("arch", arch)] {
        let at = strings_offset + strings.len();
        map.extend(words(&[at, at + key.len() + 1, value.len()][..pair_words]));
        strings += &format!("{key}\0{value}\0");
    }
    let image_offset = strings_offset + strings.len();
    let header = words(&[image_offset + image.len(), 32, if version == 1 { 40 } else { 1 }]);
    let entry = words(&[0x4_0002, map_offset, 2, image_offset, image.len()]);
    let start = [0x10, 0xff, 0x10, 0xad, version, 0, 0, 0];
    [&start[..], &header, &entry, &map, strings.as_bytes(), image].concat()
}

/// A PE image. The file's padding after its section is not zero, and must not be read.
pub fn dll(fat_binary: &[u8]) -> Vec<u8> {
    const OPTIONAL_HEADER: usize = 64 + 4 + 20;
    const SECTION: usize = OPTIONAL_HEADER + 112;
    let mut file = vec![0; 512];
    put(&mut file, 0, b"MZ");
    put(&mut file, 60, &[64]);
    put(&mut file, 64, b"PE\0\0\x64\x86\x01\0");
    put(&mut file, OPTIONAL_HEADER - 4, &[112]);
    put(&mut file, OPTIONAL_HEADER, &[0x0b, 0x02]);
    let size = fat_binary.len() as u32;
    put(&mut file, SECTION, b".hip_fat");
    put(&mut file, SECTION + 8, &[size, 0x1000, size + 16, 512].map(u32::to_le_bytes).concat());
    [&file, fat_binary, &[0xcc; 16]].concat()
}

/// A COFF object with one section, whose name is in the string table.
pub fn coff_object(name: &str, bytes: &[u8]) -> Vec<u8> {
    let mut file = vec![0; 60];
    let size = bytes.len() as u32;
    put(&mut file, 0, b"\x64\x86\x01\0");
    put(&mut file, 8, &(60 + size).to_le_bytes());
    put(&mut file, 20, b"/4");
    put(&mut file, 36, &[size, 60].map(u32::to_le_bytes).concat());
    [&file, bytes, &(name.len() as u32 + 5).to_le_bytes(), name.as_bytes(), &[0]].concat()
}
