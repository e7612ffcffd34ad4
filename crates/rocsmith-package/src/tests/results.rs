//! The GPU-code gate, the cache, and the folder of results over several runs.

use std::sync::atomic::Ordering;

use rocsmith_store::{sha256_file, tree};

use super::fixture::{Fixture, GPUS};
use crate::Format::{self, Ebuild, Tar};
use crate::Manifest;

/// Checks the manifest against the disk, and returns the files that it does not list.
fn unlisted(fixture: &Fixture) -> Vec<String> {
    let out = fixture.path("out");
    let mut files = tree::list(&out).unwrap();
    for file in Manifest::read(&out).unwrap().unwrap().artifacts.iter().flat_map(|it| it.files()) {
        assert_eq!(sha256_file(&out.join(&file.path)).unwrap(), file.sha256);
        assert_eq!(files.remove(&file.path).unwrap().len(), file.size);
    }
    files.retain(|path, metadata| {
        metadata.is_file() && !path.starts_with("logs") && !path.ends_with(Manifest::FILE)
    });
    files.keys().map(|path| path.display().to_string()).collect()
}

fn packages(manifest: Manifest) -> Vec<String> {
    let packages = manifest.artifacts.into_iter().filter(|artifact| artifact.package.is_some());
    packages.map(|a| format!("{} {} {}", a.format, a.component, a.version)).collect()
}

fn two_libraries() -> Fixture {
    let fixture = Fixture::new();
    for name in ["one", "two"] {
        fixture.recipe(name, "");
        fixture.library(name, &format!("{{lib}}/lib{name}.so"), None, GPUS, &[]);
    }
    fixture
}

#[test]
fn wrong_gpu_code_in_one_component_stops_every_package() {
    for (recipe, found) in [("", "gfx906"), ("", "gfx1100"), ("gpu-code = 'none'", GPUS)] {
        let fixture = two_libraries();
        fixture.recipe("two", recipe);
        fixture.library("two", "{lib}/libtwo.so", None, found, &[]);
        let for_linux = Vec::from_iter(Format::ALL.into_iter().filter(|it| *it != Format::Zip));
        let error = fixture.dist(&[], &for_linux).unwrap_err().to_string();
        assert!(error.contains("`two`") && error.contains("libtwo.so"), "{error}");
        assert!(!fixture.path("out").exists());
        assert_eq!(fixture.efforts.load(Ordering::Relaxed), 0);
    }
}

#[test]
fn a_file_that_two_components_install_is_refused_unless_they_conflict() {
    let fixture = two_libraries();
    for name in ["one", "two"] {
        fixture.install(name, "usr/include/util.h", "");
    }
    let error = fixture.dist(&[], &[Tar]).unwrap_err();
    assert_eq!(error.message(), "both `two` and `one` install /usr/include/util.h");
    assert!(!fixture.path("out").exists());
    fixture.recipe("two", "debian.development.add.Conflicts = 'libone-dev'");
    fixture.dist(&[], &[Tar]).unwrap();
}

#[test]
fn a_second_run_does_nothing_but_warns_again() {
    let fixture = two_libraries();
    tree::empty(&fixture.path("licenses/one")).unwrap();
    let first = fixture.dist(&[], &[Tar, Ebuild]).unwrap();
    assert_ne!(fixture.efforts.swap(0, Ordering::Relaxed), 0);
    assert_eq!(fixture.dist(&[], &[Tar, Ebuild]).unwrap(), first);
    assert_eq!(fixture.efforts.load(Ordering::Relaxed), 0);
    let warnings = fixture.warnings.lock().unwrap().clone();
    assert!(
        matches!(&warnings[..], [a, b] if a == b && a.starts_with("one: its source has no licence"))
    );

    fixture.recipe("two", "summary = 'Reworded'");
    fixture.dist(&[], &[Ebuild]).unwrap();
    assert!(fixture.text("out/ebuild/sci-libs/two/two-1.0.ebuild").contains("Reworded"));
}

#[test]
fn later_runs_add_and_replace_but_spare_the_users_files() {
    let fixture = two_libraries();
    fixture.dist(&["one"], &[Tar]).unwrap();
    fixture.write("out/tar/one-0.9-1-amd64.tar.gz", "the user's");
    fixture.dist(&["two"], &[Tar]).unwrap();
    let added = fixture.dist(&["one"], &[Ebuild]).unwrap();
    assert_eq!(packages(added), ["ebuild one 1.0", "tar one 1.0", "tar two 1.0"]);

    fixture.recipe("one", "version = '1.1'");
    assert_eq!(packages(fixture.dist(&["one"], &[Tar]).unwrap()), ["tar one 1.1", "tar two 1.0"]);
    assert_eq!(unlisted(&fixture), ["tar/one-0.9-1-amd64.tar.gz"]);
    assert!(!fixture.path("out/ebuild/sci-libs").exists());
}

#[test]
fn replacing_a_dependency_alone_warns_of_the_packages_built_on_it() {
    let fixture = two_libraries();
    fixture.recipe("two", "depends = ['one']");
    fixture.dist(&[], &[Tar]).unwrap();
    fixture.dist(&["one"], &[Tar]).unwrap();
    assert!(fixture.warnings.lock().unwrap().is_empty());

    fixture.install("one", "usr/share/one/new", "");
    fixture.dist(&["one"], &[Tar]).unwrap();
    let warnings = fixture.warnings.lock().unwrap().clone();
    assert!(matches!(&warnings[..], [only] if only.contains("run `dist two`")), "{warnings:?}");
}

#[test]
fn a_changed_result_is_restored_if_asked_for_and_else_forgotten() {
    let fixture = two_libraries();
    for artifact in fixture.dist(&[], &[Tar]).unwrap().artifacts {
        fs_err::write(fixture.path("out").join(artifact.path), vec![0; artifact.size as usize])
            .unwrap();
    }
    assert_eq!(packages(fixture.dist(&["one"], &[Tar]).unwrap()), ["tar one 1.0"]);
    assert_eq!(unlisted(&fixture), ["tar/two-1.0-1-amd64.tar.gz"]);
}

#[test]
fn a_manifest_that_is_not_ours_is_left_alone() {
    let fixture = two_libraries();
    fixture.dist(&[], &[Tar]).unwrap();
    let ours = fixture.text("out/manifest.json");
    let later = ours.replace("\"format\": 1", "\"format\": 2");
    for text in ["{}", &later, &ours.replace("\"tar/one", "\"tar/../../one")] {
        fixture.write("out/manifest.json", text);
        assert_eq!(fixture.dist(&[], &[Tar]).unwrap_err().kind().exit_code(), 2);
        assert_eq!(fixture.text("out/manifest.json"), text);
    }
}

#[test]
fn a_manifest_from_before_there_were_sboms_is_added_to() {
    let fixture = two_libraries();
    fixture.dist(&["one"], &[Tar]).unwrap();
    let mut old: serde_json::Value = fixture.text("out/manifest.json").parse().unwrap();
    old.as_object_mut().unwrap().remove("components");
    old["artifacts"][0].as_object_mut().unwrap().remove("sbom");
    fixture.write("out/manifest.json", old.to_string());
    assert_eq!(packages(fixture.dist(&["two"], &[Tar]).unwrap()), ["tar one 1.0", "tar two 1.0"]);
}

#[test]
fn a_line_break_in_a_files_name_is_refused() {
    let fixture = two_libraries();
    fixture.install("one", "usr/share/a\nb", "");
    assert!(fixture.dist(&[], &[Tar]).unwrap_err().message().contains(r"usr/share/a\nb"));
}
