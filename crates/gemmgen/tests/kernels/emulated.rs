//! The generated source on the CPU, for a GPU of each kind.

use gemmgen::{Config, DataType, Description, Kernel, Machine, Operation, Shape};
use rocsmith_target::Target;

use crate::emulator::Emulator;
use crate::reference::{self, Case};

fn machine(gpu: &str) -> Machine {
    gpu.parse::<Target>().unwrap().into()
}

fn check(kernels: &[Kernel], gpu: &str) {
    assert!(!kernels.is_empty());
    let emulator = Emulator::of_gpu(gpu.parse().unwrap(), &gemmgen::emit(kernels, machine(gpu)));
    for &kernel in kernels {
        reference::check(&emulator, kernel);
    }
}

/// Without those whose source is that of the portable ones.
fn check_shipped_matrix_kernels(gpu: &str, wanted: usize) {
    let mut kernels = Description::built_in().kernels(machine(gpu)).unwrap();
    kernels.retain(|kernel| kernel.uses_matrix_unit(machine(gpu)));
    assert_eq!(kernels.len(), wanted);
    check(&kernels, gpu);
}

#[test]
fn shipped_fma_kernels() {
    let kernels = Description::built_in().kernels(Machine::PORTABLE).unwrap();
    assert!(!kernels.is_empty());
    let emulator = Emulator::of(&gemmgen::emit(&kernels, Machine::PORTABLE));
    kernels.into_iter().for_each(|kernel| reference::check(&emulator, kernel));
}

#[test]
fn shipped_kernels_of_cdna_2_and_later() {
    check_shipped_matrix_kernels("gfx90a", 36);
}

#[test]
fn shipped_kernels_of_rdna_3() {
    check_shipped_matrix_kernels("gfx1100", 24);
}

#[test]
fn shipped_kernels_of_rdna_4() {
    check_shipped_matrix_kernels("gfx1201", 24);
}

#[test]
fn shipped_bf16_kernels_of_cdna_1() {
    let mut kernels = Description::built_in().kernels(machine("gfx908")).unwrap();
    kernels.retain(|kernel| kernel.operation.data_type == DataType::Bf16);
    check(&kernels, "gfx908");
}

/// Each with the next operation in turn.
#[test]
fn parameters_at_their_limits() {
    let configs = [
        "16x16x4_t64_v1_b1_s1_fma",
        "16x128x8_t64_v2_b2_s1_fma",
        "256x16x16_t256_v1_b1_s1_fma",
        "128x128x32_t1024_v4_b1_s1",
        "32x32x128_t64_v8_b1_s1",
        "32x32x16_t64_v8_b2_s1_fma",
        "16x64x16_t64_v1_b1_s1",
        "64x16x64_t64_v2_b2_s1",
        "128x128x16_t512_v4_b1_s1",
        "256x64x16_t128_v8_b1_s1",
    ];
    for gpu in ["gfx90a", "gfx1100"] {
        let pair =
            |(config, operation): (&str, _)| Kernel { operation, config: config.parse().unwrap() };
        let kernels: Vec<_> = configs.into_iter().zip(Operation::all()).map(pair).collect();
        check(&kernels, gpu);
    }
}

#[test]
fn more_products_than_a_grid_holds() {
    let operation = Operation::all().next().unwrap();
    let kernel = Kernel { operation, config: Config::new([16, 16, 4], 64, 1) };
    let emulator = Emulator::of(&kernel.source(Machine::PORTABLE).unwrap());
    Case::of(Shape::packed(operation, 1, 2, 1, 65_540)).solve(&emulator, kernel).unwrap();
}

/// The cases must be able to fail.
#[test]
fn planted_faults_are_found() {
    let operation = Operation { data_type: DataType::F16, trans_a: false, trans_b: false };
    let kernel = Kernel { operation, config: "64x64x16_t128_v4_b1_s1".parse().unwrap() };
    let source = kernel.source(machine("gfx1100")).unwrap();
    for (right, wrong) in [
        ("if (Plan::Buffers == 1) __syncthreads();", ""),
        ("return 2 * e + q;", "return 8 * q + e;"),
        ("g.beta == 0.0f ? 0.0f : ", ""),
        (" && g.alpha != 0.0f", ""),
    ] {
        assert!(source.contains(right), "{right}");
        let emulator = Emulator::of(&source.replace(right, wrong));
        let cases = reference::cases(kernel);
        assert!(cases.iter().any(|case| case.solve(&emulator, kernel).is_err()), "{right}");
    }
}

#[test]
fn faults_that_only_a_huge_problem_would_meet_are_found() {
    let operation = Operation::all().next().unwrap();
    let kernel = Kernel { operation, config: Config::new([16, 16, 4], 64, 1) };
    let source = kernel.source(Machine::PORTABLE).unwrap();
    for (right, wrong) in [("g.first_tile + ", ""), ("at += step", "at += 2 * step")] {
        assert!(source.contains(right), "{right}");
        let emulator = Emulator::of(&source.replace(right, wrong));
        let cases = reference::cases(kernel);
        assert!(cases.iter().any(|case| case.solve(&emulator, kernel).is_err()), "{right}");
    }
}
