//! Damage is recorded with its place, and is never a panic.

use proptest::prelude::*;
use proptest::sample::Index;
use rocsmith_offload::HEAD_LENGTH;
use rocsmith_offload::samples::*;

use crate::fixtures::*;
use crate::{assert_damage, gpus_by_bundle, read, read_all};

#[test]
fn no_cut_goes_unnoticed() {
    let mut files = every_bundle_form("gfx1100 gfx90a");
    files.extend([code_object("gfx90a"), library(&["gfx90a"])]);
    files.push(offload_binary(1, "amdgcn-amd-amdhsa", "gfx90a", BITCODE));
    for (index, file) in files.iter().enumerate() {
        for length in HEAD_LENGTH..file.len() {
            assert_ne!(read(&file[..length]).damage, [], "file {index}, cut to {length}");
        }
    }
}

#[test]
fn damage_names_its_place() {
    let wrong = fat_library(&[bundle_of(&[("gfx90a", code_object("gfx906"))])]);
    assert_eq!(
        read(&archive(&[("k.o", &wrong)])).damage[0].to_string(),
        "member k.o: section .hip_fatbin: bundle at 0x0: entry hipv4-amdgcn-amd-amdhsa--gfx90a: \
         it is labelled gfx90a, but its ELF header says gfx906"
    );
}

#[test]
fn the_bundles_after_a_broken_stream_are_still_read() {
    let mut broken = compressed(&bundle("gfx90a"), 3, Method::Zstd);
    put(&mut broken, 32, b"junk");
    let code = read(&fat_library(&[broken, bundle("gfx1100")]));
    assert_eq!((code.damage.len(), gpus_by_bundle(&code)), (1, vec!["gfx1100".into()]));
}

#[test]
fn a_section_must_be_bundles_and_padding() {
    assert_damage(&fat_library(&[bundle("gfx90a"), vec![7; 64]]), "not an offload bundle");
    assert_damage(&fat_library(&[vec![0; 5000]]), "holds no bundle");
}

#[test]
fn absurd_fields_are_damage() {
    let plain = bundle("gfx90a");
    let packed = compressed(&plain, 3, Method::Zlib);
    let huge = &[0xff; 8][..];
    for (file, offset, value, expected) in [
        (&plain, 24, huge, "entries"),
        (&plain, 32, huge, "cut short"),
        (&plain, 40, huge, "cut short"),
        (&plain, 48, huge, "an ID of"),
        (&packed, 4, &[9], "version 9 is unknown"),
        (&packed, 6, &[9], "compression 9 is unknown"),
        (&packed, 8, huge, "cut short"),
        (&packed, 8, &[0; 8], "cut short"),
        (&packed, 16, huge, "does not expand to the stated"),
    ] {
        let mut file = file.clone();
        put(&mut file, offset, value);
        assert_damage(&file, expected);
    }
}

fn one_of_each() -> Vec<Vec<u8>> {
    let binary = offload_binary(2, "amdgcn-amd-amdhsa", "gfx90a", &code_object("gfx90a"));
    let mut files = every_bundle_form("gfx1100 gfx90a");
    files.extend([
        fat_library(&files),
        code_object("gfx11-generic"),
        linked_code_object("gfx90a", &note(&[("k", &[(".vgpr_count", 9)])]), &[]),
        dll(&bundle("gfx1100")),
        coff_object(&rdc_section("gfx1100"), BITCODE),
        archive(&[("a.o", &library(&["gfx90a"])), ("b.o", &binary)]),
        binary,
    ]);
    files
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, failure_persistence: None, ..<_>::default() })]

    #[test]
    fn mutated_input_never_panics(
        mut file in proptest::sample::select(one_of_each()),
        edits in prop::collection::vec((any::<Index>(), 1..9usize, mutant_byte()), 1..6),
        compress in any::<bool>(),
    ) {
        for (place, length, byte) in edits {
            let start = place.index(file.len());
            file.iter_mut().skip(start).take(length).for_each(|old| *old = byte);
        }
        // Compressing afterwards carries the mutations past the decoder.
        let file = if compress { compressed(&file, 2, Method::Zstd) } else { file };
        read(&file);
        read_all(&file);
    }
}

fn mutant_byte() -> impl Strategy<Value = u8> {
    prop_oneof![Just(0), Just(0xff), any::<u8>()]
}
