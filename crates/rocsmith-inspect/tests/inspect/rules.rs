//! What passes `verify` and `check_exact`, and what a failure says.

use rocsmith_diagnostic::Kind;
use rocsmith_inspect::FaultKind;
use rocsmith_offload::samples::*;

use crate::{assert_faults, gpus, inspect_file, inspect_folder};

fn data() -> Vec<u8> {
    b"\x81catalog".into()
}

#[test]
fn verify_follows_the_runtimes_rule() {
    for (code, gpu, loads) in [
        ("gfx90a", "gfx90a:xnack-", true),
        ("gfx90a:xnack+ gfx90a:xnack-", "gfx90a", true),
        ("gfx90a:xnack-", "gfx90a", false),
        ("gfx11-generic", "gfx1151", true),
        ("gfx1030", "gfx1031", false),
    ] {
        let verdict = inspect_file("a.so", &library(&[code])).verify(&gpus(gpu));
        assert_eq!(verdict.passed(), loads, "{code} on {gpu}");
    }
}

#[test]
fn one_bundle_without_a_gpu_fails() {
    let inventory = inspect_file("a.so", &library(&["gfx1100 gfx90a", "gfx90a", "gfx1100 gfx90a"]));
    assert_faults(inventory.verify(&gpus("gfx90a")), &[]);
    let expected = "a.so has code for gfx942 in 0 of 3 bundles, and for gfx1100 in 2 of 3 bundles";
    assert_faults(inventory.verify(&gpus("gfx90a gfx942 gfx1100")), &[expected]);
}

#[test]
fn a_project_that_ignored_the_list_is_told_so() {
    let inventory = inspect_folder(&[("lib/a.so", library(&["gfx906"]))]);
    let error = inventory.check_exact(&gpus("gfx1100")).into_result().unwrap_err();
    assert_eq!(error.kind(), Kind::Failed);
    let expected = "\
the GPU code check failed for 1 file
  lib/a.so
    has code for gfx1100 in 0 of 1 bundles
    has code for gfx906, which was not asked for
    wanted: gfx1100
    found:  gfx906
help: gfx906 is the compiler's default, so the project probably ignored GPU_TARGETS";
    assert!(error.to_string().starts_with(expected), "{error}");

    let error = inventory.check_exact(&gpus("gfx906 gfx1100")).into_result().unwrap_err();
    assert!(error.next_step().unwrap().contains("GPU_TARGETS"));
}

#[test]
fn no_gpu_code_passes_only_if_none_is_wanted() {
    let host_only = inspect_file("a.so", &host_elf(&[]));
    assert_eq!(host_only.verify(&gpus("gfx90a")).faults()[0].kind, FaultKind::NoGpuCode);
    assert_faults(host_only.check_exact(&gpus("")), &[]);
    let verdict = inspect_file("a.so", &library(&["gfx90a"])).check_exact(&gpus(""));
    assert_faults(verdict, &["a.so has code for gfx90a, which was not asked for"]);
}

#[test]
fn only_the_exact_check_minds_other_targets() {
    for (code, list, exact) in [
        ("gfx1100 gfx90a", "gfx90a", false),
        ("gfx11-generic", "gfx1100", false),
        ("gfx11-generic", "gfx11-generic", true),
        ("gfx90a", "gfx90a:xnack-", false),
        ("gfx90a:xnack+ gfx90a:xnack-", "gfx90a", true),
    ] {
        let inventory = inspect_file("a.so", &library(&[code]));
        assert_faults(inventory.verify(&gpus(list)), &[]);
        assert_eq!(inventory.check_exact(&gpus(list)).passed(), exact, "{code} for {list}");
    }
}

#[test]
fn an_unknown_gpu_is_outside_every_list() {
    let entries = [("gfx90a", code_object("gfx90a")), ("gfx9999", code_object_with(6, 0xf0))];
    let inventory = inspect_file("k.co", &bundle_of(&entries));
    assert_faults(inventory.verify(&gpus("gfx90a")), &[]);
    let expected = "k.co has code for gfx9999 (MACH 0xf0), which was not asked for";
    assert_faults(inventory.check_exact(&gpus("gfx90a")), &[expected]);
}

#[test]
fn a_file_for_an_unknown_gpu_does_not_harm_its_family() {
    let inventory = inspect_folder(&[
        ("k-gfx90a.co", code_object("gfx90a")),
        ("k-gfx9999.co", code_object_with(6, 0xf0)),
    ]);
    assert_faults(inventory.verify(&gpus("gfx90a")), &[]);
    assert_faults(inventory.verify(&gpus("gfx942")), &["k-gfx942.co is missing for gfx942"]);
}

#[test]
fn a_family_of_data_files_names_the_one_that_is_missing() {
    let inventory = inspect_folder(&[
        ("lib/a.so", library(&["gfx1010 gfx1030"])),
        ("lib/TensileLibrary_lazy_gfx1030.dat", data()),
        ("include/tuning_gfx1030.hpp", data()),
    ]);
    assert_faults(inventory.verify(&gpus("gfx1030")), &[]);
    let missing = "lib/TensileLibrary_lazy_gfx1010.dat is missing for gfx1010";
    assert_faults(inventory.verify(&gpus("gfx1010 gfx1030")), &[missing]);
}

#[test]
fn a_family_needs_both_settings_of_a_feature_that_it_names() {
    let mut files = vec![
        ("gfx1100/k-gfx1100.hsaco", code_object("gfx1100")),
        ("gfx90a/k-gfx90a.hsaco", code_object("gfx90a")),
        ("aux-gfx1100.hsaco", code_object("gfx1100")),
        ("aux-gfx90a-xnack-.hsaco", code_object("gfx90a:xnack-")),
    ];
    let verdict = inspect_folder(&files).verify(&gpus("gfx90a gfx1100"));
    assert_faults(verdict, &["aux-gfx90a-xnack+.hsaco is missing for gfx90a"]);
    files.push(("aux-gfx90a-xnack+.hsaco", code_object("gfx90a:xnack+")));
    assert_faults(inspect_folder(&files).check_exact(&gpus("gfx90a gfx1100")), &[]);
}

#[test]
fn tuned_tensile_files_are_optional_only_beside_a_fallback() {
    let mut files = vec![
        ("t/TensileLibrary_Type_SS_gfx90a.co", code_object("gfx90a")),
        ("t/TensileLibrary_Type_SS_fallback_gfx90a.hsaco", code_object("gfx90a")),
    ];
    let missing = [
        "t/TensileLibrary_Type_SS_fallback_gfx1100.hsaco is missing for gfx1100",
        "t/TensileLibrary_Type_SS_gfx1100.co is missing for gfx1100",
    ];
    assert_faults(inspect_folder(&files).verify(&gpus("gfx1100")), &missing);
    files.push(("t/TensileLibrary_Type_SS_fallback.dat", data()));
    assert_faults(inspect_folder(&files).verify(&gpus("gfx1100")), &missing[..1]);
}

#[test]
fn swapped_names_fail_although_every_gpu_has_code() {
    let inventory = inspect_folder(&[
        ("k_gfx1100.co", code_object("gfx90a")),
        ("k_gfx90a.co", code_object("gfx1100")),
    ]);
    let expected = [
        "k_gfx1100.co is named for gfx1100, but holds code for another GPU",
        "k_gfx90a.co is named for gfx90a, but holds code for another GPU",
    ];
    assert_faults(inventory.verify(&gpus("gfx90a gfx1100")), &expected);
}

#[test]
fn what_cannot_be_proven_fails() {
    let inventory = inspect_folder(&[
        ("k.hsaco", stripped_code_object("gfx90a")),
        ("split.so", host_elf(&[(".hip_fatbin", None), (".rocm_kpack_ref", Some(b"\x80"))])),
    ]);
    let verdict = serde_json::to_value(inventory.verify(&gpus("gfx90a"))).unwrap();
    assert_eq!(verdict["passed"], false);
    assert_eq!(verdict["faults"][0]["kind"], "damaged");
    assert_eq!(verdict["faults"][1]["kind"], "kpack-split");
}

#[test]
fn a_long_error_is_cut_off_and_keeps_the_gravest_fault() {
    let names: Vec<String> = (0..24).map(|number| format!("{number}.so")).collect();
    let mut files: Vec<_> = names.iter().map(|name| (&name[..], library(&["gfx908"]))).collect();
    files.push(("z.hsaco", stripped_code_object("gfx90a")));
    let error = inspect_folder(&files).verify(&gpus("gfx90a")).into_result().unwrap_err();
    assert_eq!(error.message(), "the GPU code check failed for 25 files");
    assert!(error.details()[0].starts_with("z.hsaco"));
    assert_eq!(error.details()[10..], ["and 15 more"]);
}
