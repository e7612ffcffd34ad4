//! The shared library as C programs see it, with a stand-in for the HIP runtime.

mod support;

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use support::{Installation, output_of};

const DIRECT: &str = "1";
const GEMM: &str = "2";
const DEVICE: &str = "gfx90a:sramecc+:xnack-";

// The sizes of `solver_convolution`, in order.
const POINTWISE: &str = "2 19 37 1  5 7  1 1  0 0  1 1  1 1";
const GROUPED: &str = "2 6 9 3  11 14  3 2  2 1  2 3  1 2";

fn convolve(installation: &Installation, client: &Path, [id, config, sizes]: [&str; 3]) -> Command {
    let mut command = installation.command(client);
    command.args([id, config]).args(sizes.split_whitespace()).env("STAND_IN_GPU", DEVICE);
    command
}

#[test]
fn queries_need_no_runtime() {
    let installation = Installation::new();
    let client = installation.build_client("queries");
    let found = output_of(installation.command(&client).env("SOLVER_HIP_RUNTIME", "/absent"));
    let wanted = concat!(
        env!("CARGO_PKG_VERSION"),
        " for gfx90a:xnack-\n",
        "1 ConvDirectFwd tunable=0 applicable=1 workspace=0\n",
        "2 ConvGemmFwd1x1 tunable=1 applicable=1 workspace=0\n",
    );
    assert_eq!(found, wanted);
}

#[test]
fn the_library_exports_exactly_its_header_under_its_soname() {
    let installation = Installation::new();
    let tool =
        |name, args: &[&str]| output_of(Command::new(name).args(args).arg(installation.library()));
    let symbols = tool("nm", &["--dynamic", "--defined-only"]);
    let exported: BTreeSet<_> =
        symbols.lines().filter_map(|line| line.rsplit(' ').next()).collect();
    let declared: BTreeSet<_> = include_str!("../include/solver/solver.h")
        .split([' ', '*'])
        .filter_map(|word| Some(word.split_once('(')?.0))
        .filter(|name| name.starts_with("solver_"))
        .collect();
    assert_eq!(exported, declared);

    let dynamic = tool("readelf", &["--dynamic"]);
    assert!(dynamic.contains("[libsolver.so.0]") && !dynamic.contains("amdhip"), "{dynamic}");
}

#[test]
fn every_solver_and_config_is_correct_and_loads_only_its_own_code_once() {
    let installation = Installation::new();
    installation.build_runtime();
    installation.add_kernels("gfx90a:xnack-");
    for other in ["gfx90a:xnack+", "gfx1100"] {
        installation.add_indexes(other);
    }
    let client = installation.build_client("convolve");
    for (arguments, library, grid) in [
        ([DIRECT, "", GROUPED], "conv_direct", "3 x 256"),
        ([DIRECT, "", POINTWISE], "conv_direct", "11 x 256"),
        ([GEMM, "", POINTWISE], "gemm", "4 x 64"),
        ([GEMM, "32x32x16_t64_v4_b2_s1", POINTWISE], "gemm", "4 x 64"),
        ([GEMM, "64x64x16_t256_v4_b2_s1", POINTWISE], "gemm", "1 x 256"),
        ([GEMM, "128x128x16_t256_v4_b2_s1", POINTWISE], "gemm", "1 x 256"),
    ] {
        let wanted = format!(
            "load {library}-gfx90a-xnack-.hsaco\n\
             launch {grid} on stream 0\nlaunch {grid} on stream 7\nunload\ncorrect\n"
        );
        assert_eq!(output_of(&mut convolve(&installation, &client, arguments)), wanted);
    }

    // A code that the bindings' enum lacks.
    let mut failing = convolve(&installation, &client, [DIRECT, "", GROUPED]);
    let wanted = "RUNTIME_ERROR: conv_direct_fwd_f32: hipModuleLaunchKernel failed: \
                  some other error (HIP error 4321)\n";
    assert!(output_of(failing.env("STAND_IN_LAUNCH_ERROR", "4321")).ends_with(wanted));
}

#[test]
fn each_failure_has_its_status_and_names_its_cause() {
    let installation = Installation::new();
    installation.build_runtime();
    installation.add_indexes("gfx11-generic");
    let client = installation.build_client("convolve");
    let run = |arguments| convolve(&installation, &client, arguments);
    let direct = || run([DIRECT, "", GROUPED]);
    let fails = |command: &mut Command, status: &str, cause: &str| {
        let output = output_of(command);
        let last = output.lines().last().unwrap();
        assert!(last.starts_with(status) && last.contains(cause), "{output}");
    };
    fails(direct().env("SOLVER_HIP_RUNTIME", "/absent.so"), "NO_RUNTIME", "/absent.so");
    fails(direct().env("SOLVER_HIP_RUNTIME", "libm.so.6"), "NO_RUNTIME", "hipGetErrorString");
    fails(direct().env_remove("STAND_IN_GPU"), "NO_DEVICE", "finds no AMD GPU");
    fails(direct().env("STAND_IN_GPU", "gfx9999"), "NO_DEVICE", "`gfx9999` is not a known");
    fails(
        &mut direct(),
        "NO_KERNELS",
        "gfx11-generic; install a build of solver that includes gfx90a",
    );
    fails(direct().env("STAND_IN_GPU", "gfx1101"), "RUNTIME_ERROR", "generic.hsaco: hipModuleLoad");
    fails(direct().env("SWITCH_DEVICE", "1"), "INVALID_ARGUMENT", "not the context's device");
    fails(&mut run([GEMM, "", GROUPED]), "NOT_APPLICABLE", "ConvGemmFwd1x1 cannot compute");
    fails(
        &mut run([GEMM, "16x16x16_t64_v4_b2_s1", POINTWISE]),
        "INVALID_ARGUMENT",
        "it has `32x32x16_t64_v4_b2_s1`",
    );
    fails(&mut run([DIRECT, "1", GROUPED]), "INVALID_ARGUMENT", "takes no config");
}
