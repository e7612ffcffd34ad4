// Convolutions computed as they are defined, for any layout and without a workspace.

#include "convolution.hpp"

namespace convolution {

// `solver_activation`.
enum Activation : int32_t { IDENTITY, RELU, LEAKY_RELU, CLIPPED_RELU };

struct DirectArguments {
    Shape shape;
    Tensor x, w, y;
    // Only the fused kernels read these.
    const void* bias;
    Activation activation;
    float alpha;
};

// A NaN stays one.
__device__ inline float activate(Activation activation, float alpha, float value) {
    if (activation == IDENTITY) return value;
    if (value < 0.0f) return activation == LEAKY_RELU ? alpha * value : 0.0f;
    return activation == CLIPPED_RELU && value > alpha ? alpha : value;
}

enum class Pass { forward, fused, backward_data };

// Both passes gather: a thread sums up `BLOCK` channels of one group at one position of the target,
// so that each value that it loads from the source serves that many.
template <typename T, int BLOCK, Pass PASS>
__device__ inline void gather(const DirectArguments& a) {
    constexpr bool FORWARD = PASS != Pass::backward_data;
    const Axis &height = a.shape.height, &width = a.shape.width;
    const Tensor &source = FORWARD ? a.x : a.y, &target = FORWARD ? a.y : a.x;
    const int64_t sources = FORWARD ? a.shape.group_inputs : a.shape.group_outputs;
    const int64_t targets = FORWARD ? a.shape.group_outputs : a.shape.group_inputs;
    const int64_t weight_per_source = FORWARD ? a.w.channel_stride : a.w.image_stride;
    const int64_t weight_per_target = FORWARD ? a.w.image_stride : a.w.channel_stride;
    const int64_t rows = FORWARD ? height.output : height.input;
    const int64_t columns = FORWARD ? width.output : width.input;
    const int64_t group_blocks = (targets + BLOCK - 1) / BLOCK;
    const int64_t blocks = a.shape.groups * group_blocks;

    const int64_t count = a.shape.batch * blocks * rows * columns;
    for (int64_t index = first_index(); index < count; index += grid_threads()) {
        const Position at = position_in(target, index, blocks, rows, columns);
        const int64_t group = at.channel / group_blocks, first = at.channel % group_blocks * BLOCK;

        // A block that ends early repeats its last channel, which keeps branches out of the loop.
        int64_t weight_offsets[BLOCK];
        float sums[BLOCK] = {};
#pragma unroll
        for (int b = 0; b < BLOCK; ++b) {
            weight_offsets[b] = (first + b < targets ? first + b : targets - 1) * weight_per_target;
        }

        for (int64_t r = 0; r < height.filter; ++r) {
            const int64_t row = FORWARD ? height.input_of(at.row, r) : height.output_of(at.row, r);
            if (row < 0) continue;
            for (int64_t s = 0; s < width.filter; ++s) {
                const int64_t column =
                    FORWARD ? width.input_of(at.column, s) : width.output_of(at.column, s);
                if (column < 0) continue;
                const T* values = source.at<T>(at.image, group * sources, row, column);
                const T* weights = a.w.at<T>(group * a.shape.group_outputs, 0, r, s);
                for (int64_t c = 0; c < sources; ++c) {
                    const float value = float(values[c * source.channel_stride]);
#pragma unroll
                    for (int b = 0; b < BLOCK; ++b) {
                        sums[b] += value * float(weights[c * weight_per_source + weight_offsets[b]]);
                    }
                }
            }
        }

#pragma unroll
        for (int b = 0; b < BLOCK; ++b) {
            if (first + b >= targets) continue;
            const int64_t channel = group * targets + first + b;
            float result = sums[b];
            if constexpr (PASS == Pass::fused) {
                result += float(static_cast<const T*>(a.bias)[channel]);
                result = activate(a.activation, a.alpha, result);
            }
            *target.at<T>(at.image, channel, at.row, at.column) = T(result);
        }
    }
}

// A work-group sums up one weight over all images and outputs. It has a power of two of threads.
// There are no atomics, so every run gives the same bits.
template <typename T>
__device__ inline void backward_weights(const DirectArguments& a) {
    __shared__ float partial_sums[MOST_THREADS];
    const Shape& shape = a.shape;
    const Axis &height = shape.height, &width = shape.width;
    const int64_t filters = shape.groups * shape.group_outputs;
    const int64_t count = filters * shape.group_inputs * height.filter * width.filter;
    const int64_t terms = shape.batch * height.output * width.output;

    for (int64_t index = blockIdx.x; index < count; index += gridDim.x) {
        const Position tap = position_in(a.w, index, shape.group_inputs, height.filter, width.filter);
        const int64_t filter = tap.image;
        const int64_t channel = filter / shape.group_outputs * shape.group_inputs + tap.channel;

        float sum = 0.0f;
        for (int64_t term = threadIdx.x; term < terms; term += blockDim.x) {
            const Position out = position_in(a.y, term, 1, height.output, width.output);
            const int64_t row = height.input_of(out.row, tap.row);
            const int64_t column = width.input_of(out.column, tap.column);
            if (row < 0 || column < 0) continue;
            sum += float(*a.x.at<T>(out.image, channel, row, column)) *
                   float(*a.y.at<T>(out.image, filter, out.row, out.column));
        }

        partial_sums[threadIdx.x] = sum;
        for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
            __syncthreads();
            if (threadIdx.x < half) partial_sums[threadIdx.x] += partial_sums[threadIdx.x + half];
        }
        if (threadIdx.x == 0) *a.w.at<T>(filter, tap.channel, tap.row, tap.column) = T(partial_sums[0]);
        // The next weight's sums must not overtake the last addition.
        __syncthreads();
    }
}

}  // namespace convolution

#define GATHER_KERNELS(T, BLOCK)                                                                    \
    CONVOLUTION_KERNEL(conv_direct_fwd_##T##_x##BLOCK, DirectArguments, gather<T, BLOCK, Pass::forward>) \
    CONVOLUTION_KERNEL(conv_direct_fused_##T##_x##BLOCK, DirectArguments, gather<T, BLOCK, Pass::fused>) \
    CONVOLUTION_KERNEL(conv_direct_bwd_##T##_x##BLOCK, DirectArguments, gather<T, BLOCK, Pass::backward_data>)

#define DIRECT_KERNELS(T) \
    GATHER_KERNELS(T, 1)  \
    GATHER_KERNELS(T, 2)  \
    GATHER_KERNELS(T, 4)  \
    GATHER_KERNELS(T, 8)  \
    CONVOLUTION_KERNEL(conv_direct_wrw_##T, DirectArguments, backward_weights<T>)

DIRECT_KERNELS(f32)
DIRECT_KERNELS(f16)
DIRECT_KERNELS(bf16)
