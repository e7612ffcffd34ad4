//! Zips, wheels and tar archives: alone, in a folder, and inside each other.

use rocsmith_inspect::{Options, inspect_with};
use rocsmith_offload::samples::*;

use crate::fixtures::{COMPRESSIONS, compress, deb, tarball, zip};
use crate::{assert_faults, folder, gpus, inspect_file, inspect_folder, paths};

#[test]
fn a_tar_archive_is_known_by_its_content() {
    for compression in COMPRESSIONS {
        let archive = tarball(&[(&["usr/lib/a.so"], &library(&["gfx90a"]))], compression);
        let inventory = inspect_file("a", &archive);
        assert_eq!(paths(&inventory), ["usr/lib/a.so"]);
        assert_faults(inventory.verify(&gpus("gfx90a")), &[]);
        assert_eq!(paths(&inspect_folder(&[("a", archive)])), ["a/usr/lib/a.so"]);
    }
}

#[test]
fn a_zip_is_held_to_the_same_rules() {
    let code = library(&["gfx1010 gfx1030"]);
    let mut wheel =
        zip(&[("pkg/a.dll", &code), ("pkg/lazy_gfx1030.dat", b"catalog"), ("pkg/e", b"")]);
    let listed = wheel.windows(5).rposition(|bytes| bytes == b"pkg/a").unwrap();
    put(&mut wheel, listed, b"pkg\\");
    let inventory = inspect_file("no-suffix", &wheel);
    assert_eq!(paths(&inventory), ["pkg/a.dll"]);
    let missing = "pkg/lazy_gfx1010.dat is missing for gfx1010";
    assert_faults(inventory.verify(&gpus("gfx1010 gfx1030")), &[missing]);
}

#[test]
fn a_cut_or_changed_zip_is_damaged() {
    let sound = zip(&[("a.so", &library(&["gfx90a"]))]);
    let mut wrong_checksum = sound.clone();
    let directory = sound.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    wrong_checksum[directory + 16] ^= 1;
    let mut encrypted = sound.clone();
    encrypted[directory + 8] |= 1;
    for archive in [&sound[..40], &sound[..sound.len() - 5], &wrong_checksum, &encrypted] {
        let verdict = inspect_file("a.zip", archive).verify(&gpus("gfx90a"));
        assert!(verdict.into_result().unwrap_err().to_string().contains("is damaged: "));
    }
    assert_eq!(paths(&inspect_folder(&[("cut.whl", sound[..40].into())])), ["cut.whl"]);
}

#[test]
fn an_archive_without_gpu_code_in_a_folder_promises_nothing() {
    let source = tarball(&[(&["tuning/gfx90a.yaml"], b""), (&["bad.o"], b"\x7fELF\x02")], ".gz");
    let inventory = inspect_folder(&[("a.so", library(&["gfx1100"])), ("source", source)]);
    assert_faults(inventory.verify(&gpus("gfx1100")), &[]);
    assert!(inventory.packages().is_empty());
}

#[test]
fn packages_inside_an_archive_are_opened() {
    let code = library(&["gfx90a"]);
    let package = deb("X-ROCm-GPU-Architecture: gfx90a gfx942", &[(&["a.so"], &code)], ".xz");
    let wheel = zip(&[("devel.tar", &tarball(&[(&["b.so"], &code)], ""))]);
    let manual = compress(b"text", ".gz");
    let inventory = inspect_file("all", &zip(&[("a", &package), ("b", &wheel), ("c", &manual)]));
    assert_eq!(paths(&inventory), ["a/a.so", "b/devel.tar/b.so"]);
    assert_eq!(inventory.verify_declared().unwrap().faults().len(), 2);
}

#[test]
fn an_installed_archive_is_data_before_packaging_and_after() {
    let archive = zip(&[("a.so", &library(&["gfx90a"]))]);
    let package = deb("Version: 1", &[(&["usr/share/a.zip"], &archive)], "");
    assert_eq!(inspect_file("a.deb", &package).files().count(), 0);
    let tree = folder(&[("usr/share/a.zip", archive)]);
    assert_eq!(
        inspect_with(tree.path(), &Options::for_installed_tree()).unwrap().files().count(),
        0
    );
}

#[test]
fn threads_read_every_stream_of_an_xz_file_and_notice_a_cut() {
    let code = library(&["gfx90a"]);
    let plain = tarball(&[(&["a.so"], &code), (&["b.so"], &code)], "");
    let (first, second) = plain.split_at(plain.len() / 3);
    let whole = [compress(first, ".xz"), vec![0; 8], compress(second, ".xz")].concat();
    let folder = folder(&[("cut", whole[..whole.len() - 5].into()), ("whole", whole)]);
    let inventory = inspect_with(folder.path(), &Options { threads: 4, ..Options::default() });
    let expected = ["cut", "cut/a.so", "cut/b.so", "whole/a.so", "whole/b.so"];
    assert_eq!(paths(&inventory.unwrap()), expected);
}

#[test]
fn data_that_looks_like_a_code_object_hides_nothing_in_a_large_member() {
    let mut decoy = code_object("gfx906");
    put(&mut decoy, 40, &words(&[17 << 20]));
    let file = host_elf(&[
        (".rodata", Some(&[decoy, vec![1; 1 << 20]].concat())),
        (".hip_fatbin", Some(&bundle("gfx90a"))),
        (".data", Some(&vec![1; 17 << 20])),
    ]);
    let inventory = inspect_file("a.tar", &tarball(&[(&["a.so"], &file)], ""));
    assert_faults(inventory.check_exact(&gpus("gfx90a")), &[]);
}
