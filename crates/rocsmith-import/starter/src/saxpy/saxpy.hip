#include "saxpy.h"

#include <hip/hip_runtime.h>

static __global__ void scale_and_add(size_t length, float a, const float* x, float* y) {
    const size_t at = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (at < length) {
        y[at] += a * x[at];
    }
}

int saxpy(size_t length, float a, const float* x, float* y) {
    constexpr unsigned threads = 256;
    if (length > 0) {
        scale_and_add<<<(length + threads - 1) / threads, threads>>>(length, a, x, y);
    }
    return hipGetLastError();
}
