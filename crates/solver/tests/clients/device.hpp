// What the test programs need of HIP and of solver. The runtime may be the real one or the stand-in.
#pragma once

#include <dlfcn.h>
#include <solver/solver.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

[[noreturn]] inline void fail(const std::string& message) {
    std::fflush(stdout);
    std::fprintf(stderr, "%s\n", message.c_str());
    std::_Exit(1);
}

inline void must(solver_status status) {
    if (status != SOLVER_SUCCESS) fail(solver_last_error());
}

// Create a context first: this takes the runtime that solver has loaded.
template <class... Arguments>
void hip(const char* function, Arguments... arguments) {
    static void* const runtime = [] {
        for (const char* name : {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5"}) {
            if (void* loaded = dlopen(name, RTLD_NOW | RTLD_NOLOAD)) return loaded;
        }
        fail("no HIP runtime is loaded");
    }();
    const int code = reinterpret_cast<int (*)(Arguments...)>(dlsym(runtime, function))(arguments...);
    if (code != 0) fail(std::string(function) + " failed with " + std::to_string(code));
}

using Bytes = std::vector<unsigned char>;

class Buffer {
public:
    void* pointer = nullptr;
    const size_t size;

    explicit Buffer(size_t size) : size(size) {
        if (size) hip("hipMalloc", &pointer, size);
    }
    explicit Buffer(const Bytes& bytes) : Buffer(bytes.size()) {
        if (size) hip("hipMemcpyHtoD", pointer, bytes.data(), size);
    }
    Buffer(const Buffer&) = delete;
    ~Buffer() {
        if (size) hip("hipFree", pointer);
    }

    Bytes read() const {
        Bytes bytes(size);
        if (size) hip("hipMemcpyDtoH", bytes.data(), pointer, size);
        return bytes;
    }
};

using Problem = std::shared_ptr<solver_problem>;

// `create` is one of solver_problem_create_*.
template <class Create, class... Arguments>
Problem make_problem(Create create, Arguments... arguments) {
    solver_problem* problem;
    must(create(arguments..., &problem));
    return Problem(problem, solver_problem_destroy);
}

struct Axis {
    int64_t input, filter, pad = 0, stride = 1, dilation = 1;
};

struct Sizes {
    int64_t batch, in_channels, out_channels, groups;
    Axis height, width;
    bool transposed = false;
};

struct Layouts {
    solver_layout x = SOLVER_NCHW, w = x, y = x;
};

inline solver_convolution describe(const Sizes& s, solver_direction direction, solver_data_type type,
                                   Layouts layouts) {
    const auto output = [&](const Axis& a) {
        const int64_t reach = a.dilation * (a.filter - 1) + 1;
        return s.transposed ? a.stride * (a.input - 1) + reach - 2 * a.pad
                            : (a.input + 2 * a.pad - reach) / a.stride + 1;
    };
    const Axis &h = s.height, &w = s.width;
    solver_convolution c{sizeof c, direction, s.transposed, {}, {}, {}, s.groups,
                         {h.pad, w.pad}, {h.stride, w.stride}, {h.dilation, w.dilation}};
    const int64_t filters = s.transposed ? s.in_channels : s.out_channels;
    const int64_t depth = (s.transposed ? s.out_channels : s.in_channels) / s.groups;
    must(solver_tensor_4d(type, layouts.x, s.batch, s.in_channels, h.input, w.input, &c.x));
    must(solver_tensor_4d(type, layouts.w, filters, depth, h.filter, w.filter, &c.w));
    must(solver_tensor_4d(type, layouts.y, s.batch, s.out_channels, output(h), output(w), &c.y));
    return c;
}

// A batch of matrices with `gap` unused elements after each row or column, and after each matrix.
inline solver_tensor matrices(solver_data_type type, int64_t batch, int64_t rows, int64_t columns,
                              bool by_columns = false, int64_t gap = 0) {
    const int64_t leading = (by_columns ? rows : columns) + gap;
    const int64_t each = leading * (by_columns ? columns : rows) + gap;
    return {type, 3, {batch, rows, columns}, {each, by_columns ? 1 : leading, by_columns ? leading : 1}};
}

// From its first element to its last.
inline size_t span(const solver_tensor& tensor) {
    size_t last = 0;
    for (int at = 0; at < tensor.rank; ++at) {
        if (tensor.dims[at] == 0) return 0;
        last += (tensor.dims[at] - 1) * tensor.strides[at];
    }
    return last + 1;
}
