//! Inputs that once broke a property. Each stands for its kind.

use fuzz_checks::TARGETS;

#[track_caller]
fn check(target: &str, input: impl AsRef<[u8]>) {
    TARGETS.iter().find(|it| it.name == target).unwrap().check(input.as_ref());
}

/// The first seed of `target`, with `bytes` at `offset`, which counts from the end if negative.
fn seed_with(target: &str, offset: isize, bytes: &[u8]) -> Vec<u8> {
    let mut seed = (TARGETS.iter().find(|it| it.name == target).unwrap().seeds)().remove(0);
    let start = offset.rem_euclid(seed.len().cast_signed()).cast_unsigned();
    seed[start..start + bytes.len()].copy_from_slice(bytes);
    seed
}

#[test]
fn cmake_that_nests_or_refers_to_itself_does_not_exhaust_the_stack() {
    check("new", "set(A $$)\nset(B {A}{B})\nfind_package($${B})");
    check("new", format!("set(A a)\nfind_package({})", "${A}".repeat(20_000)));
    check("new", format!("if({})", "NOT ".repeat(20_000)));
    check("new", format!("if({}{})", "(".repeat(20_000), ")".repeat(20_000)));
    let calls = (0..2000).map(|it| format!("macro(f{it})\nf{}()\nendmacro()\n", it + 1));
    check("new", String::from_iter(calls) + "f0()");
}

#[test]
fn a_host_object_with_a_huge_alignment_or_overlapping_sections_is_refused() {
    // The last two headers are those of `.text` and of the names.
    check("host-object", seed_with("host-object", -2 * 64 + 48, &(1_u64 << 60).to_le_bytes()));
    check("host-object", seed_with("host-object", -2 * 64 + 24, &[65]));
}

#[test]
fn a_database_stays_readable_when_a_mark_of_utf_16_comes_to_its_top() {
    check("databases", b"stored=New:3\n\xfe\xff\xd8\xd8\nother=A:1\n");
}

#[test]
fn a_decoders_error_does_not_carry_control_characters_to_the_terminal() {
    // In a deb, the name and the checksum in the first header of `control.tar`.
    let header = 8 + 60 + 4 + 60;
    let mut deb = seed_with("packages", header, b"\x1b[2J");
    deb[header.cast_unsigned() + 148] = b'x';
    check("packages", deb);
}

#[test]
fn an_imported_name_does_not_carry_control_characters_to_the_terminal() {
    let (dll, folder) =
        (seed_with("dll-imports", 512 + 112, b"\x1b"), tempfile::tempdir().unwrap());
    let names = rocsmith_package::fuzzing::dll_imports(&dll, folder.path());
    assert_eq!(Vec::from_iter(names), ["b.dll", "\u{fffd}.dll"]);
}
