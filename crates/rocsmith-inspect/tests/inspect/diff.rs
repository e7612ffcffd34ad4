//! Comparing two releases.

use rocsmith_inspect::{Diff, Inventory, Options, Regression, inspect_with};
use rocsmith_offload::samples::*;
use serde_json::{Value, json};

use crate::fixtures::{deb, rpm};
use crate::{folder, gpus};

type Files<'a> = &'a [(&'a str, Vec<u8>)];

fn release(files: Files) -> Inventory {
    let options = Options { detail: Diff::DETAIL, ..Options::default() };
    inspect_with(folder(files).path(), &options).unwrap()
}

fn json_of(old: Files, new: Files) -> Value {
    serde_json::to_value(Diff::between(&release(old), &release(new))).unwrap()
}

fn with_kernels(targets: &[(&str, &[KernelSample])]) -> Vec<u8> {
    let entries = targets.iter().map(|&(gpu, all)| (gpu, linked_code_object(gpu, &note(all), &[])));
    host_elf(&[(".hip_fatbin", Some(&bundle_of(&Vec::from_iter(entries))))])
}

/// A real shared library.
fn exporting(soname: &str, functions: &str) -> Vec<u8> {
    let source = String::from_iter(functions.split(' ').map(|name| format!("void {name}() {{}}")));
    let folder = folder(&[("a.c", source.into())]);
    let mut cc = std::process::Command::new("cc");
    cc.args(["-shared", "a.c", &format!("-Wl,-soname,{soname}")]).current_dir(&folder);
    assert!(cc.status().unwrap().success());
    std::fs::read(folder.path().join("a.out")).unwrap()
}

#[test]
fn a_release_equals_itself_in_another_format_and_version() {
    let code = library(&["gfx90a"]);
    let in_deb = deb("", &[(&["usr/lib/x86_64-linux-gnu/liba.so.1.2"], &code)], "");
    let in_rpm = rpm(4, &[], &[(&["opt/rocm-7.0/lib/liba.so.1.3.0"], &code)], "");
    let (old, new) = (release(&[("a_1.deb", in_deb)]), release(&[("a-2.rpm", in_rpm)]));
    let expected = "no change in GPUs, kernels, sizes or exported symbols of 1 file";
    assert_eq!(Diff::between(&old, &new).to_string(), expected);
}

#[test]
fn a_gpu_is_lost_by_the_runtimes_rule() {
    for (old, new, removed, lost) in [
        (&["gfx1100 gfx90a"][..], &["gfx90a"][..], &["gfx1100"][..], &["gfx1100"][..]),
        (&["gfx1100"], &["gfx11-generic"], &["gfx1100"], &[]),
        (&["gfx90a"], &["gfx90a:xnack-"], &["gfx90a"], &["gfx90a"]),
        (&["gfx1100 gfx90a"], &["gfx1100 gfx90a", "gfx90a"], &[], &["gfx1100"]),
    ] {
        let diff = json_of(&[("a.so", library(old))], &[("a.so", library(new))]);
        assert_eq!(
            [&diff["gpus"]["removed"], &diff["gpus"]["lost"]],
            [&json!(removed), &json!(lost)]
        );
    }
}

#[test]
fn files_of_other_gpus_and_sizes_are_not_taken_for_versions() {
    let files = |gpu: &str, tile: &str| {
        [(format!("lazy_{gpu}.dat"), vec![]), (format!("gemm_{tile}.co"), code_object("gfx90a"))]
    };
    let [old, new] = [files("gfx1010", "128"), files("gfx1030", "256")].map(|files| {
        release(&files.each_ref().map(|(name, bytes)| (name.as_str(), bytes.clone())))
    });
    let diff = Diff::between(&old, &new);
    assert!(diff.to_string().ends_with("files: 0 changed, 2 added, 2 removed, 0 unchanged"));
    let error = diff.check(&[Regression::Files]).unwrap_err();
    assert_eq!(error.message(), "the new release lacks 2 files");
}

#[test]
fn kernels_and_spills_are_compared_on_the_gpus_that_both_have() {
    let spilling = |count| [(".vgpr_spill_count", count)];
    let (three, nine) = (spilling(3), spilling(9));
    let before: &[KernelSample] =
        &[("gone", &[]), ("_Z5worsePf", &three), ("better", &nine), ("same.intern.1f", &nine)];
    let after: &[KernelSample] =
        &[("fresh", &three), ("_Z5worsePf", &nine), ("better", &three), ("same.intern.2e", &nine)];
    let old = release(&[("a.so", with_kernels(&[("gfx90a", before), ("gfx906", before)]))]);
    let mut new = release(&[("a.so", with_kernels(&[("gfx90a", after), ("gfx942", after)]))]);
    let diff = Diff::between(&old, &new);
    let expected = "\
GPUs no longer served: gfx906
GPUs added: gfx942

TARGET        OLD        NEW  CHANGE
gfx906      808 B          -  removed
gfx90a      808 B      832 B  +3.0%
gfx942          -      832 B  added

a.so
  GPUs no longer served: gfx906
  GPUs added: gfx942
  size: gfx90a +3.0%
  1 kernel removed:
    gone on gfx90a
  1 kernel added:
    fresh on gfx90a
  2 changes in a kernel's registers, LDS or scratch
  2 new spills:
    worse(float*) on gfx90a: 3 -> 9 VGPRs
    fresh on gfx90a: 0 -> 3 VGPRs

files: 1 changed, 0 added, 0 removed, 0 unchanged";
    assert_eq!(diff.to_string(), expected);
    diff.check(&[Regression::Files, Regression::Symbols]).unwrap();
    let error = diff.check(&[Regression::Gpus, Regression::Kernels, Regression::Spills]);
    let expected =
        "the new release no longer serves gfx906, and lacks 1 kernel, and has 2 new spills";
    assert_eq!(error.unwrap_err().message(), expected);

    new.keep_only(&gpus("gfx942"));
    Diff::between(&old, &new).check(&[Regression::Spills]).unwrap();
}

#[test]
fn a_kernel_that_moved_to_another_file_brings_no_new_spill() {
    let spilling = |count| with_kernels(&[("gfx90a", &[("k", &[(".sgpr_spill_count", count)])])]);
    let old = release(&[("a.so", spilling(3))]);
    for (count, passes) in [(3, true), (4, false)] {
        let new = release(&[("b.so", spilling(count))]);
        assert_eq!(Diff::between(&old, &new).check(&[Regression::Spills]).is_ok(), passes);
    }
}

#[test]
fn a_library_is_followed_through_a_new_soname_or_a_new_name() {
    let old = [("lib/liba.so.1", exporting("liba.so.1", "one two three gone __hip_cuid_1"))];
    for name in ["liba.so.2", "librenamed.so"] {
        let new = [(name, exporting(name, "one two three fresh __hip_cuid_2"))];
        let diff = json_of(&old, &new);
        let [file] = &diff["files"].as_array().unwrap()[..] else { panic!("{diff}") };
        assert_eq!(file["soname"], json!({"old": "liba.so.1", "new": name}));
        assert_eq!(file["symbols"], json!({"added": ["fresh"], "removed": ["gone"]}));
    }
}

#[test]
fn a_damaged_side_fails_the_comparison() {
    let code = library(&["gfx90a"]);
    let (old, new) = (release(&[("a.so", code.clone())]), release(&[("a.so", code[..99].into())]));
    let error = Diff::between(&old, &new).check(&[]).unwrap_err();
    assert_eq!(error.message(), "the comparison is incomplete for 1 file");
}

#[test]
fn the_kernel_table_puts_spills_first() {
    let heavy =
        [(".vgpr_count", 256), (".vgpr_spill_count", 12), (".private_segment_fixed_size", 52)];
    let light = [(".sgpr_count", 9), (".group_segment_fixed_size", 1024)];
    let inventory =
        release(&[("a.so", with_kernels(&[("gfx90a", &[("_Z1aPf", &light), ("b", &heavy)])]))]);
    let expected = "
a.so for gfx90a: 2 kernels, 1 with spills
VGPR  AGPR  SGPR     LDS  SCRATCH  VGPR SPILLS  SGPR SPILLS  KERNEL
 256     0     0       0       52           12            0  b
   0     0     9    1024        0            0            0  a(float*)";
    assert!(inventory.to_string().ends_with(expected), "{inventory}");
}
