//! The launcher under the engine: what is compiled again, and what is not.

use serde_json::{Value, json};

use crate::harness::{Project, ROCSMITH, assert_contains};

const PROJECT: &str = r#"cmake_minimum_required(VERSION 3.21)
project(saxpy LANGUAGES HIP)
add_library(saxpy SHARED a.hip b.hip c.hip)
install(TARGETS saxpy)
# One file per GPU, as a kernel generator leaves them, from a list that is cached.
set(DERIVED_GPUS "${GPU_TARGETS}" CACHE STRING "")
foreach(gpu IN LISTS DERIVED_GPUS)
  file(WRITE ${CMAKE_BINARY_DIR}/data/table-${gpu}.dat "")
endforeach()
install(DIRECTORY ${CMAKE_BINARY_DIR}/data DESTINATION share)
"#;

/// Three files that start with the same includes, and that no earlier run has seen.
fn project() -> Project {
    let project = Project::saxpy("hip-language");
    // A pass that writes debug information gets no precompiled header.
    project.edit("components/saxpy.toml", "options", "debug-info = false\noptions");
    project.write("src/saxpy/CMakeLists.txt", PROJECT);
    project.write(
        "src/saxpy/shared.h",
        format!(
            "// {}\n#pragma once\ntemplate <class T> __device__ T twice(T x) {{ return x + x; }}\n",
            project.unique()
        ),
    );
    for name in ["a", "b", "c"] {
        let kernel = format!(
            "__global__ void {name}(float *x) {{ x[threadIdx.x] = twice(*x) + __LINE__; }}"
        );
        project.write(
            &format!("src/saxpy/{name}.hip"),
            format!("#include <hip/hip_runtime.h>\n#include \"shared.h\"\n\n{kernel}\n"),
        );
    }
    project
}

fn build(project: &Project, gpus: &str) -> Value {
    project.run(&["build", "--json", "--gpu", gpus]).succeeds().json()["components"][0]["passes"]
        .take()
}

fn library(project: &Project) -> Vec<u8> {
    let path =
        project.files("dist/stage").into_iter().find(|file| file.contains("libsaxpy")).unwrap();
    std::fs::read(project.path("dist/stage").join(path)).unwrap()
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_sweep_compiles_each_pass_once_and_configures_from_scratch_once() {
    let project = project();
    let first = build(&project, "gfx90a");
    assert_eq!(
        (&first["compiled"], &first["precompiled"], &first["uncached"]),
        (&json!(6), &json!(2), &json!({}))
    );
    let probing = "Detecting HIP compiler ABI info";
    assert_contains(&project.read("dist/logs/saxpy/configure.log"), &[probing]);

    assert_eq!(build(&project, "gfx1100")["compiled"], 3);
    assert!(!project.read("dist/logs/saxpy/configure.log").contains(probing));
    assert_eq!(project.files("dist/stage/saxpy/usr/share/data"), ["table-gfx1100.dat"]);
    let together = build(&project, "gfx90a,gfx1100");
    assert_eq!((&together["compiled"], &together["cached"]), (&json!(0), &json!(9)));

    project.edit("src/saxpy/b.hip", "twice(*x)", "twice(x[1])");
    assert_contains(
        &project.run(&["explain", "saxpy", "--gpu", "gfx90a"]).succeeds().stdout,
        &["`b.hip`: file ", "the GPU list: gfx1100, gfx90a -> gfx90a"],
    );
    assert_eq!(build(&project, "gfx90a")["compiled"], 2);
    assert!(!project.read("dist/logs/saxpy/configure.log").contains(probing));

    // The header is in what was precompiled.
    project.edit("src/saxpy/shared.h", "x + x", "x + x + 0");
    assert_eq!(build(&project, "gfx90a")["precompiled"], 2);

    // Another checkout has its own build folder, and with another version it must build.
    let moved = Project::empty();
    rocsmith_store::tree::copy(&project.path(""), &moved.path("")).unwrap();
    moved.edit("components/saxpy.toml", "1.2.0", "1.2.1");
    assert_eq!(build(&moved, "gfx90a")["compiled"], 0);
    assert_eq!(library(&moved), library(&project));
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn shared_leading_includes_change_no_byte() {
    changes_no_byte(&project(), 2);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_device_variable_that_a_shared_header_uploads_stays_exported() {
    let project = project();
    let table = "#pragma once\nstatic __constant__ int table[4];\n\
        static inline void upload(int *from) { (void)hipMemcpyToSymbol(table, from, 16); }\n";
    project.edit("src/saxpy/shared.h", "#pragma once\n", table);
    project.edit("src/saxpy/shared.h", "x + x", "x + table[threadIdx.x]");
    changes_no_byte(&project, 4);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_probe_that_depends_on_the_gpu_is_asked_again() {
    let project = project();
    let probe = r##"include(CheckSourceCompiles)
check_source_compiles(HIP "#if __HIP_DEVICE_COMPILE__ && !__gfx90a__\n#error\n#endif\nint main() {}" HAVE_MFMA)
option(USE_MFMA "" ${HAVE_MFMA})
file(WRITE ${CMAKE_BINARY_DIR}/data/mfma "${USE_MFMA}")
"##;
    project.write("src/saxpy/CMakeLists.txt", PROJECT.replace(" b.hip c.hip", "") + probe);
    for (gpu, answer) in [("gfx90a", "ON"), ("gfx1100", "OFF")] {
        build(&project, gpu);
        assert_eq!(project.read("dist/stage/saxpy/usr/share/data/mfma"), answer);
    }
}

fn changes_no_byte(project: &Project, headers: u32) {
    project.edit(
        "src/saxpy/CMakeLists.txt",
        "add_library(saxpy SHARED",
        "add_compile_options(-cuid=same)\nadd_library(saxpy STATIC",
    );
    let precompiled = build(project, "gfx942")["precompiled"].as_u64().unwrap();
    assert!((2..=headers.into()).contains(&precompiled), "{precompiled}");
    let launched = library(project);
    project.edit(
        "components/saxpy.toml",
        "BUILD_TESTING = \"OFF\"",
        "CMAKE_HIP_COMPILER_LAUNCHER = \"\"",
    );
    assert_eq!(build(project, "gfx942")["compiled"], 0);
    assert!(library(project) == launched);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_recipe_can_put_headers_in_front_of_every_file() {
    let project = project();
    project.edit(
        "components/saxpy.toml",
        "options",
        "precompile = [\"hip/hip_runtime.h\", \"vector\"]\noptions",
    );
    project.edit("src/saxpy/c.hip", "__global__", "std::vector<int> never_included;\n__global__");
    assert_eq!(build(&project, "gfx90a")["compiled"], 6);
    project.edit("components/saxpy.toml", "\"vector\"", "\"vectro\"");
    let expected = ["without a precompiled header", "'vectro' file not found", "c.hip:4:"];
    project.run(&["build", "--gpu", "gfx90a"]).exits(1).says(&expected);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn on_the_host_the_checkout_does_not_show_in_keys() {
    let project = project();
    std::fs::copy(ROCSMITH, project.path("rocsmith")).unwrap();
    let output = project.in_shell(
        &[],
        "for version in 1 2; do
           mkdir /tmp/$version; cp -r stack.toml components src /tmp/$version
           sed -i s/1.2.0/$version/ /tmp/$version/components/saxpy.toml
           ./rocsmith build --env host --gpu gfx90a --stack /tmp/$version --out /tmp/$version/out 2>&1
         done
         cmp /tmp/{1,2}/out/stage/saxpy/usr/lib/*/libsaxpy.so",
    );
    assert_contains(
        &output,
        &["6 passes compiled, 0 from the cache", "0 passes compiled, 6 from the cache"],
    );
}
