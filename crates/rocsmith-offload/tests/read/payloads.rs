//! What a payload's own bytes prove.

use rocsmith_offload::CodeKind;
use rocsmith_offload::samples::*;

use crate::{assert_damage, bundles, gpus_by_bundle, read};

#[test]
fn flags_that_clang_writes_give_their_target() {
    for (version, flags, target) in [
        (6, 0x53f, "gfx90a"),
        (5, 0xe3f, "gfx90a:sramecc+:xnack-"),
        (4, 0xb4c, "gfx942:sramecc-:xnack+"),
        (5, 0x41, "gfx1100"),
        (6, 0x0100_0054, "gfx11-generic"),
        (3, 0x32f, "gfx906:sramecc+:xnack+"),
    ] {
        let bytes = code_object_with(version, flags);
        assert_eq!(bundles(&bytes), [target]);
        let object = &read(&bytes).bundles[0].code_objects[0];
        assert_eq!((object.version, object.size), (Some(version), bytes.len() as u64));
    }
}

#[test]
fn only_a_label_tells_any_from_on_in_version_3() {
    assert_eq!(bundles(&bundle_of(&[("gfx906", code_object_with(3, 0x32f))])), ["gfx906"]);
    assert_damage(&bundle_of(&[("gfx906:xnack-", code_object_with(3, 0x32f))]), "is labelled");
}

#[test]
fn the_header_wins_over_a_label_that_disagrees() {
    for (label, real) in [("gfx1100", "gfx906"), ("gfx90a", "gfx90a:xnack+")] {
        let bytes = bundle_of(&[(label, code_object(real))]);
        assert_damage(&bytes, &format!("labelled {label}, but its ELF header says {real}"));
        assert_eq!(gpus_by_bundle(&read(&bytes)), [real]);
    }
}

#[test]
fn an_unknown_mach_is_reported_and_is_no_damage() {
    let future = code_object_with(6, 0xf0);
    assert_eq!(bundles(&future), ["MACH 0xf0"]);
    let mixed = bundle_of(&[("gfx1100", code_object("gfx1100")), ("gfx9999", future)]);
    assert_eq!(bundles(&mixed), ["gfx1100 gfx9999 (MACH 0xf0)"]);
    assert_eq!(read(&mixed).targets().to_string(), "gfx1100");
}

#[test]
fn spirv_is_known_by_its_magic() {
    let bytes = bundle_of(&[("amdgcnspirv", SPIRV.into())]);
    assert_eq!(bundles(&bytes), ["amdgcnspirv"]);
    assert_eq!(read(&bytes).bundles[0].code_objects[0].kind, CodeKind::Spirv);
    assert_damage(&bundle_of(&[("gfx90a", SPIRV.into())]), "but is SPIR-V");
}

#[test]
fn generic_code_that_no_runtime_loads_is_damage() {
    assert_damage(&code_object_with(5, 0x0100_0054), "generic code needs");
    assert_damage(&code_object_with(6, 0x54), "generic code needs");
}

#[test]
fn a_stripped_code_object_is_damage_wherever_it_is() {
    let stripped = stripped_code_object("gfx90a");
    let bundled = bundle_of(&[("gfx90a", stripped.clone())]);
    for bytes in [stripped, compressed(&bundled, 3, Method::Zstd), bundled] {
        assert_damage(&bytes, "lost its string table");
    }
}

#[test]
fn symbols_without_their_names_are_damage() {
    let mut bytes = code_object("gfx90a");
    let string_table_type = bytes.len() - 2 * 64 + 4;
    put(&mut bytes, string_table_type, &[0]);
    assert_damage(&bytes, "lost its string table");
}

#[test]
fn a_label_on_something_else_proves_no_target() {
    for payload in [Vec::new(), b"text".to_vec(), host_elf(&[])] {
        let code = read(&bundle_of(&[("gfx90a", payload)]));
        assert_eq!((code.bundles.len(), code.damage.len()), (0, 1));
    }
}
