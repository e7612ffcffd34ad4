//! What the emulator itself must notice.

use crate::emulator::Emulator;

const SOURCE: &str = r#"
#include <hip/hip_runtime.h>

typedef short Inputs __attribute__((vector_size(32)));
typedef float Sums __attribute__((vector_size(32)));

extern "C" __global__ void stale_lds(float* out) {
    __shared__ float value;
    out[blockIdx.y] = value;
    value = 1.0f;
}

extern "C" __global__ void two_barriers(float*) {
    if (threadIdx.x < 32) __syncthreads();
    else __syncthreads();
}

extern "C" __global__ void half_a_wave(float*) {
    if (threadIdx.x < 16) __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(Inputs{}, Inputs{}, Sums{});
}

extern "C" __global__ void unequal_halves(float*) {
    __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(Inputs{short(threadIdx.x)}, Inputs{}, Sums{});
}
"#;

#[test]
fn what_is_undefined_on_a_gpu_does_not_pass() {
    let emulator = Emulator::of(SOURCE);
    let mut out = [0f32; 2];
    // SAFETY: each kernel takes one pointer, and the one that uses it writes a float for each group.
    let mut launch = |name, threads| unsafe {
        emulator.launch(name, [1, 2, 1], [threads, 1, 1], &out.as_mut_ptr())
    };
    for (name, threads, message) in [
        ("two_barriers", 64, "different barriers"),
        ("half_a_wave", 32, "only part of a wave"),
        ("unequal_halves", 32, "does not repeat"),
        ("unequal_halves", 16, "not full"),
        ("stale_lds", 1025, "too many threads"),
    ] {
        let error = launch(name, threads).unwrap_err();
        assert!(error.contains(message), "{name}: {error}");
    }
    launch("stale_lds", 1).unwrap();
    assert!(out.iter().all(|value| value.is_nan()), "{out:?}");
}

const LEAST_INPUTS: &str = r#"
#include <hip/hip_runtime.h>

typedef short Bits __attribute__((vector_size(8)));
typedef _Float16 Halves __attribute__((vector_size(8)));
typedef float Sums __attribute__((vector_size(16)));

// The largest subnormal as A and as B, and the least normal number: in f16, and then in bf16.
extern "C" __global__ void products(float* out) {
    const Bits f16[] = {{0x3ff}, {0x3c00}, {0x3ff}, {0x400}, {0x3c00}};
    const Bits bf16[] = {{0x7f}, {0x7000}, {0x7f}, {0x80}, {0x7000}};
    for (int at = 0; at < 3; ++at) {
        const int a = at + at / 2;
        const Sums half = __builtin_amdgcn_mfma_f32_16x16x16f16(Halves(f16[a]), Halves(f16[a + 1]), Sums{}, 0, 0, 0);
        const Sums brain = __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(bf16[a], bf16[a + 1], Sums{}, 0, 0, 0);
        out[at] = half[0];
        out[3 + at] = brain[0];
    }
}
"#;

#[test]
fn only_gfx90a_flushes_subnormal_inputs() {
    for (gpu, flushes) in [("gfx90a", true), ("gfx942", false)] {
        let emulator = Emulator::of_gpu(gpu.parse().unwrap(), LEAST_INPUTS);
        let mut out = [0f32; 6];
        // SAFETY: the kernel takes a pointer to six floats.
        unsafe { emulator.launch("products", [1; 3], [64, 1, 1], &out.as_mut_ptr()) }.unwrap();
        assert_eq!(out.map(|sum| sum == 0.0), [[flushes, flushes, false]; 2].concat()[..], "{gpu}");
    }
}
