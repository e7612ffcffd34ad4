//! A file that no 32-bit size field can hold.

use crate::harness::{Project, assert_contains, cache};

#[test]
#[ignore = "long: cargo xtask ci large"]
fn a_file_over_4_gib_arrives_whole_in_every_format() {
    let project = Project::new();
    let make = r#"commands = [["sh", "-c", "truncate -s 4G $0 && printf end >> $0", "{build}/big"]]
[install]
"{datadir}/notes/big" = "{build}/big""#;
    project.add_notes("notes", make);
    // Its copies would otherwise stay in the shared cache.
    let store = rocsmith_store::Store::open(&cache()).unwrap();
    let own_cache = store.without_results().unwrap();
    let option = format!("--cache-dir={}", own_cache.path().display());
    project.run(&["dist", "--format=deb,rpm,tar", &option]).succeeds();
    let output = project.in_shell(
        &["--with=rpm"],
        "same() { tar -xO --wildcards '*/big' | cmp - dist/stage/notes/usr/share/notes/big; }
         dpkg-deb --fsys-tarfile dist/deb/*.deb | same
         rpm2archive -n - < dist/rpm/*.rpm | same
         zcat dist/tar/*.tar.gz | same
         rpm -qlvp dist/rpm/*.rpm",
    );
    assert_contains(&output, &["4294967299"]);
}
