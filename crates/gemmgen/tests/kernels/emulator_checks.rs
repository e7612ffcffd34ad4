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
