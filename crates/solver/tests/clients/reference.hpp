// The operations by their definitions, in f64. Nothing here comes from the library's code.
#pragma once

#include <cmath>
#include <cstring>
#include <random>

#include "device.hpp"

// A tensor on the host. Elements between its rows count too: they must stay as they are.
struct Values {
    solver_tensor tensor;
    std::vector<double> at;

    // Sixteenths from -2 to 2, which every type holds exactly. None is subnormal, which gfx90a would flush.
    static Values random(const solver_tensor& tensor) {
        static std::minstd_rand generator;
        Values values{tensor, std::vector<double>(span(tensor))};
        for (double& value : values.at) value = (int(generator() % 65) - 32) / 16.0;
        return values;
    }

    size_t index(int64_t a, int64_t b, int64_t c, int64_t d = 0) const {
        const int64_t* strides = tensor.strides;
        return (tensor.dims[0] == 1 ? 0 : a * strides[0]) + b * strides[1] + c * strides[2] +
               d * strides[3];
    }

    size_t element_size() const { return tensor.data_type == SOLVER_F32 ? 4 : 2; }

    Bytes encode() const {
        Bytes bytes(at.size() * element_size());
        for (size_t i = 0; i < at.size(); ++i) {
            const float single = at[i];
            const auto half = static_cast<_Float16>(single);
            const char* upper_half = reinterpret_cast<const char*>(&single) + 2;
            const void* forms[] = {&single, &half, upper_half};
            std::memcpy(&bytes[i * element_size()], forms[tensor.data_type - 1], element_size());
        }
        return bytes;
    }

    double decode(const Bytes& bytes, size_t i) const {
        float single = 0;
        _Float16 half = 0;
        void* forms[] = {&single, &half, reinterpret_cast<char*>(&single) + 2};
        std::memcpy(forms[tensor.data_type - 1], &bytes[i * element_size()], element_size());
        return tensor.data_type == SOLVER_F16 ? double(half) : single;
    }
};

// What a tensor must hold, and for each element the sum of its terms' sizes, which bounds the error.
struct Expected {
    std::vector<double> value, magnitude;

    void add(size_t at, double term) {
        value[at] += term;
        magnitude[at] += std::fabs(term);
    }
};

// Every direction sums over the same triples of an input, a weight and an output.
inline Expected convolve(const solver_convolution& c, const Values& x, const Values& w, const Values& y) {
    const Values* written[] = {&y, &x, &w};
    const std::vector<double> zeros(written[c.direction]->at.size());
    Expected expected{zeros, zeros};
    // The filter moves over the wide tensor, and has one place for each element of the narrow one.
    const Values &wide = c.transposed ? y : x, &narrow = c.transposed ? x : y;
    const int64_t *places = narrow.tensor.dims, *filter = c.w.dims;
    for (int64_t n = 0; n < places[0]; ++n)
    for (int64_t k = 0; k < places[1]; ++k)
    for (int64_t p = 0; p < places[2]; ++p)
    for (int64_t q = 0; q < places[3]; ++q)
    for (int64_t j = 0; j < filter[1]; ++j)
    for (int64_t r = 0; r < filter[2]; ++r)
    for (int64_t s = 0; s < filter[3]; ++s) {
        const int64_t row = p * c.stride[0] + r * c.dilation[0] - c.pad[0];
        const int64_t column = q * c.stride[1] + s * c.dilation[1] - c.pad[1];
        if (row < 0 || row >= wide.tensor.dims[2] || column < 0 || column >= wide.tensor.dims[3]) continue;
        const int64_t channel = k / (places[1] / c.groups) * filter[1] + j;
        size_t in = wide.index(n, channel, row, column), out = narrow.index(n, k, p, q);
        if (c.transposed) std::swap(in, out);
        const size_t weight = w.index(k, j, r, s);
        if (c.direction == SOLVER_FORWARD) expected.add(out, x.at[in] * w.at[weight]);
        if (c.direction == SOLVER_BACKWARD_DATA) expected.add(in, y.at[out] * w.at[weight]);
        if (c.direction == SOLVER_BACKWARD_WEIGHTS) expected.add(weight, x.at[in] * y.at[out]);
    }
    return expected;
}

inline void add_bias_and_activate(Expected& expected, const Values& y, const Values& bias,
                                  solver_activation activation, double alpha) {
    for (size_t at = 0; at < y.at.size(); ++at) {
        expected.add(at, bias.at[at / y.tensor.strides[1] % y.tensor.dims[1]]);
        const double sum = expected.value[at], positive = std::fmax(sum, 0);
        const double activated[] = {sum, positive, sum < 0 ? alpha * sum : sum, std::fmin(positive, alpha)};
        expected.value[at] = activated[activation];
    }
}

inline Expected multiply(double alpha, const Values& a, const Values& b, double beta, const Values& c) {
    Expected expected{c.at, std::vector<double>(c.at.size())};
    for (int64_t batch = 0; batch < c.tensor.dims[0]; ++batch)
    for (int64_t i = 0; i < c.tensor.dims[1]; ++i)
    for (int64_t j = 0; j < c.tensor.dims[2]; ++j) {
        const size_t at = c.index(batch, i, j);
        expected.value[at] = 0;
        if (beta != 0) expected.add(at, beta * c.at[at]);
        for (int64_t k = 0; k < a.tensor.dims[2]; ++k) {
            expected.add(at, alpha * a.at[a.index(batch, i, k)] * b.at[b.index(batch, k, j)]);
        }
    }
    return expected;
}
