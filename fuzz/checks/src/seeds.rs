//! Small valid inputs. Texts are in `fuzz/seeds`; binaries are built here.

#[allow(dead_code)]
#[path = "../../../crates/rocsmith-inspect/tests/inspect/fixtures.rs"]
mod package_builders;

use package_builders::{COMPRESSIONS, Linked, deb, rpm, tarball, zip};
use rocsmith_offload::samples::*;

/// The texts in a file of `fuzz/seeds`, which has a line of `====` between them.
macro_rules! texts {
    ($name:literal) => {
        || {
            let all = include_str!(concat!("../../seeds/", $name, ".txt"));
            all.split("\n====\n").map(Vec::from).collect()
        }
    };
}
pub(crate) use texts;

pub fn gpu_code() -> Vec<Vec<u8>> {
    let binary = |version| offload_binary(version, "amdgcn-amd-amdhsa", "gfx90a", BITCODE);
    let linked = linked_code_object("gfx90a", &note(&[("k", &[(".vgpr_count", 9)])]), &[]);
    let mut unlinked = linked.clone();
    put(&mut unlinked, 56, &[0]);
    let mut files = every_bundle_form("gfx1100 gfx90a:xnack-");
    files.extend([
        fat_library(&files[1..3]),
        bundle_of(&[("gfx90a", linked.clone()), ("amdgcnspirv", SPIRV.into())]),
        code_object("gfx11-generic"),
        linked,
        unlinked,
        dll(&bundle("gfx1100")),
        coff_object(&rdc_section("gfx1100"), BITCODE),
        archive(&[("a.o", &library(&["gfx90a"])), ("b.o", &binary(1))]),
        host_elf(&[(".llvm.offloading", Some(&binary(2)))]),
        libraries().remove(0),
    ]);
    files
}

pub fn packages() -> Vec<Vec<u8>> {
    let code = code_object("gfx90a");
    let files: &[Linked] = &[(&["usr/lib/b-gfx90a.co", "usr/lib/a.co"], &code), (&["usr/e"], b"")];
    let fields = "X-ROCm-GPU-Architecture: gfx90a\nX-ROCm-GPU-Files: /usr/a%20b*@gfx90a-xnack-";
    let provides = ["rocm-gpu(gfx90a)", "rocm-gpu-file(/usr/lib/a*@gfx90a)"];
    let mut all = vec![
        deb(fields, files, ""),
        rpm(4, &provides, files, ""),
        rpm(6, &provides, files, ""),
        tarball(files, ""),
        tarball(&[(&["a.rpm"], &rpm(4, &provides, files, ".gz"))], ""),
        zip(&[("bin/a.dll", &dll(&bundle("gfx90a")))]),
    ];
    all.extend(COMPRESSIONS[1..].iter().map(|compression| deb(fields, files, compression)));
    all
}

/// As the host pass leaves them, with the launcher's placeholder for the bundle.
pub fn host_objects() -> Vec<Vec<u8>> {
    let placeholder = b"rocsmith";
    let elf =
        host_elf(&[(".hip_fatbin", Some(placeholder)), (".bss", None), (".text", Some(b"code"))]);
    let mut coff = coff_object(".hip_fatbin", placeholder);
    // The section's symbol, and the record that repeats its size.
    let mut symbols = [0; 36];
    put(&mut symbols, 12, &[1, 0, 0, 0, 3, 1]);
    coff.splice(68..68, symbols);
    put(&mut coff, 12, &[2]);
    vec![elf, coff]
}

/// A library with a SONAME and a RUNPATH.
pub fn libraries() -> Vec<Vec<u8>> {
    let names = b"\0libk.so.1\0/build/x:$ORIGIN/../lib:/home/b\0";
    let dynamic = words(&[14, 1, 29, 11, 0, 0]);
    let mut file = host_elf(&[(".dynamic", Some(&dynamic)), (".dynstr", Some(names))]);
    let headers = file.len() - 3 * 64;
    put(&mut file, headers + 4, &[6]);
    put(&mut file, headers + 40, &[2]);
    put(&mut file, headers + 64 + 4, &[3]);
    vec![file]
}

/// A DLL that loads `a.dll` at its start and `b.dll` at its first use, and a library for Linux.
pub fn importers() -> Vec<Vec<u8>> {
    const OPTIONAL_HEADER: usize = 64 + 4 + 20;
    const DIRECTORIES: usize = OPTIONAL_HEADER + 112;
    let address = |offset: u32| (0x1000 + offset).to_le_bytes();
    let mut tables = [0; 128];
    put(&mut tables, 12, &address(112));
    put(&mut tables, 40 + 4, &address(120));
    put(&mut tables, 112, b"a.dll\0\0\0b.dll");
    // Makes room for the 16 directories, which the sample lacks, in front of the section's header.
    let mut file = dll(&tables);
    file[DIRECTORIES..512].rotate_right(16 * 8);
    put(&mut file, OPTIONAL_HEADER - 4, &[112 + 16 * 8]);
    put(&mut file, DIRECTORIES - 4, &[16]);
    put(&mut file, DIRECTORIES + 8, &address(0));
    put(&mut file, DIRECTORIES + 13 * 8, &address(40));
    vec![file, archive(&[("a.o", &library(&["gfx90a"]))])]
}

pub fn remote() -> Vec<Vec<u8>> {
    let mut all: Vec<Vec<u8>> = texts!("remote")();
    all.push(b"\x02\0\0\0ab\0\0\0\0".into());
    all
}

pub fn reports() -> Vec<Vec<u8>> {
    let whole = include_str!("../../../tests/fixtures/report/report.json");
    vec![whole.parse::<serde_json::Value>().unwrap().to_string().into()]
}
