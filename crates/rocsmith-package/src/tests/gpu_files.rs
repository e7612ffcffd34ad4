//! The recipe's `[gpu-files]`, from the installed tree to the finished packages.

use rocsmith_inspect::inspect;

use super::fixture::{Fixture, GPUS, lacks};
use crate::Format;

/// Its libraries are in a hard-coded `lib`, from where packaging moves them.
fn with_narrow_library(table: &str) -> Fixture {
    let fixture = Fixture::new();
    fixture.recipe("blas", table);
    fixture.library("blas", "usr/lib/libblas.so.1", Some("libblas.so.1"), GPUS, &[]);
    fixture.library("blas", "usr/lib/libwmma.so.1", Some("libwmma.so.1"), "gfx1100", &[]);
    fixture
}

#[test]
fn packages_carry_the_declaration_and_pass_on_their_own() {
    if lacks("dpkg-shlibdeps") || lacks("rpmbuild") {
        return;
    }
    let fixture = with_narrow_library("[gpu-files]\n'{libdir}/libwmma.so.[0-9]' = ['gfx110X-all']");
    fixture.dist(&[], &[Format::Deb, Format::Rpm, Format::Tar]).unwrap();
    for folder in ["out/deb", "out/rpm"] {
        let inventory = inspect(&fixture.path(folder)).unwrap();
        assert_eq!(inventory.declared().unwrap().join(" "), GPUS);
        inventory.verify_declared().unwrap().into_result().unwrap();
    }
}

#[test]
fn a_narrow_file_is_refused_unless_the_recipe_names_it_and_its_gpus() {
    for (table, expected) in [
        ("", "libwmma.so.1\n    has code for gfx90a:xnack- in 0 of 1 bundles"),
        ("[gpu-files]\n'{libdir}/libwmma*' = ['gfx90a']", "gfx90a:xnack- in 0 of 1 bundles"),
        ("[gpu-files]\n'{libdir}/libtypo*' = ['gfx1100']", "but matches no file"),
    ] {
        let error = with_narrow_library(table).dist(&[], &[Format::Tar]).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
