// The MFMA and WMMA builtins, with the hardware's assignment of elements to lanes.
// Lane 16 * q + p holds, in element e of its vectors, A[p][k], B[k][p] and D[row][p].
#pragma once

#include "work_group.h"

namespace stand_in {
namespace {

template <unsigned PerLane>
struct Cdna {
    static constexpr unsigned Lanes = 64, Inputs = PerLane, Outputs = 4, Depth = 4 * PerLane;
    static constexpr unsigned k(unsigned q, unsigned e) { return PerLane * q + e; }
    static constexpr unsigned row(unsigned q, unsigned e) { return 4 * q + e; }
};

struct Rdna3 {
    static constexpr unsigned Lanes = 32, Inputs = 16, Outputs = 8, Depth = 16;
    static constexpr unsigned k(unsigned, unsigned e) { return e; }
    static constexpr unsigned row(unsigned q, unsigned e) { return 2 * e + q; }
};

struct Rdna4 {
    static constexpr unsigned Lanes = 32, Inputs = 8, Outputs = 8, Depth = 16;
    static constexpr unsigned k(unsigned q, unsigned e) { return 8 * (e / 4) + 4 * q + e % 4; }
    static constexpr unsigned row(unsigned q, unsigned e) { return 8 * q + e; }
};

// Kernels are compiled for a short compile, but most of their time is spent here.
#pragma GCC push_options
#pragma GCC optimize("O2")

inline float widen(float value) { return value; }
inline float widen(short bf16) { return __builtin_bit_cast(float, uint32_t(uint16_t(bf16)) << 16); }

// Without the processor's help, a conversion takes far longer than a look-up.
inline float widen(_Float16 value) {
    static float known[1 << 16];
    float& wide = known[__builtin_bit_cast(uint16_t, value)];
    if (wide == 0.0f) wide = value;
    return wide;
}

// The f16 and bf16 instructions of gfx90a take a subnormal input for zero.
template <class Input>
inline float factor(Input value) {
#ifdef __gfx90a__
    if constexpr (sizeof value == 2) {
        constexpr uint16_t exponent = __is_same(Input, _Float16) ? 0x7c00 : 0x7f80;
        if (!(__builtin_bit_cast(uint16_t, value) & exponent)) return 0.0f;
    }
#endif
    return widen(value);
}

template <class Layout, class Input>
const char* multiply(const LaneOperands* lanes) {
    typedef float Row __attribute__((vector_size(16 * sizeof(float))));
    constexpr unsigned Distinct = 16 * Layout::Depth / Layout::Inputs;
    constexpr size_t InputBytes = Layout::Inputs * sizeof(Input);
    for (unsigned lane = Distinct; lane < Layout::Lanes; ++lane) {
        if (memcmp(lanes[lane].a, lanes[lane - Distinct].a, InputBytes) ||
            memcmp(lanes[lane].b, lanes[lane - Distinct].b, InputBytes)) {
            return "the upper half of a wave does not repeat the inputs of the lower";
        }
    }

    float a[16][Layout::Depth];
    Row b[Layout::Depth] = {}, d[16] = {};
    for (unsigned lane = 0; lane < Distinct; ++lane) {
        for (unsigned e = 0; e < Layout::Inputs; ++e) {
            const unsigned p = lane % 16, k = Layout::k(lane / 16, e);
            a[p][k] = factor(static_cast<const Input*>(lanes[lane].a)[e]);
            b[k][p] = factor(static_cast<const Input*>(lanes[lane].b)[e]);
        }
    }
    for (unsigned row = 0; row < 16; ++row) {
        for (unsigned k = 0; k < Layout::Depth; ++k) d[row] += a[row][k] * b[k];
    }
    for (unsigned lane = 0; lane < Layout::Lanes; ++lane) {
        for (unsigned e = 0; e < Layout::Outputs; ++e) {
            lanes[lane].sums[e] += d[Layout::row(lane / 16, e)][lane % 16];
        }
    }
    return nullptr;
}

#pragma GCC pop_options

template <class Layout, class Input, class Inputs, class Sums>
__attribute__((noinline)) Sums matrix_instruction(Inputs a, Inputs b, Sums sums) {
    static_assert(sizeof(Inputs) == Layout::Inputs * sizeof(Input));
    static_assert(sizeof(Sums) == Layout::Outputs * sizeof(float));
    static constexpr WaveInstruction instruction = {Layout::Lanes, multiply<Layout, Input>};
    work_group.execute(instruction, {&a, &b, reinterpret_cast<float*>(&sums)});
    return sums;
}

}  // namespace
}  // namespace stand_in

#define STAND_IN_MFMA(per_lane, Input, a, b, sums, cbsz, abid, blgp)                      \
    ({                                                                                    \
        static_assert(!(cbsz) && !(abid) && !(blgp), "broadcasts are not emulated");      \
        stand_in::matrix_instruction<stand_in::Cdna<per_lane>, Input>(a, b, sums);        \
    })

#define __builtin_amdgcn_mfma_f32_16x16x4f32(...) STAND_IN_MFMA(1, float, __VA_ARGS__)
#define __builtin_amdgcn_mfma_f32_16x16x8bf16(...) STAND_IN_MFMA(2, short, __VA_ARGS__)
#define __builtin_amdgcn_mfma_f32_16x16x16f16(...) STAND_IN_MFMA(4, _Float16, __VA_ARGS__)
#define __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(...) STAND_IN_MFMA(4, short, __VA_ARGS__)

#define STAND_IN_WMMA(Layout, Input) stand_in::matrix_instruction<stand_in::Layout, Input>

#define __builtin_amdgcn_wmma_f32_16x16x16_f16_w32 STAND_IN_WMMA(Rdna3, _Float16)
#define __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32 STAND_IN_WMMA(Rdna3, short)
#define __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12 STAND_IN_WMMA(Rdna4, _Float16)
#define __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12 STAND_IN_WMMA(Rdna4, short)
