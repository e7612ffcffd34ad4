//! Files with GPU code, and packages.

use std::io::Cursor;

use object::{Object, ObjectSection};
use rocsmith_inspect::{Diff, Options, inspect_with};
use rocsmith_offload::samples::{Method, archive, compressed};
use rocsmith_offload::{Detail, Format, GpuCode, read_with};

use crate::{Input, accepted};

const EVERYTHING: Detail = Detail { kernels: true, exports: true, integrity: true };

/// Looking deeper only adds findings, and a container around the file changes none.
pub fn gpu_code(Input { bytes, .. }: &Input) {
    let read = |bytes: &[u8], detail| read_with(Cursor::new(bytes), detail).unwrap();
    let (shallow, deep) = (read(bytes, Detail::default()), read(bytes, EVERYTHING));
    if deep.damage.is_empty() {
        assert_eq!((shallow.targets(), &shallow.damage[..]), (deep.targets(), &[][..]));
    }
    assert!(deep.bundles.iter().all(|bundle| !bundle.code_objects.is_empty()));
    for damage in &deep.damage {
        assert!(!damage.to_string().contains(char::is_control), "{damage:?}");
    }
    if let Some(unread) = rocsmith_offload::unread_range(bytes, EVERYTHING) {
        assert!(unread.start < unread.end);
    }
    let objects = |code: &GpuCode| Vec::from_iter(code.code_objects().cloned());
    if Format::of(bytes) != Some(Format::Archive) {
        let member = read(&archive(&[("k.o", bytes)]), Detail::default());
        assert_eq!(
            (objects(&member), member.damage.len()),
            (objects(&shallow), shallow.damage.len())
        );
    }
    if Format::of(bytes) == Some(Format::Bundle) {
        // This also carries mutations past the decoder.
        let expanded = read(&compressed(bytes, 3, Method::Zstd), EVERYTHING);
        if deep.damage.is_empty() && deep.bundles.len() == 1 && !expanded.bundles.is_empty() {
            assert_eq!(objects(&expanded), objects(&deep));
        }
    }
}

/// Damage is a finding and not an error, never passes, and can be shown in every form. Only a
/// package past a limit is refused.
pub fn package(input: &Input) {
    let options = Options { detail: EVERYTHING, ..Options::default() };
    let inventory = match inspect_with(&input.write("package", input.bytes), &options) {
        Ok(inventory) => inventory,
        Err(error) => return assert!(error.message().contains("limit of"), "{error}"),
    };
    let is_damaged = inventory.files().any(|file| !file.code.damage.is_empty());
    let verdict = inventory.verify(&"gfx90a".parse().unwrap());
    assert!(!(is_damaged && verdict.passed()));
    assert!(!verdict.passed() || inventory.files().next().is_some());
    accepted(verdict.into_result());
    accepted(inventory.verify_declared().and_then(|verdict| verdict.into_result()));
    assert!(!inventory.to_string().contains('\u{1b}'));
    serde_json::to_string(&inventory).unwrap();
    Diff::between(&inventory, &inventory).to_string();
}

/// To another reader, the sections hold what they held, but for the bundle.
pub fn host_object(Input { bytes, .. }: &Input) {
    let sections = |bytes: &[u8]| {
        let file = object::File::parse(bytes).ok()?;
        let kept = file.sections().filter(|it| it.name() != Ok(".hip_fatbin"));
        kept.map(|it| it.data().ok().map(Vec::from)).collect::<Option<Vec<_>>>()
    };
    let Some(filled) = rocsmith_cc::fuzzing::host_object(bytes) else { return };
    // In COFF nothing is laid out again, so sections that overlap the bundle are not refused.
    if let Some(before) = sections(bytes).filter(|_| bytes.starts_with(b"\x7fELF")) {
        assert_eq!(sections(&filled), Some(before));
    }
}
