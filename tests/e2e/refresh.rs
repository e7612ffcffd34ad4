//! `dist --update`: a maintainer's folder follows the recipe, and keeps what is the maintainer's.

use crate::harness::{Project, assert_contains};

const RECIPE: &str = "components/notes.toml";

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn hand_edits_and_history_survive_a_new_release() {
    let cases = [
        ("deb", "debian/control", "Section: science\n", "debian/control", "debian/changelog"),
        ("rpm", "notes.spec", "%cmake_install\n", "notes.spec", "notes.spec"),
        (
            "ebuild",
            "sci-libs/notes/notes-1.0.ebuild",
            "EAPI=8\n",
            "sci-libs/notes/notes-1.1.ebuild",
            "sci-libs/notes/Manifest",
        ),
    ];
    let project = Project::notes();
    for (format, file, line, ..) in cases {
        project.run(&["dist", "--update", format]).exits(2).says(&["`--format`"]);
        project.run(&["dist", "--update", format, "--format", format]).succeeds();
        project.edit(&format!("{format}/{file}"), line, &format!("{line}# by hand\n"));
        assert_contains(
            &project.run(&["dist", "--update", format, "--check"]).succeeds().stdout,
            &["edited"],
        );
    }
    project.edit(RECIPE, "1.0", "1.1");
    project.edit(RECIPE, "Notes", "Other words");
    for (format, .., file, history) in cases {
        let before = project.files(format);
        project.run(&["dist", "--update", format, "--check"]).exits(1).says(&["not in step"]);
        assert_eq!(project.files(format), before);
        project.run(&["dist", "--update", format]).succeeds();
        assert_contains(&project.read(&format!("{format}/{file}")), &["# by hand", "Other words"]);
        assert_contains(&project.read(&format!("{format}/{history}")), &["1.0", "1.1"]);
        project.run(&["dist", "--update", format, "--check"]).succeeds();
    }
    let versions = project.in_shell(
        &["--with=rpm"],
        "dpkg-parsechangelog -l deb/debian/changelog --all --format rfc822 -S Version
         rpmspec -q --srpm --qf '[%{CHANGELOGNAME}\\n]' -D '_changelog_trimage 0' rpm/notes.spec",
    );
    assert_contains(&versions, &["1.1-1\n", "1.0-1\n", "> - 1.1-1\n"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_clash_keeps_both_sides_and_a_strangers_file_is_never_overwritten() {
    let project = Project::notes();
    project.write("pkg/debian/rules", "#!/usr/bin/make -f\n# all my own\n");
    project.write("pkg/debian/libnotes1.symbols", "mine\n");
    project.run(&["dist", "--update", "pkg"]).succeeds().says(&["`.new`"]);
    assert_contains(&project.read("pkg/debian/rules"), &["all my own"]);
    assert_contains(&project.read("pkg/debian/rules.new"), &["dh $@"]);

    project.edit("pkg/debian/control", "Description: Notes", "Description: Mine");
    project.edit(RECIPE, "Notes", "Theirs");
    project.run(&["dist", "--update", "pkg"]).exits(1).says(&["<<<<<<<"]);
    assert_contains(&project.read("pkg/debian/control"), &["Mine", "Theirs"]);
    project.run(&["dist", "--update", "pkg", "--check"]).exits(1);
    assert_eq!(project.read("pkg/debian/libnotes1.symbols"), "mine\n");
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_folder_that_was_copied_from_the_results_is_recognised() {
    let project = Project::notes();
    project.run(&["dist", "--source", "--format=deb"]).succeeds();
    project.on_host("cp -r dist/dsc/notes pkg; echo '# by hand' >> pkg/debian/rules");
    project.edit(RECIPE, "Notes", "Other words");
    project.run(&["dist", "--update", "pkg/debian"]).succeeds().never_says("`.new`");
    assert_contains(&project.read("pkg/debian/control"), &["Other words"]);
    assert_contains(&project.read("pkg/debian/rules"), &["# by hand"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn earlier_results_say_nothing_of_a_folder_that_did_not_come_from_them() {
    let project = Project::notes();
    project.run(&["dist", "--source", "--format=deb"]).succeeds();
    project.write("pkg/debian/rules", "#!/usr/bin/make -f\n# all my own\n");
    project.edit(RECIPE, "Notes", "Other words");
    project.run(&["dist", "--update", "pkg"]).succeeds().says(&["`.new`"]);
    assert!(project.path("pkg/debian/copyright").exists());
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn an_ebuild_follows_the_newest_that_is_left_or_a_copy_of_it() {
    let project = Project::notes();
    let ebuild = |version| format!("overlay/sci-libs/notes/notes-{version}.ebuild");
    let release = |last, next| {
        project.edit(RECIPE, last, next);
        project.run(&["dist", "--update=overlay", "--format=ebuild"]).succeeds().never_says(".new");
    };
    release("1.0", "1.9");
    release("1.9", "1.10");
    project.edit(&ebuild("1.10"), "EAPI=8\n", "EAPI=8\n# by hand\n");
    release("1.10", "1.11");
    project.on_host(&format!("mv {} {}", ebuild("1.11"), ebuild("1.12")));
    project.edit(RECIPE, "Notes", "Other words");
    release("1.11", "1.12");
    assert_contains(&project.read(&ebuild("1.12")), &["# by hand", "Other words"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn one_of_several_components_is_refreshed_in_its_own_subfolder() {
    let project = Project::notes();
    project.add_notes("other", "");
    project.edit("src/other/CMakeLists.txt", "share/notes", "share/other");
    project.run(&["dist", "--update=pkg", "--format=rpm"]).succeeds();
    project.edit(RECIPE, "Notes", "Other words");
    project.run(&["dist", "notes", "--update=pkg"]).succeeds();
    assert_contains(&project.read("pkg/notes/notes.spec"), &["Other words"]);
    assert!(!project.path("pkg/notes.spec").exists());
}
