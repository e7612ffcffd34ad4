// Runs the convolution kernels on tensors whose elements lie over 2^32 apart, with no memory between
// them, and compares with packed ones. The C API takes only those. Usage: far_apart KERNELS_SO

#include <sys/mman.h>

#include "../../../gemmgen/tests/stand_in/kernel_on_cpu.h"
#include "device.hpp"

namespace {

// Every tensor is 2 x 2 x 2 x 2.
constexpr int64_t ELEMENTS = 16, FAR = (int64_t{1} << 32) + (1 << 14);

// All tensors and the matrix afterwards. Each parameter is a list of 64-bit words.
std::vector<float> run(const kernel_on_cpu& kernel, bool is_direct, int64_t step) {
    // The shape: each axis has input, filter, pad, stride, dilation and output.
    std::vector<int64_t> words{2, 1, 2, 2, 2, 2, 1, 2, 1, 2, 2, 2, 1, 2, 1, 2};
    std::vector<float*> elements;
    for (int tensor = 0; tensor < (is_direct ? 3 : 1); ++tensor) {
        void* start = mmap(nullptr, ELEMENTS * step * sizeof(float), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (start == MAP_FAILED) fail("no addresses");
        for (int64_t at = 0; at < ELEMENTS; ++at) {
            elements.push_back(static_cast<float*>(start) + at * step);
            mprotect(step == 1 ? start : elements.back(), sizeof(float), PROT_READ | PROT_WRITE);
            *elements.back() = elements.size();
        }
        words.insert(words.end(), {int64_t(start), 8 * step, 4 * step, 2 * step, step});
    }
    std::vector<float> result(4 * ELEMENTS);
    for (size_t at = 0; at < result.size(); ++at) result[at] = at;
    // The bias, which is not read, and the activation; or the matrix and its layout.
    words.insert(words.end(), {int64_t(result.data()), 0});

    const unsigned groups[] = {1, 1, 1}, threads[] = {64, 1, 1};
    if (kernel.argument_bytes != words.size() * sizeof(int64_t)) fail("the parameter has changed");
    if (const char* fault = kernel.launch(groups, threads, words.data())) fail(fault);
    for (const float* element : elements) result.push_back(*element);
    return result;
}

}  // namespace

int main(int, char** arguments) {
    void* kernels = dlopen(arguments[1], RTLD_NOW);
    if (!kernels) fail(dlerror());
    for (const std::string name : {"direct_fwd_f32_x2", "direct_bwd_f32_x2", "direct_wrw_f32", "im2col_f32", "col2im_f32"}) {
        const auto* kernel = static_cast<kernel_on_cpu*>(dlsym(kernels, ("conv_" + name + "_on_cpu").c_str()));
        if (!kernel) fail("there is no kernel " + name);
        const bool is_direct = name.starts_with("direct");
        if (run(*kernel, is_direct, FAR) != run(*kernel, is_direct, 1)) fail(name + " gives another result");
    }
}
