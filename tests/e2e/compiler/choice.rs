//! Real builds with a compiler that the user names.

use crate::harness::{NOTE, Project, ROCSMITH, assert_contains};

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn in_the_locked_environment_a_choice_names_the_roots_files_and_changes_the_key() {
    let project = Project::new();
    project.add_notes("notes", "commands = [['sh', '-c', 'echo {hip-compiler} >note.txt']]");
    let built_with = |args: &[&str]| {
        project.run(&[&["build"], args].concat()).succeeds();
        project.read(NOTE)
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

/// Each project also has a file of plain C and one of plain C++, which must get no GPU code.
#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn cmake_builds_through_hipcc_though_its_hip_language_refuses_it() {
    for style in ["hip-language", "hip-device"] {
        let project = Project::saxpy(style);
        project.add_plain_sources();
        project.run(&["build", "--compiler=hipcc", "--gpu=gfx1100"]).succeeds();
        assert_eq!(project.gpus_by_llvm("dist/stage/saxpy/usr/lib/*/libsaxpy.so"), ["gfx1100"]);
    }
}

/// The root plays a machine that has ROCm in `/usr`, and the remains of another one.
#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_host_build_keeps_to_the_chosen_sdk_though_hip_path_is_stale() {
    let project = Project::saxpy("hip-language");
    std::fs::copy(ROCSMITH, project.path("rocsmith")).unwrap();
    project.write("old/include/hip/hip_runtime.h", "#error the old SDK was used\n");
    project.write(
        "old/share/hip/version",
        "HIP_VERSION_MAJOR=5\nHIP_VERSION_MINOR=7\nHIP_VERSION_PATCH=1\n",
    );
    let output = project.in_shell(
        &[],
        r#"exec 2>&1; mkdir /tmp/stack; cp -r stack.toml components src old rocsmith /tmp/stack; cd /tmp/stack
           export HIP_PATH=$PWD/old ROCM_PATH=$PWD/old HIP_CLANG_PATH=$PWD/old/bin
           clang++ -fsyntax-only --offload-arch=gfx1100 src/saxpy/saxpy.hip || echo misled
           ./rocsmith build --env=host --compiler=hipcc --gpu=gfx1100 --cache-dir=/tmp/cache"#,
    );
    assert_contains(
        &output,
        &["misled", "compiler: /usr/bin/hipcc (HIP 6.", "`--compiler` names it"],
    );
}
