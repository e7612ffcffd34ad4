//! gemmgen's packages, another project that calls them from CMake, and the machine code that results.

use std::collections::BTreeMap;

use crate::harness::{Project, assert_contains};

const KERNELS: &str = "installed/kernels";

/// For f32, f16 and bf16. The f32 kernels of RDNA use no matrix instruction.
const INSTRUCTIONS: [(&str, [&str; 3]); 4] = [
    ("gfx90a", ["v_mfma_f32_16x16x4f32", "v_mfma_f32_16x16x16f16", "v_mfma_f32_16x16x16bf16_1k"]),
    ("gfx942", ["v_mfma_f32_16x16x4_f32", "v_mfma_f32_16x16x16_f16", "v_mfma_f32_16x16x16_bf16"]),
    ("gfx1100", ["v_dual_fmac_f32", "v_wmma_f32_16x16x16_f16", "v_wmma_f32_16x16x16_bf16"]),
    ("gfx1201", ["v_dual_fmac_f32", "v_wmma_f32_16x16x16_f16", "v_wmma_f32_16x16x16_bf16"]),
];

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn cmake_gets_kernels_that_use_the_matrix_units_and_do_not_spill() {
    let project = Project::empty();
    project.in_repository(&["dist", "gemmgen", "--format=deb"]).succeeds();
    project.copy_fixture("gemm-client", "client");
    let output = project.in_shell(
        &["--install", "dist/deb"],
        "exec 2>&1
         cmake -S client -B no-gpus || true
         cmake -S client -B build -G Ninja '-DGPU_TARGETS=gfx942;gfx1201' -DMORE_GPUS=gfx906
         cmake --build build; build/client; cmake --build build
         cmake build -DMORE_GPUS=gfx908:xnack-
         cmake --build build; cmake --install build --prefix installed
         echo 'kernel = [{ tile-m = 128, tile-n = 128, depth = 128 }]' >client/own.toml
         cmake --build build || true",
    );
    assert_contains(
        &output,
        &["no GPU is named", "128 bytes of arguments", "no work to do", "own.toml:1", "of LDS"],
    );
    assert_eq!(output.matches("Compiling the kernels of built_in").count(), 1, "{output}");
    let mut code_objects = project.files(KERNELS);
    code_objects.retain(|file| file.ends_with(".hsaco"));
    let stems = "gemm-gfx1100 gemm-gfx1201 gemm-gfx90a gemm-gfx942 own-gfx1030 own-gfx908-xnack-";
    assert_eq!(code_objects, Vec::from_iter(stems.split(' ').map(|stem| format!("{stem}.hsaco"))));

    for (gpu, instructions) in INSTRUCTIONS {
        let file = format!("{KERNELS}/gemm-{gpu}.hsaco");
        let listing = project.in_shell(&[], &format!("llvm-objdump -d {file}"));
        let mut kernels = mnemonics(&listing);
        kernels.retain(|name, _| !name.ends_with("_reduce"));
        for (data_type, wanted) in ["f32", "f16", "bf16"].into_iter().zip(instructions) {
            let prefix = format!("gemm_{data_type}_");
            let of_type = Vec::from_iter(kernels.iter().filter(|it| it.0.starts_with(&prefix)));
            assert_eq!(of_type.len(), 12, "{prefix} on {gpu}");
            for (name, used) in of_type {
                assert!(used.contains(&wanted), "{name} on {gpu} lacks {wanted}");
            }
        }

        let notes = project.in_shell(&[], &format!("llvm-readelf --notes {file}"));
        for key in [".vgpr_spill_count:", ".sgpr_spill_count:", ".private_segment_fixed_size:"] {
            let values = notes.lines().filter_map(|line| Some(line.split_once(key)?.1.trim()));
            assert_eq!(Vec::from_iter(values), ["0"; 39], "{key} on {gpu}");
        }
    }
}

/// Those of each function of a disassembly.
fn mnemonics(listing: &str) -> BTreeMap<&str, Vec<&str>> {
    let functions = listing.split("\n\n").filter_map(|text| text.split_once(">:\n"));
    functions
        .map(|(label, body)| {
            let words = body.lines().filter_map(|line| line.split_whitespace().next());
            (label.rsplit('<').next().unwrap(), words.collect())
        })
        .collect()
}
