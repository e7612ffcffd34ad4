//! Real builds with a compiler that the user names.

use crate::harness::Project;

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn in_the_locked_environment_a_choice_names_the_roots_files_and_changes_the_key() {
    let project = Project::new();
    project.add_notes("notes", "commands = [['sh', '-c', 'echo {hip-compiler} >note.txt']]");
    let built_with = |args: &[&str]| {
        project.run(&[&["build"], args].concat()).succeeds();
        project.read(crate::harness::NOTE)
    };
    let usual = built_with(&[]);
    assert!(usual.starts_with("/usr/lib/llvm-"), "{usual}");
    assert_eq!(built_with(&["--compiler=hipcc"]), "/usr/bin/hipcc\n");
    assert_eq!(built_with(&["--compiler=/usr"]), usual);
    assert_eq!(built_with(&[]), usual);
    project
        .run(&["build", "--compiler=/opt/rocm"])
        .exits(2)
        .says(&["the locked environment does not have", "`--env host`"]);
}
