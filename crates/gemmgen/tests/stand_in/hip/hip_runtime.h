// Enough of HIP's kernel language to run a kernel's own source on the CPU: work-groups, barriers,
// static LDS and the 16 x 16 matrix instructions. `compile-for-cpu` compiles a file against it.
#pragma once

#include <math.h>

#include "../kernel_on_cpu.h"
#include "../matrix_instructions.h"
#include "../work_group.h"

#ifndef __global__
#define __global__
#endif
#define __device__
#define __host__
#define __forceinline__ inline
#define __shared__ static thread_local
#define __launch_bounds__(...)
#define __syncthreads() stand_in::work_group.barrier(__LINE__)

using stand_in::blockDim, stand_in::blockIdx, stand_in::gridDim, stand_in::threadIdx;

inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }

namespace stand_in {
namespace {

// Moves `end` past the next parameter, and returns where that starts.
template <class Parameter>
constexpr size_t place(size_t& end) {
    const size_t start = (end + alignof(Parameter) - 1) / alignof(Parameter) * alignof(Parameter);
    end = start + sizeof(Parameter);
    return start;
}

template <class Parameter>
Parameter unpack(const void* arguments, size_t& end) {
    Parameter parameter;
    memcpy(&parameter, static_cast<const char*>(arguments) + place<Parameter>(end), sizeof parameter);
    return parameter;
}

template <auto Kernel, class... Parameters>
constexpr kernel_on_cpu describe(void (*)(Parameters...)) {
    // Unlike a call's arguments, those in braces are evaluated in order.
    struct Call {
        Call(Parameters... parameters) { Kernel(parameters...); }

        static void with([[maybe_unused]] const void* arguments) {
            [[maybe_unused]] size_t end = 0;
            Call{unpack<Parameters>(arguments, end)...};
        }
        static const char* launch(const unsigned* groups, const unsigned* threads, const void* arguments) {
            return run_grid(with, groups, threads, arguments);
        }
    };
    size_t bytes = 0;
    (place<Parameters>(bytes), ...);
    return {bytes, Call::launch};
}

}  // namespace
}  // namespace stand_in

#define RUN_ON_CPU(kernel)                                                                   \
    extern "C" __attribute__((visibility("default"))) const kernel_on_cpu kernel##_on_cpu = \
        stand_in::describe<kernel>(kernel);
