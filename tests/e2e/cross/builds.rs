//! What is built, and that it works.

use serde_json::json;

use super::DIST;
use crate::harness::{Project, assert_contains};

const ZIP: &str = "dist/zip/saxpy-1.2.0-1-windows-x64.zip";

const CLIENT: &str = r#"#include <stdio.h>
#include <saxpy.h>
int main(void) { printf("saxpy says %d\n", saxpy(1, 2, NULL, NULL)); }
"#;

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn the_two_file_stack_gives_a_dll_that_a_program_can_use() {
    let project = Project::saxpy("hip-language");
    project.run(&DIST).succeeds().never_says("warning");
    project.run(&DIST).succeeds().did_no_work();
    assert_eq!(
        project.files_in_zip("saxpy-*.zip"),
        [
            "bin/libsaxpy.dll",
            "include/saxpy.h",
            "lib/cmake/saxpy/saxpy-config-release.cmake",
            "lib/cmake/saxpy/saxpy-config.cmake",
            "lib/libsaxpy.dll.a",
            "share/licenses/saxpy/LICENSE",
        ]
    );
    // The zip declares its GPUs, and the DLL is listed as a library for Linux is.
    assert_eq!(
        project.run(&["verify", ZIP, "--json"]).succeeds().json()["gpus"],
        json!(["gfx1100", "gfx90a"])
    );
    project.run(&["verify", ZIP, "--gpu=gfx942"]).exits(1).says(&["bin/libsaxpy.dll"]);
    let listed = project.run(&["inspect", ZIP, "--json"]).succeeds().json();
    assert_eq!(listed["files"][0]["targets"], json!(["gfx1100", "gfx90a"]));

    project.write_client("saxpy", "saxpy::saxpy", CLIENT);
    let said =
        project.use_zips("wine bin/client.exe; x86_64-w64-mingw32-objdump -p bin/libsaxpy.dll");
    // 100 is the stand-in runtime's "no device".
    assert_contains(&said, &["saxpy says 100\n", "DLL Name: amdhip64_6.dll"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn hip_source_can_print_through_iostream() {
    let project = Project::saxpy("hip-device");
    let greeting =
        "#include <iostream>\nstatic auto &said = std::cout << \"loaded\" << std::endl;\n";
    project.append("src/saxpy/saxpy.hip", greeting);
    project.run(&[&DIST[..], &["--gpu=gfx1100"]].concat()).succeeds();
    project.write_client("saxpy", "saxpy::saxpy", CLIENT);
    assert_eq!(project.use_zips("wine bin/client.exe"), "loaded\nsaxpy says 100\n");
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_further_gpu_costs_one_pass_and_the_zip_is_reproducible() {
    let project = Project::saxpy("hip-device");
    project.append("src/saxpy/saxpy.hip", &format!("// {}\n", project.unique()));
    let passes = |gpus| {
        let built = project.run(&["build", "--platform=windows", "--json", "--gpu", gpus]);
        let passes = built.succeeds().json()["components"][0]["passes"].take();
        (passes["compiled"].clone(), passes["cached"].clone())
    };
    assert_eq!(passes("gfx1100"), (json!(2), json!(0)));
    assert_eq!(passes("gfx1100,gfx90a:xnack-"), (json!(1), json!(2)));
    project.run(&["dist", "--format=zip", "--gpu=gfx1100", "--check-reproducible"]).succeeds();
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn both_platforms_share_one_folder_of_results() {
    let project = Project::notes();
    project.append(
        "components/notes.toml",
        "[install]\n'{datadir}/notes/os' = 'note.txt'\n\
         [install.platform.windows]\n'{datadir}/notes/os' = { link = 'note.txt' }\n\
         '{datadir}/all' = { link = 'notes' }\n",
    );
    let formats = |args: &[&str]| {
        let manifest = project.run(&[&["dist", "--json"], args].concat()).succeeds().json();
        let of = |list: &str, field: &str| {
            Vec::from_iter(manifest[list].as_array().unwrap().iter().map(|it| it[field].clone()))
        };
        json!([of("artifacts", "format"), of("components", "platform")])
    };
    let both = json!([["deb", "zip"], ["linux", "windows"]]);
    assert_eq!(formats(&["--format=zip,deb"]), both);
    let in_zip = ["share/all/note.txt", "share/all/os", "share/notes/note.txt", "share/notes/os"];
    assert_eq!(project.files_in_zip("*.zip"), in_zip);
    project.write("src/notes/note.txt", "two\n");
    assert_eq!(formats(&["--platform=windows"]), both);
    assert_eq!(formats(&["--format=deb"]), both);
    assert!(!project.path("dist/stage/notes/usr/share/all").exists());
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_tool_is_built_for_linux_and_a_dependency_for_windows() {
    let project = Project::big();
    project.run(&[&DIST[..], &["driver", "--gpu=gfx1100"]].concat()).succeeds();
    assert_eq!(
        project.files("dist/zip"),
        ["blas-2.1-1-windows-x64.zip", "driver-0.3-1-windows-x64.zip"]
    );
    let files = project.files_in_zip("blas-*.zip").join("\n");
    assert_contains(&files, &["bin/blas-about.exe", "bin/blas-info.exe", "bin/libblas.dll"]);
    let driver = fs_err::read(project.path("dist/zip/driver-0.3-1-windows-x64.zip")).unwrap();
    assert!(driver.ends_with(b"Package: driver\r\nVersion: 0.3-1\r\nDepends: blas\r\n"));

    let refusal = project.run(&[&DIST[..], &["kernelgen"]].concat()).exits(2);
    refusal.says(&["kernelgen: a Python component cannot be built for Windows", "build-depends"]);
}

#[test]
fn what_suits_no_zip_is_refused_at_once() {
    let project = Project::without_lock();
    for (args, cause) in [
        ("dist --platform=widnows", "did you mean `windows`?"),
        ("dist --platform=windows --format=deb", "`deb` is not a format for windows"),
        ("dist --platform=linux --format=zip", "`zip` is not a format for linux"),
        ("dist --platform=windows --source", "`zip` has no source package"),
        ("dist --format=deb,zip --split-gpu", "`--split-gpu` is not for a zip"),
        ("dist --platform=windows --prefix=/opt/rocm-6.4", "`--prefix` is not for a zip"),
        ("dist --platform=windows --test=quick", "do not run on this machine"),
        ("test --platform=windows", "run it on a windows machine"),
    ] {
        project.run(&Vec::from_iter(args.split(' '))).exits(2).says(&[cause]);
    }
}
