//! Which file goes where, and how deb and rpm describe the result.

use rocsmith_recipe::Layout;

use super::fixture::{Fixture, GPUS};
use crate::deb::control;
use crate::rpm::spec;

/// `Role path`, for each file in the lib64 layout.
fn split(fixture: &Fixture, name: &str) -> Vec<String> {
    fixture.with_job(name, Layout::Lib64, |job| {
        let packages = job.model.packages.iter().filter_map(|it| Some((it.role()?, &it.files)));
        packages
            .flat_map(|(role, files)| files.keys().map(move |it| format!("{role:?} {it}")))
            .collect()
    })
}

fn controls(fixture: &Fixture, name: &str) -> String {
    fixture.with_job(name, Layout::Multiarch, |job| {
        let linked = ["libbase2 (>= 1.0)".to_string(), "libc6 (>= 2.34)".into()];
        let render = |package: &crate::model::Package| {
            let links = package.regular_files().any(|(_, file)| file.is_linked());
            control::render(job, package, if links { &linked } else { &[] }, 10)
        };
        job.model.packages.iter().map(render).collect::<Vec<_>>().join("\n")
    })
}

#[test]
fn describes_a_library_with_a_program_and_a_header_only_component() {
    let fixture = Fixture::with_three_components();
    insta::assert_snapshot!("library_control", controls(&fixture, "saxpy"));
    insta::assert_snapshot!("headers_control", controls(&fixture, "prim"));
    insta::assert_snapshot!("library_spec", fixture.with_job("saxpy", Layout::Lib64, spec::render));
    insta::assert_snapshot!("headers_spec", fixture.with_job("prim", Layout::Lib64, spec::render));
}

#[test]
fn a_library_keeps_the_name_that_programs_load_it_by() {
    let fixture = Fixture::new();
    fixture.recipe("my_Lib", "");
    fixture.library("my_Lib", "{lib}/libnone.so.3", None, GPUS, &[]);
    fixture.link("my_Lib", "{lib}/libnone.so", "libnone.so.3");
    fixture.library("my_Lib", "{lib}/libmy_Lib.so", Some("libmy_Lib.so"), GPUS, &[]);
    fixture.library("my_Lib", "{lib}/libunlinked.so.1.0", Some("libunlinked.so.1"), GPUS, &[]);
    let names =
        ["libmy_Lib.so", "libnone.so", "libnone.so.3", "libunlinked.so.1", "libunlinked.so.1.0"];
    assert_eq!(split(&fixture, "my_Lib"), names.map(|name| format!("Runtime usr/lib64/{name}")));
    assert!(controls(&fixture, "my_Lib").starts_with("Package: libmy-lib\n"));
}

#[test]
fn without_a_library_programs_are_the_main_package() {
    let fixture = Fixture::new();
    fixture.recipe("fin", "gpu-code = 'none'");
    fixture.program("fin", "usr/bin/fin", &[]);
    fixture.install("fin", "usr/share/doc/fin/README", "");
    assert_eq!(split(&fixture, "fin"), ["Runtime usr/bin/fin", "Runtime usr/share/doc/fin/README"]);
    let control = controls(&fixture, "fin");
    assert!(control.starts_with("Package: fin\n"));
    assert!(
        ["X-ROCm", "Multi-Arch: same", "libamdhip64"].iter().all(|word| !control.contains(word))
    );
}

fn with_hard_coded_lib() -> Fixture {
    let fixture = Fixture::new();
    fixture.recipe("old", "");
    fixture.library("old", "usr/lib/libold.so.1", Some("libold.so.1"), GPUS, &[]);
    fixture.link("old", "usr/lib/libold.so", "libold.so.1");
    fixture
}

#[test]
fn a_hard_coded_lib_is_moved_with_what_names_it() {
    let fixture = with_hard_coded_lib();
    fixture.install("old", "usr/lib/pkgconfig/old.pc", "libdir=${prefix}/lib\nLibs: -L${libdir}\n");
    fixture.install("old", "usr/lib/cmake/old/t.cmake", "\"${_IMPORT_PREFIX}/lib/libold.so.1\"");
    for layout in Layout::ALL {
        fixture.with_job("old", layout, |job| {
            let (lib, [runtime, development, _]) = (layout.libdir(), &job.model.packages[..])
            else {
                panic!("expected three packages")
            };
            let text = |path: &str| development.files[path].as_file().unwrap().text().unwrap();
            assert_eq!(Vec::from_iter(runtime.files.keys()), [&format!("usr/{lib}/libold.so.1")]);
            assert_eq!(
                text(&format!("usr/{lib}/pkgconfig/old.pc")),
                format!("libdir=${{prefix}}/{lib}\nLibs: -L${{libdir}}\n")
            );
            assert_eq!(
                text("usr/lib/cmake/old/t.cmake"),
                format!("\"${{_IMPORT_PREFIX}}/{lib}/libold.so.1\"")
            );
            assert_eq!(job.model.warnings, [""; 0]);
        });
    }
}

#[test]
fn a_hard_coded_lib_stays_when_something_may_rely_on_it() {
    let obstacles = [
        ("usr/lib/old/tuning.db", ""),
        ("usr/lib/cmake/old/c.cmake", "set(DIR \"${PACKAGE_PREFIX_DIR}/lib\")"),
    ];
    for (path, text) in obstacles {
        let fixture = with_hard_coded_lib();
        fixture.install("old", path, text);
        assert!(split(&fixture, "old").contains(&"Runtime usr/lib/libold.so.1".into()));
        let warnings = fixture.with_job("old", Layout::Lib64, |job| job.model.warnings.concat());
        assert!(warnings.contains(path), "{warnings}");
    }
}

#[test]
fn a_recipe_can_claim_files_and_each_needs_exactly_one_claim() {
    let fixture = Fixture::new();
    for path in ["usr/share/a/data", "usr/share/a/cases/1", "usr/stray/note", "usr/lib/a.la"] {
        fixture.install("a", path, "");
    }
    let with = |claims: &str| fixture.recipe("a", &format!("gpu-code = 'none'\n[files]\n{claims}"));
    let refusal = |claims: &str| {
        with(claims);
        fixture.dist(&[], &[crate::Format::Tar]).unwrap_err().message().to_string()
    };
    let stray = "left-out = ['/usr/stray', '/usr/lib/*.la']\n";
    for (claims, message) in [
        (String::new(), "no package claims /usr/stray/note"),
        (
            format!("{stray}runtime = ['{{datadir}}/a/data']"),
            "no package claims /usr/share/a/cases/1",
        ),
        (
            format!("{stray}tests = ['/usr/*/note']"),
            "both `tests` and `left-out` claim /usr/stray/note",
        ),
        (
            format!("{stray}tools = ['{{bindir}}/*']"),
            "nothing that is installed matches `{bindir}/*`",
        ),
    ] {
        assert_eq!(refusal(&claims), format!("cannot package `a`: {message}"));
    }
    with(&format!("{stray}tests = ['{{datadir}}/a/c*']"));
    assert_eq!(split(&fixture, "a"), ["Runtime usr/share/a/data", "Tests usr/share/a/cases/1"]);
}
