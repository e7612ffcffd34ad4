// Unfolds images into a matrix that has what each filter tap reads for each output (im2col), and
// folds the gradient of such a matrix back (col2im). The matrix is packed, slowest dimension first:
//
//   channels first:  group, channel, filter row, filter column  by  image, row, column
//   channels last:   image, row, column  by  group, filter row, filter column, channel
//
// So a group's part is in the order of one filter, in weights of that layout.

#include "convolution.hpp"

namespace convolution {

struct ColumnArguments {
    Shape shape;
    Tensor images;
    void* matrix;
    int64_t channels_last;
};

template <typename T>
__device__ inline void unfold(const ColumnArguments& a) {
    const Shape& shape = a.shape;
    const Axis &height = shape.height, &width = shape.width;
    const int64_t taps = shape.groups * shape.group_inputs * height.filter * width.filter;
    const int64_t outputs = shape.batch * height.output * width.output;

    for (int64_t index = first_index(); index < taps * outputs; index += grid_threads()) {
        Digits both{uint64_t(index)};
        const uint64_t faster = both.next(a.channels_last ? taps : outputs);
        Digits tap{a.channels_last ? faster : both.rest}, out{a.channels_last ? both.rest : faster};

        int64_t channel = a.channels_last ? tap.next(shape.group_inputs) : 0;
        const int64_t column = width.input_of(out.next(width.output), tap.next(width.filter));
        const int64_t row = height.input_of(out.next(height.output), tap.next(height.filter));
        channel += a.channels_last ? tap.rest * shape.group_inputs : tap.rest;

        const bool is_padding = row < 0 || column < 0;
        static_cast<T*>(a.matrix)[index] =
            is_padding ? T(0.0f) : *a.images.at<T>(out.rest, channel, row, column);
    }
}

// Each element of the images gathers what was read from it, so there are no atomics.
template <typename T>
__device__ inline void fold(const ColumnArguments& a) {
    const Shape& shape = a.shape;
    const Axis &height = shape.height, &width = shape.width;
    const int64_t channels = shape.groups * shape.group_inputs;
    const int64_t filter_plane = height.filter * width.filter;
    const int64_t outputs = shape.batch * height.output * width.output;
    const int64_t per_output = a.channels_last ? channels * filter_plane : 1;
    const int64_t per_tap = a.channels_last ? shape.group_inputs : outputs;

    const int64_t count = shape.batch * channels * height.input * width.input;
    for (int64_t index = first_index(); index < count; index += grid_threads()) {
        const Position at = position_in(a.images, index, channels, height.input, width.input);
        const int64_t in_group = at.channel % shape.group_inputs;
        const T* taps = static_cast<const T*>(a.matrix) +
                        (a.channels_last ? (at.channel - in_group) * filter_plane + in_group
                                         : at.channel * filter_plane * outputs);
        float sum = 0.0f;
        for (int64_t r = 0; r < height.filter; ++r) {
            const int64_t row = height.output_of(at.row, r);
            if (row < 0) continue;
            for (int64_t s = 0; s < width.filter; ++s) {
                const int64_t column = width.output_of(at.column, s);
                if (column < 0) continue;
                const int64_t output = (at.image * height.output + row) * width.output + column;
                sum += float(taps[(r * width.filter + s) * per_tap + output * per_output]);
            }
        }
        *a.images.at<T>(at.image, at.channel, at.row, at.column) = T(sum);
    }
}

}  // namespace convolution

#define COLUMN_KERNELS(T)                                         \
    CONVOLUTION_KERNEL(conv_im2col_##T, ColumnArguments, unfold<T>) \
    CONVOLUTION_KERNEL(conv_col2im_##T, ColumnArguments, fold<T>)

COLUMN_KERNELS(f32)
COLUMN_KERNELS(f16)
COLUMN_KERNELS(bf16)
