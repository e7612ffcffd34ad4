// Just enough of HIP to run a kernel's own source on the CPU: a thread per work-item and a real
// barrier. Work-groups run one after another, which lets a static variable serve as LDS.

#pragma once

#include <barrier>
#include <thread>
#include <vector>

#define __global__
#define __device__
#define __shared__ static
#define __launch_bounds__(threads)

namespace stand_in {

struct Dimension {
    unsigned x;
};

static thread_local Dimension threadIdx, blockIdx;
static Dimension blockDim, gridDim;
static std::barrier<>* group_barrier;

static inline void __syncthreads() { group_barrier->arrive_and_wait(); }

template <typename Parameter>
void launch(void (*kernel)(Parameter), unsigned groups, unsigned threads, const void* parameter) {
    std::barrier<> barrier(threads);
    group_barrier = &barrier;
    gridDim.x = groups;
    blockDim.x = threads;
    std::vector<std::jthread> work_items;
    for (unsigned thread = 0; thread < threads; ++thread) {
        work_items.emplace_back([=] {
            threadIdx.x = thread;
            for (blockIdx.x = 0; blockIdx.x < groups; ++blockIdx.x) {
                kernel(*static_cast<const Parameter*>(parameter));
                __syncthreads();
            }
        });
    }
}

}  // namespace stand_in

using stand_in::__syncthreads, stand_in::blockDim, stand_in::blockIdx, stand_in::gridDim,
    stand_in::threadIdx;

// Exports KERNEL_on_cpu, which runs a whole grid. Tests add one after the source for each kernel.
#define RUN_ON_CPU(kernel)                                                                      \
    extern "C" void kernel##_on_cpu(unsigned groups, unsigned threads, const void* parameter) { \
        stand_in::launch(kernel, groups, threads, parameter);                                   \
    }
