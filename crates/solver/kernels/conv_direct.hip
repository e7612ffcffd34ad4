// Forward 2-D convolution of packed NCHW floats, one thread per output element.
// src/solvers/direct.rs mirrors these structures.

#include <hip/hip_runtime.h>

#include <stdint.h>

struct Axis {
    int64_t input, filter, pad, stride, dilation, output;
};

struct ConvArguments {
    const float* x;
    const float* w;
    float* y;
    int64_t batch, in_channels, out_channels, groups;
    Axis height, width;
};

// The input position that a filter tap reads. It is outside the input where that is padded.
__device__ inline int64_t tap_position(const Axis& axis, int64_t output, int64_t tap) {
    return output * axis.stride + tap * axis.dilation - axis.pad;
}

// One input plane against one filter plane, at one output position.
__device__ inline float correlate(const ConvArguments& c, const float* plane, const float* filter,
                                  int64_t row, int64_t column) {
    float sum = 0.0f;
    for (int64_t r = 0; r < c.height.filter; ++r) {
        const int64_t i = tap_position(c.height, row, r);
        if (i < 0 || i >= c.height.input) continue;
        for (int64_t s = 0; s < c.width.filter; ++s) {
            const int64_t j = tap_position(c.width, column, s);
            if (j < 0 || j >= c.width.input) continue;
            sum += plane[i * c.width.input + j] * filter[r * c.width.filter + s];
        }
    }
    return sum;
}

extern "C" __global__ void __launch_bounds__(256) conv_direct_fwd_f32(ConvArguments c) {
    const int64_t in_plane = c.height.input * c.width.input;
    const int64_t filter_plane = c.height.filter * c.width.filter;
    const int64_t out_plane = c.height.output * c.width.output;
    const int64_t group_inputs = c.in_channels / c.groups;
    const int64_t group_outputs = c.out_channels / c.groups;

    // Threads take elements in turn, so a problem's size is not bound by the largest grid.
    const int64_t first = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    const int64_t step = int64_t{gridDim.x} * blockDim.x;
    for (int64_t at = first; at < c.batch * c.out_channels * out_plane; at += step) {
        const int64_t row = at % out_plane / c.width.output, column = at % c.width.output;
        const int64_t channel = at / out_plane % c.out_channels;
        const int64_t image = at / out_plane / c.out_channels;
        const int64_t group = channel / group_outputs;
        const float* x = c.x + (image * c.in_channels + group * group_inputs) * in_plane;
        const float* w = c.w + channel * group_inputs * filter_plane;

        float sum = 0.0f;
        for (int64_t input = 0; input < group_inputs; ++input) {
            sum += correlate(c, x + input * in_plane, w + input * filter_plane, row, column);
        }
        c.y[at] = sum;
    }
}
