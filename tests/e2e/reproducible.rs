//! The same inputs give the same bytes.

use crate::harness::{Project, ROCSMITH, Run, assert_contains, cache};

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn two_checkouts_with_empty_caches_give_identical_packages() {
    let store = rocsmith_store::Store::open(&cache()).unwrap();
    let build = |umask: &str| {
        let (project, empty_cache) = (Project::kit(), store.without_results().unwrap());
        let script = format!(
            "umask {umask}; cp -r --no-preserve=all src fresh; rm -r src; mv fresh src
             exec \"$0\" dist --gpu gfx1100 --format deb,rpm,dsc,srpm,ebuild,tar --json"
        );
        let mut dist = project.command("sh");
        dist.args(["-c", &script, ROCSMITH]).env("SOURCE_DATE_EPOCH", "1767225600");
        Run::of(dist.env("ROCSMITH_CACHE_DIR", empty_cache.path()))
            .succeeds()
            .says(&["building"])
            .json()
    };
    assert_eq!(build("022"), build("077"));
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn the_check_passes_a_steady_build_and_names_what_differs_in_another() {
    let project = Project::notes();
    project
        .run(&["dist", "--check-reproducible"])
        .succeeds()
        .says(&["the second build", "building"]);
    assert_eq!(project.files("dist/deb"), ["notes_1.0-1_all.deb"]);
    assert!(!project.path("dist/second-build").exists());

    let random = "string(RANDOM text)\nfile(WRITE note.txt ${text})\ninstall";
    project.edit("src/notes/CMakeLists.txt", "install", random);
    let failed = project.run(&["dist", "--check-reproducible", "--json"]).exits(1);
    assert_contains(
        &failed.stderr,
        &["first in deb/notes_1.0-1_all.deb", "notes/usr/share/notes/note.txt"],
    );
    assert_eq!(failed.json()["reproducible"], false);
}
