//! What reaches the HIP runtime, and what becomes of its failures. The stand-in itself checks each
//! launch, and fails a program that leaks.

use std::fs;
use std::process::Command;

use crate::support::{Installation, output_of};
use crate::{drive, with_kernels};

#[track_caller]
fn fails(command: &mut Command, status: &str, causes: &[&str]) {
    let output = output_of(command);
    let last = output.lines().last().unwrap();
    assert!(last.starts_with(status) && causes.iter().all(|it| last.contains(it)), "{output}");
}

#[test]
fn only_the_needed_code_of_the_running_gpu_is_loaded_and_only_once() {
    let installation = Installation::new();
    for target in ["gfx90a:xnack-", "gfx90a:xnack+", "gfx1100"] {
        installation.add_kernels(target);
    }
    for entry in fs::read_dir(installation.kernels()).unwrap() {
        let path = entry.unwrap().path();
        if path.file_stem().unwrap() != "conv_direct-gfx90a-xnack-" {
            fs::write(path, "not to be read").unwrap();
        }
    }
    output_of(&mut drive(&installation, "3x3 run ConvDirectFwd 1,64 run ConvDirectFwd 4,128"));
    let wanted = [
        "load gfx90a",
        // 2 images of 6 x 6, with 8 channels one by one and then in fours.
        "launch conv_direct_fwd_f32_x1 64 threads 9x1x1 on a stream",
        "launch conv_direct_fwd_f32_x4 128 threads 2x1x1 on a stream",
        "unload",
    ];
    assert_eq!(installation.take_trace(), wanted);
}

#[test]
fn a_library_loaded_by_a_relative_path_keeps_its_kernels_in_another_folder() {
    let installation = with_kernels();
    let mut run = drive(&installation, "3x3 run any -");
    run.current_dir(installation.path("")).env("LD_LIBRARY_PATH", "lib").env("FOLDER", "/");
    assert_eq!(output_of(&mut run), "ran\n");
}

#[test]
fn threads_share_a_context() {
    let installation = with_kernels();
    output_of(&mut drive(&installation, "fused threads"));
    let trace = installation.take_trace();
    let count = |word| trace.iter().filter(|line| line.starts_with(word)).count();
    assert_eq!(["load", "launch", "unload"].map(count), [1, 8, 1]);
}

#[test]
fn im2col_unfolds_as_many_images_as_fit() {
    let installation = with_kernels();
    // An image takes 27 x 36 floats.
    for (limit, chunks) in [("7776", 1), ("7775", 2), ("0", 2)] {
        let mut run = drive(&installation, "3x3 run ConvGemmFwdIm2col -");
        output_of(run.env("SOLVER_IM2COL_BYTES", limit));
        let trace = installation.take_trace();
        assert_eq!(
            trace.iter().filter(|line| line.contains("im2col")).count(),
            chunks,
            "{trace:?}"
        );
    }
}

#[test]
fn missing_code_names_the_gpu_and_its_package() {
    let installation = Installation::new();
    let run = || drive(&installation, "3x3 run ConvGemmFwdIm2col -");
    let packages = "includes gfx90a: the package libsolver0 (deb) or solver (rpm), and if its \
        kernels are packaged apart, libsolver0-gfx90a (deb) or solver-gfx90a (rpm)";
    let by_family = "libsolver0-gfx1101 or libsolver0-gfx110x or libsolver0-gfx11-generic (deb)";
    fails(run().env("STAND_IN_GPU", "gfx1101"), "NO_KERNELS", &[by_family, " solver-gfx110x "]);
    fails(&mut run(), "NO_KERNELS", &["for gfx90a:sramecc+:xnack-", "has none", packages]);
    fails(&mut drive(&installation, "3x3 find 1"), "NO_KERNELS", &[packages]);
    installation.add_kernels("gfx1100");
    fails(&mut run(), "NO_KERNELS", &["has those for gfx1100", packages]);

    installation.add_kernels("gfx90a");
    fs::remove_file(installation.kernels().join("gemm-gfx90a.hsaco")).unwrap();
    fails(&mut run(), "NO_KERNELS", &["gemm-gfx90a.hsaco", packages]);
    // The kernel that comes before the missing one has not run either.
    assert_eq!(installation.take_trace(), ["load gfx90a", "unload"]);
}

#[test]
fn broken_code_is_named() {
    let installation = with_kernels();
    for (code, cause) in [
        ("", "invalid image"),
        ("\x7fELF", "cut short"),
        ("stand-in code object for gfx942\n", "(HIP error 209)"),
    ] {
        fs::write(installation.kernels().join("gemm-gfx90a.hsaco"), code).unwrap();
        let mut run = drive(&installation, "gemm run any -");
        fails(&mut run, "RUNTIME_ERROR", &["gemm-gfx90a.hsaco", cause]);
    }
}

#[test]
fn a_context_needs_a_runtime_and_its_own_known_gpu() {
    let installation = with_kernels();
    let run = || drive(&installation, "3x3 run any -");
    fails(run().env("SOLVER_HIP_RUNTIME", "/absent.so"), "NO_RUNTIME", &["/absent.so"]);
    fails(run().env("SOLVER_HIP_RUNTIME", "libm.so.6"), "NO_RUNTIME", &["hipGetErrorString"]);
    fails(run().env_remove("STAND_IN_GPU"), "NO_DEVICE", &["finds no AMD GPU"]);
    fails(run().env("STAND_IN_GPU", "gfx9999"), "NO_DEVICE", &["`gfx9999` is not a known"]);
    fails(run().env("SOLVER_IM2COL_BYTES", "1G"), "INVALID_ARGUMENT", &["SOLVER_IM2COL_BYTES"]);
    let mut switched = drive(&installation, "3x3 device 1 run any -");
    fails(&mut switched, "INVALID_ARGUMENT", &["not the context's device"]);

    let folders = [installation.library(), crate::support::stand_in::runtime("gfx90a")];
    let path = std::env::join_paths(folders.iter().map(|file| file.parent().unwrap())).unwrap();
    assert_eq!(
        output_of(run().env_remove("SOLVER_HIP_RUNTIME").env("LD_LIBRARY_PATH", path)),
        "ran\n"
    );
}

#[test]
fn each_failing_call_is_reported_and_leaks_nothing() {
    let installation = with_kernels();
    for call in [
        "hipGetDeviceCount",
        "hipGetDeviceProperties",
        "hipModuleLoadData",
        "hipModuleGetFunction",
        "hipModuleLaunchKernel",
        "hipEventCreate",
        "hipEventRecord",
        "hipEventSynchronize",
        "hipEventElapsedTime",
    ] {
        // A code that the bindings' enum lacks.
        let cause = format!("{call} failed: some other error (HIP error 4321)");
        let mut find = drive(&installation, "3x3 find 0");
        fails(find.env("STAND_IN_FAIL", format!("{call}=4321")), "RUNTIME_ERROR", &[&cause]);
    }
}
