//! Files that are meant for some GPUs only.

use rocsmith_diagnostic::Kind;
use rocsmith_inspect::{Inventory, Reservation};
use rocsmith_offload::samples::*;

use crate::fixtures::{Linked, deb, rpm};
use crate::{assert_faults, gpus, inspect_file, inspect_folder};

fn reserved(mut inventory: Inventory, flags: &[&str]) -> Inventory {
    inventory.reserve(flags.iter().map(|flag| flag.parse().unwrap()));
    inventory
}

fn with_narrow_library(code: &str) -> Inventory {
    inspect_folder(&[
        ("usr/lib/liba.so", library(&["gfx1100 gfx90a gfx942"])),
        ("usr/lib/libmfma.so.1", library(&[code])),
    ])
}

#[test]
fn a_reserved_file_must_still_serve_its_own_gpus() {
    let all = gpus("gfx1100 gfx90a gfx942");
    assert!(!with_narrow_library("gfx90a").verify(&all).passed());
    let inventory = reserved(with_narrow_library("gfx90a"), &["libmfma.so*=gfx90a,gfx942"]);
    assert_faults(inventory.verify(&gpus("gfx1100 gfx90a")), &[]);
    let lacking = "usr/lib/libmfma.so.1 has code for gfx942 in 0 of 1 bundles";
    assert_faults(inventory.verify(&all), &[lacking]);
}

#[test]
fn a_reservation_may_name_one_setting_of_a_feature() {
    let inventory = reserved(with_narrow_library("gfx90a:xnack+"), &["libmfma*=gfx90a:xnack+"]);
    for list in ["gfx90a", "gfx90a:xnack-", "gfx90a:sramecc+"] {
        assert_faults(inventory.verify(&gpus(list)), &[]);
    }
    let inventory = reserved(with_narrow_library("gfx90a:xnack-"), &["libmfma*=gfx90a:xnack+"]);
    assert!(!inventory.verify(&gpus("gfx90a:sramecc+")).passed());
}

#[test]
fn a_folder_of_data_can_be_reserved() {
    let inventory = inspect_folder(&[
        ("lib/a.so", library(&["gfx1100 gfx906"])),
        ("share/miopen/db/gfx906_60.db", b"tuned".into()),
    ]);
    assert!(!inventory.verify(&gpus("gfx1100 gfx906")).passed());
    let inventory = reserved(inventory, &["miopen/db/=gfx906"]);
    assert_faults(inventory.verify(&gpus("gfx1100 gfx906")), &[]);
}

#[test]
fn a_pattern_matches_whole_names() {
    for (pattern, matches) in [
        ("/usr/lib/a.so", true),
        ("lib/*.so", true),
        ("./usr", true),
        ("/lib/a.so", false),
        ("usr/*.so", false),
        ("ib/a.so", false),
    ] {
        let reservation = Reservation::new(pattern, gpus("gfx90a")).unwrap();
        assert_eq!(reservation.matches("usr/lib/a.so"), matches, "{pattern}");
    }
}

#[test]
fn a_pattern_without_a_file_fails_only_if_its_gpus_are_listed() {
    let inventory = reserved(with_narrow_library("gfx1100 gfx90a"), &["libtypo.so=gfx90a"]);
    assert_faults(inventory.verify(&gpus("gfx1100")), &[]);
    let unmatched = "libtypo.so is meant for gfx90a, but matches no file";
    assert_faults(inventory.verify(&gpus("gfx1100 gfx90a")), &[unmatched]);
}

#[test]
fn a_malformed_flag_is_bad_input() {
    for text in ["a.so", "a.so=", "=gfx90a", "a.so=gfx91", "a.so=native", "[a=gfx90a"] {
        assert_eq!(text.parse::<Reservation>().unwrap_err().kind(), Kind::BadInput, "{text}");
    }
}

#[test]
fn a_package_declares_its_own_reservations() {
    let word = "/usr/é (b)@%/*=gfx90a".parse::<Reservation>().unwrap().to_word();
    let (wide, narrow) = (library(&["gfx1100 gfx90a"]), library(&["gfx90a"]));
    let files: &[Linked] = &[(&["usr/a.so"], &wide), (&["usr/é (b)@%/b.so"], &narrow)];
    let fields = format!("X-ROCm-GPU-Architecture: gfx90a gfx1100\nX-ROCm-GPU-Files: {word}");
    let provides = ["rocm-gpu(gfx90a)", "rocm-gpu(gfx1100)", &format!("rocm-gpu-file({word})")];
    for package in [deb(&fields, files, ""), rpm(4, &provides, files, "")] {
        assert_faults(inspect_folder(&[("p", package)]).verify_declared().unwrap(), &[]);
    }
    let excuses_all = inspect_file("p", &deb(&fields, &files[1..], ""));
    assert_faults(excuses_all.verify_declared().unwrap(), &["p has no code for gfx1100"]);
    assert!(!excuses_all.verify(&gpus("gfx1100")).passed());
}
