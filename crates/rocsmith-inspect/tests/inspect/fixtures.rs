//! Builds debs, rpms and archives without the distros' tools.

use std::io::Write;

use rocsmith_offload::samples::archive;

/// A file's bytes and all its names: more than one makes hard links.
pub type Linked<'a> = (&'a [&'a str], &'a [u8]);

pub const COMPRESSIONS: [&str; 5] = ["", ".gz", ".xz", ".zst", ".bz2"];

pub fn compress(bytes: &[u8], suffix: &str) -> Vec<u8> {
    match suffix {
        ".gz" => {
            let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
            encoder.write_all(bytes).unwrap();
            encoder.finish().unwrap()
        }
        ".xz" => liblzma::encode_all(bytes, 0).unwrap(),
        ".zst" => zstd::encode_all(bytes, 1).unwrap(),
        ".bz2" => {
            let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
            encoder.write_all(bytes).unwrap();
            encoder.finish().unwrap()
        }
        _ => bytes.into(),
    }
}

/// `fields` are lines of the control file.
pub fn deb(fields: &str, files: &[Linked], compression: &str) -> Vec<u8> {
    let control = format!("{fields}\nPackage: demo\nDescription: demo\n for gfx803\n");
    let control = compress(&tar(&[(&["./control"], control.as_bytes())]), compression);
    archive(&[
        ("debian-binary", b"2.0\n"),
        (&format!("control.tar{compression}"), &control),
        (&format!("data.tar{compression}"), &compress(&tar(files), compression)),
    ])
}

pub fn tarball(files: &[Linked], compression: &str) -> Vec<u8> {
    compress(&tar(files), compression)
}

pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = rawzip::ZipArchiveWriter::new(Vec::new());
    for (name, bytes) in files {
        let file = archive.new_file(*name).compression_method(rawzip::CompressionMethod::DEFLATE);
        let (mut entry, config) = file.start().unwrap();
        let encoder = flate2::write::DeflateEncoder::new(&mut entry, Default::default());
        let mut writer = config.wrap(encoder);
        writer.write_all(bytes).unwrap();
        let (encoder, descriptor) = writer.finish().unwrap();
        encoder.finish().unwrap();
        entry.finish(descriptor).unwrap();
    }
    archive.finish().unwrap()
}

fn tar(files: &[Linked]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (names, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, names[0], *bytes).unwrap();
        header.set_size(0);
        header.set_entry_type(tar::EntryType::Link);
        for link in &names[1..] {
            tar.append_link(&mut header, link, names[0]).unwrap();
        }
    }
    tar.into_inner().unwrap()
}

const REGULAR: usize = 0o100644;

pub fn rpm(format: u8, provides: &[&str], files: &[Linked], compression: &str) -> Vec<u8> {
    let (mut names, mut inodes, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
    let mut payload = Vec::new();
    for (inode, (links, bytes)) in files.iter().enumerate() {
        for name in *links {
            let carried = if Some(name) == links.last() { *bytes } else { &[] };
            let entry = match format {
                4 => newc(&format!("./{name}"), inode, links.len(), carried.len()),
                _ => format!("07070X{:08x}", names.len()),
            };
            payload.extend(padded(entry.as_bytes(), 4));
            payload.extend(padded(carried, 4));
            names.push(*name);
            inodes.push(inode);
            sizes.push(bytes.len());
        }
    }
    payload.extend(padded(newc("TRAILER!!!", 0, 1, 0).as_bytes(), 4));

    let for_each_file = |value| vec![value; names.len()];
    let header = header(&[
        if format == 4 { numbers(1028, 4, &sizes) } else { numbers(5008, 8, &sizes) },
        numbers(1030, 2, &for_each_file(REGULAR)),
        numbers(1037, 4, &for_each_file(0)),
        strings(1047, provides),
        numbers(1096, 4, &inodes),
        numbers(1116, 4, &for_each_file(0)),
        strings(1117, &names),
        strings(1118, &["/"]),
    ]);
    let signature = padded(&self::header(&[strings(273, &["digest"])]), 8);
    [padded(b"\xed\xab\xee\xdb", 96), signature, header, compress(&payload, compression)].concat()
}

fn newc(name: &str, inode: usize, links: usize, size: usize) -> String {
    let fields = [inode, REGULAR, 0, 0, links, 0, size, 0, 0, 0, 0, name.len() + 1, 0];
    format!("070701{}{name}\0", fields.map(|field| format!("{field:08x}")).concat())
}

struct Tag {
    id: usize,
    kind: usize,
    count: usize,
    bytes: Vec<u8>,
}

fn big_endian(values: &[usize], width: usize) -> Vec<u8> {
    values.iter().flat_map(|&value| (value as u64).to_be_bytes()[8 - width..].to_vec()).collect()
}

fn numbers(id: usize, width: usize, values: &[usize]) -> Tag {
    let kind = 2 + width.ilog2() as usize;
    Tag { id, kind, count: values.len(), bytes: big_endian(values, width) }
}

fn strings(id: usize, values: &[&str]) -> Tag {
    let bytes = values.iter().flat_map(|value| value.bytes().chain([0])).collect();
    Tag { id, kind: 8, count: values.len(), bytes }
}

fn header(tags: &[Tag]) -> Vec<u8> {
    let (mut index, mut store) = (Vec::new(), Vec::new());
    for tag in tags {
        index.extend(big_endian(&[tag.id, tag.kind, store.len(), tag.count], 4));
        store.extend(&tag.bytes);
    }
    [big_endian(&[0x8ead_e801, 0, tags.len(), store.len()], 4), index, store].concat()
}

fn padded(bytes: &[u8], alignment: usize) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    bytes.resize(bytes.len().next_multiple_of(alignment), 0);
    bytes
}
