// What the convolution kernels share. src/solvers/geometry.rs mirrors these structures.
//
// Every kernel has one parameter and a 1-D grid, and loops until its work is done, so that a
// problem's size is not bound by the largest grid.

#ifndef SOLVER_CONVOLUTION_HPP
#define SOLVER_CONVOLUTION_HPP

#include <hip/hip_runtime.h>

#include <stdint.h>

namespace convolution {

struct Axis {
    int64_t input, filter, pad, stride, dilation, output;

    // The input that a filter tap reads for an output. Negative where that is padding.
    __device__ int64_t input_of(int64_t at, int64_t tap) const {
        const int64_t position = at * stride + tap * dilation - pad;
        return position < input ? position : -1;
    }

    // The output for which a filter tap reads an input. Negative if there is none.
    __device__ int64_t output_of(int64_t at, int64_t tap) const {
        const int64_t position = at + pad - tap * dilation;
        if (position < 0 || position % stride != 0) return -1;
        return position / stride < output ? position / stride : -1;
    }
};

struct Shape {
    int64_t batch, groups, group_inputs, group_outputs;
    Axis height, width;
};

struct Tensor {
    void* data;
    // For weights, the first two are those of the output and of the input channel.
    int64_t image_stride, channel_stride, row_stride, column_stride;

    template <typename T>
    __device__ T* at(int64_t image, int64_t channel, int64_t row, int64_t column) const {
        return static_cast<T*>(data) + image * image_stride + channel * channel_stride +
               row * row_stride + column * column_stride;
    }

    __device__ bool is_channels_last() const { return channel_stride == 1; }
};

// Takes a flat index apart, fastest dimension first.
struct Digits {
    uint64_t rest;

    __device__ int64_t next(int64_t length) {
        const uint64_t digit = rest % length;
        rest /= length;
        return digit;
    }
};

struct Position {
    int64_t image, channel, row, column;
};

// Numbers positions as they lie in `tensor`, so that neighbouring threads touch neighbouring memory.
__device__ inline Position position_in(const Tensor& tensor, uint64_t index, int64_t channels,
                                       int64_t rows, int64_t columns) {
    Digits digits{index};
    Position position{};
    if (tensor.is_channels_last()) position.channel = digits.next(channels);
    position.column = digits.next(columns);
    position.row = digits.next(rows);
    if (!tensor.is_channels_last()) position.channel = digits.next(channels);
    position.image = digits.rest;
    return position;
}

__device__ inline int64_t first_index() { return int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__device__ inline int64_t grid_threads() { return int64_t{gridDim.x} * blockDim.x; }

// The element types, as they appear in kernel names. Each converts to and from float.
using f32 = float;
using f16 = _Float16;

struct bf16 {
    uint16_t bits;

    // Rounds to nearest, ties to even. A NaN must not round up into an infinity or a zero.
    __device__ explicit bf16(float value) {
        uint32_t wide;
        __builtin_memcpy(&wide, &value, sizeof wide);
        const bool is_nan = (wide & 0x7fffffff) > 0x7f800000;
        bits = is_nan ? wide >> 16 | 0x40 : (wide + 0x7fff + (wide >> 16 & 1)) >> 16;
    }

    __device__ explicit operator float() const {
        const uint32_t wide = uint32_t{bits} << 16;
        float value;
        __builtin_memcpy(&value, &wide, sizeof value);
        return value;
    }
};

constexpr int MOST_THREADS = 256;

}  // namespace convolution

#define CONVOLUTION_KERNEL(name, Arguments, ...)                                 \
    extern "C" __global__ void __launch_bounds__(convolution::MOST_THREADS)      \
        name(convolution::Arguments arguments) {                                 \
        using namespace convolution;                                             \
        __VA_ARGS__(arguments);                                                  \
    }

#endif
