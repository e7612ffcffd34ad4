//! The two-file stack, outside this repository, from source to installed packages.

use serde_json::json;

use crate::harness::{Project, ROCSMITH, assert_contains};

const CLIENT: &str = r#"
mkdir /tmp/client; cd /tmp/client
printf '#include <saxpy.h>\nint main(int n, char **v) { return n > 1 && saxpy(0, 0, 0, 0); }\n' > main.c
printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(client C)' 'find_package(saxpy REQUIRED)' \
  'add_executable(client main.c)' 'target_link_libraries(client saxpy::saxpy)' > CMakeLists.txt
cmake -B b -G Ninja >&2; ninja -C b >&2; b/client; ldd b/client"#;

fn packages_and_installs(project: &Project) {
    let manifest = project.run(&["dist", "--json"]).succeeds().json();
    assert_eq!(
        project.files("dist/deb"),
        ["libsaxpy-dev", "libsaxpy1-dbgsym", "libsaxpy1"]
            .map(|it| format!("{it}_1.2.0-1_amd64.deb"))
    );
    assert_eq!(
        project.files("dist/rpm"),
        ["saxpy", "saxpy-debuginfo", "saxpy-devel"].map(|it| format!("{it}-1.2.0-1.x86_64.rpm"))
    );
    assert_eq!(
        manifest,
        serde_json::from_str::<serde_json::Value>(&project.read("dist/manifest.json")).unwrap()
    );
    for artifact in manifest["artifacts"].as_array().unwrap() {
        let file = project.path("dist").join(artifact["path"].as_str().unwrap());
        assert_eq!(artifact["sha256"], rocsmith_store::sha256_file(&file).unwrap());
    }
    for folder in ["dist/deb", "dist/rpm", "dist/stage/saxpy"] {
        assert_eq!(
            project.run(&["inspect", folder, "--json"]).succeeds().json()["targets"],
            json!(["gfx1100", "gfx90a"])
        );
        project.run(&["verify", folder, "--gpu", "gfx1100,gfx90a:sramecc+:xnack-"]).succeeds();
        project
            .run(&["verify", folder, "--gpu", "gfx90c"])
            .exits(1)
            .says(&["libsaxpy.so.1.2.0", "gfx90c"]);
    }
    let linked = project.in_shell(&["--install", "dist/deb"], CLIENT);
    assert_contains(&linked, &["x86_64-linux-gnu/libsaxpy.so.1"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn cmakes_hip_language() {
    let project = Project::saxpy("hip-language");
    packages_and_installs(&project);

    // Each distro's config files must name that distro's own library folder.
    let rpm = project.in_shell(
        &["--with", "rpm"],
        "rpm -qlp dist/rpm/*.rpm; rpm -qp --qf 'format %{rpmformat}\\n' dist/rpm/*.rpm
         rpm2archive -n - < dist/rpm/saxpy-devel-*.rpm | tar -xO --wildcards '*-release.cmake'",
    );
    assert_contains(
        &rpm,
        &["/usr/lib64/cmake/saxpy/saxpy-config.cmake", "}/lib64/libsaxpy.so.1.2.0", "format 4"],
    );
    assert!(!rpm.contains("x86_64-linux-gnu"), "{rpm}");
    let ebuild = project.read("dist/ebuild/sci-libs/saxpy/saxpy-1.2.0.ebuild");
    assert_contains(&ebuild, &["amdgpu_targets_gfx1100", "amdgpu_targets_gfx90a"]);
    project.run(&["dist"]).succeeds().says(&["cached"]).did_no_work();
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn hip_device() {
    packages_and_installs(&Project::saxpy("hip-device"));
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn nothing_outside_a_family_is_compiled_with_hipcc_as_the_compiler() {
    let project = Project::saxpy("hip-device");
    project.edit("components/saxpy.toml", "options", "compiler = \"hipcc\"\noptions");
    project
        .run(&["build", "--gpu", "gfx120X,gfx90a-xnack+"])
        .succeeds()
        .says(&["gfx120X is gfx1200, gfx1201"]);
    let library = "dist/stage/saxpy/usr/lib/*/libsaxpy.so.1.2.0";
    assert_eq!(project.gpus_by_llvm(library), ["gfx1200", "gfx1201", "gfx90a:xnack+"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_project_that_ignores_the_list_gets_no_package() {
    let project = Project::saxpy("hip-device");
    project.add_notes("blameless", "");
    project.edit("components/saxpy.toml", "options", "compiler = \"hipcc\"\noptions");
    // hipcc, told of no GPU, picks its own.
    project.edit("src/saxpy/CMakeLists.txt", "hip::device", "hip::host");
    project.edit("src/saxpy/CMakeLists.txt", "LANGUAGE CXX", "LANGUAGE CXX COMPILE_OPTIONS -xhip");
    for verb in ["dist", "build"] {
        let expected = ["libsaxpy.so.1.2.0", "wanted: gfx1100", "found:  gfx906", "GPU_TARGETS"];
        project.run(&[verb, "--gpu", "gfx1100"]).exits(1).says(&expected);
    }
    for folder in ["dist/deb", "dist/rpm", "dist/ebuild"] {
        assert_eq!(project.files(folder), [""; 0]);
    }
    assert!(!project.path("dist/manifest.json").exists());
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_component_must_hold_gpu_code_unless_it_says_otherwise() {
    let project = Project::notes();
    project.edit("components/notes.toml", "gpu-code = \"none\"", "");
    project.run(&["dist"]).exits(1).says(&["notes", "no GPU code"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_failure_shows_the_compilers_error_and_the_log() {
    let project = Project::saxpy("hip-language");
    project.edit("src/saxpy/saxpy.hip", "int index", "innt index");
    let expected = ["saxpy: compile", "saxpy.hip:6:5: error:", "dist/logs/saxpy/compile.log"];
    project.run(&["dist"]).exits(1).says(&expected);
    assert_contains(
        &project.read("dist/logs/saxpy/compile.log"),
        &["--offload-arch=gfx1100", "innt"],
    );
}

/// The root plays the part of a machine with ROCm installed.
#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn the_host_environment_uses_the_installed_rocm() {
    let project = Project::saxpy("hip-language");
    std::fs::copy(ROCSMITH, project.path("rocsmith")).unwrap();
    let output = project.in_shell(
        &["--with", "rpm"],
        "mkdir /tmp/stack; cp -r stack.toml components src rocsmith /tmp/stack; cd /tmp/stack
         ./rocsmith doctor --env host
         ./rocsmith dist --env host --gpu gfx942 --cache-dir '/tmp/the cache'
         ./rocsmith verify dist/rpm --gpu gfx942
         ./rocsmith plan --env host --gpu gfx942 --cache-dir '/tmp/the cache'
         CXXFLAGS=-g ./rocsmith plan --env host --gpu gfx942 --cache-dir '/tmp/the cache'
         test -z \"$(grep pool/ stack.lock)\"; cat stack.lock dist/manifest.json",
    );
    assert_contains(
        &output,
        &[
            "clang++ (HIP ",
            "libsaxpy1_1.2.0",
            "   cached",
            "the environment changed",
            "\"host\"",
            "[host]",
        ],
    );
}
