//! Every solver against the f64 reference of `clients/check.cpp`.

use std::collections::BTreeSet;
use std::env;
use std::process::Command;

use rocsmith_target::Target;

use crate::support::{Installation, output_of};
use crate::{DEVICE, with_kernels};

fn check_every_solver(mut command: Command) {
    let runs = output_of(command.env("SOLVER_ENABLE_DEPRECATED", "1"));
    println!("runs of each solver:\n{runs}");
    assert!(runs.contains("GemmTiled") && !runs.contains(" 0\n"), "a solver never ran:\n{runs}");
}

/// The recipe sets the variables. Its test has the installed files, and a GPU unless it emulates.
#[test]
fn every_solver_is_correct() {
    let Ok(gpu) = env::var("SOLVER_TEST_GPU") else { return check_the_sources() };
    let folder = |name| env::var_os(name).unwrap_or_else(|| panic!("{name} is not set")).into();
    let installed =
        Installation::existing(folder("SOLVER_TEST_LIBDIR"), folder("SOLVER_TEST_INCLUDEDIR"));
    let client = installed.build_client("check.cpp");
    if env::var_os("SOLVER_TEST_EMULATE").is_some() {
        let device = gpu.parse::<Target>().unwrap().devices()[0];
        return check_every_solver(installed.emulating(&client, &gpu, &device.to_string()));
    }
    // The real runtime needs the rest of the environment, which also leads to the library.
    let mut command = Command::new(client);
    command.env_remove("SOLVER_HIP_RUNTIME").env("SOLVER_USER_DB_PATH", installed.path("user"));
    check_every_solver(command);
}

fn check_the_sources() {
    let installation = with_kernels();
    let client = installation.build_client("check.cpp");
    check_every_solver(installation.emulating(&client, "gfx90a", DEVICE));

    let trace = installation.take_trace();
    let launched: BTreeSet<_> =
        trace.iter().filter_map(|line| line.strip_prefix("launch ")?.split(' ').next()).collect();
    let kernels = crate::support::stand_in::runtime("gfx90a").with_file_name("kernels.so");
    let symbols = output_of(Command::new("nm").arg("--dynamic").arg(kernels));
    let shipped = symbols.split_whitespace().filter_map(|word| word.strip_suffix("_on_cpu"));
    assert_eq!(launched, shipped.collect());
}

/// 3000 bytes hold one or two images of most shapes, so their batches end in a smaller chunk.
#[test]
fn im2col_is_correct_in_chunks_and_on_rdna() {
    let installation = Installation::new();
    installation.add_kernels("gfx11-generic");
    let client = installation.build_client("check.cpp");
    let mut command = installation.emulating(&client, "gfx11-generic", "gfx1101");
    // With so few groups, the kernels loop as they would for a huge problem.
    command.env("STAND_IN_GROUPS", "2");
    let runs = output_of(command.arg("Im2col").env("SOLVER_IM2COL_BYTES", "3000"));
    assert_eq!(runs.lines().filter(|line| !line.ends_with(" 0")).count(), 3, "{runs}");
}

#[test]
fn direct_kernels_loop_where_a_grid_is_too_small() {
    let installation = with_kernels();
    let client = installation.build_client("check.cpp");
    let mut command = installation.emulating(&client, "gfx90a", DEVICE);
    let runs = output_of(command.arg("ConvDirect").env("STAND_IN_GROUPS", "2"));
    assert_eq!(runs.lines().filter(|line| !line.ends_with(" 0")).count(), 3, "{runs}");
    let trace = installation.take_trace();
    let mut launches = trace.iter().filter(|line| line.starts_with("launch "));
    assert!(launches.all(|line| line.contains(" 1x1x1") || line.contains(" 2x1x1")));
}

#[test]
fn convolution_kernels_reach_past_32_bits() {
    let installation = Installation::new();
    let kernels = crate::support::stand_in::runtime("gfx90a").with_file_name("kernels.so");
    output_of(installation.command(&installation.build_client("far_apart.cpp")).arg(kernels));
}
