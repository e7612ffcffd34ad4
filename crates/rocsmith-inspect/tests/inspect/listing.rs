//! Which files an inventory lists, and how it shows them.

use rocsmith_diagnostic::Kind;
use rocsmith_inspect::inspect;
use rocsmith_offload::samples::*;
use serde_json::json;

use crate::{folder, inspect_file, inspect_folder, paths};

#[test]
fn a_folder_lists_gpu_code_by_content_in_order() {
    let inventory = inspect_folder(&[
        ("share/notes.txt", code_object("gfx908")),
        ("lib/b.so", library(&["gfx90a"])),
        ("lib/a.hsaco", b"text".into()),
        ("bin/tool", host_elf(&[])),
    ]);
    assert_eq!(paths(&inventory), ["lib/b.so", "share/notes.txt"]);
    assert_eq!(inventory.targets().to_string(), "gfx908, gfx90a");
    assert_eq!(inventory.declared(), None);
}

#[cfg(unix)]
#[test]
fn only_the_top_path_may_be_a_symlink() {
    let folder = folder(&[("real/a.so.1", library(&["gfx90a"]))]);
    for (target, link) in [("a.so.1", "real/a.so"), ("..", "real/up"), ("real", "top")] {
        std::os::unix::fs::symlink(target, folder.path().join(link)).unwrap();
    }
    assert_eq!(paths(&inspect(&folder.path().join("top")).unwrap()), ["a.so.1"]);
    assert_eq!(paths(&inspect(&folder.path().join("real/a.so")).unwrap()), ["a.so"]);
}

#[test]
fn a_missing_path_is_bad_input() {
    let error = inspect(&folder(&[]).path().join("absent.so")).unwrap_err();
    assert_eq!(error.kind(), Kind::BadInput);
    assert!(error.message().contains("absent.so"));
}

#[test]
fn the_json_keeps_its_contract() {
    let size = code_object("gfx90a").len();
    let code = |count: usize| {
        let size = count * size;
        json!({"code_objects": count, "size": size, "kinds": ["machine code"], "versions": [6]})
    };
    let inventory = inspect_file("a.so", &library(&["gfx90a:xnack- gfx1100", "gfx1100"]));
    let expected = json!({
        "files": [{
            "path": "a.so",
            "targets": ["gfx1100", "gfx90a:xnack-"],
            "unknown_targets": [],
            "package": null,
            "bundles": 2,
            "compressed_bundles": 0,
            "code": {"gfx1100": code(2), "gfx90a:xnack-": code(1)},
            "kpack_split": false,
            "damage": [],
        }],
        "targets": ["gfx1100", "gfx90a:xnack-"],
        "declared": null,
        "packages": [],
    });
    assert_eq!(serde_json::to_value(&inventory).unwrap(), expected);
}

#[test]
fn the_table_puts_damage_first() {
    let inventory = inspect_folder(&[
        ("lib/a.so", library(&["gfx1100 gfx90a", "gfx1100"])),
        ("lib/k.co", stripped_code_object("gfx90a")),
    ]);
    let expected = "\
FILE      BUNDLES       SIZE  TARGETS
lib/k.co        1      208 B  gfx90a
  damaged: the code object lost its string table, as happens when it is stripped
lib/a.so        2     1.2 kB  gfx1100, gfx90a

TARGET   FILES       SIZE  CODE
gfx1100      1      768 B  v6
gfx90a       2      592 B  v6";
    assert_eq!(inventory.to_string(), expected);
}
