#ifdef __CUDACC__
#include <cuda_fp16.h>
#else
#include <hip/hip_runtime.h>
#endif

#include <stdint.h>

#define GEMMGEN_INLINE __device__ __forceinline__

namespace gemmgen {

// The element types. Memory holds `Bits`, and arithmetic is done in float.
struct F32 {
    using Bits = float;
    static GEMMGEN_INLINE float widen(Bits bits) { return bits; }
    static GEMMGEN_INLINE Bits narrow(float value) { return value; }
};

struct F16 {
    using Bits = uint16_t;
#ifdef __CUDACC__
    static GEMMGEN_INLINE float widen(Bits bits) { return __half2float(__ushort_as_half(bits)); }
    static GEMMGEN_INLINE Bits narrow(float value) { return __half_as_ushort(__float2half(value)); }
#else
    static GEMMGEN_INLINE float widen(Bits bits) { return __builtin_bit_cast(_Float16, bits); }
    static GEMMGEN_INLINE Bits narrow(float value) {
        return __builtin_bit_cast(Bits, static_cast<_Float16>(value));
    }
#endif
};

struct Bf16 {
    using Bits = uint16_t;
    static GEMMGEN_INLINE float widen(Bits bits) { return __uint_as_float(uint32_t{bits} << 16); }
    // To nearest, ties to even. Rounding a NaN could carry it into infinity or zero.
    static GEMMGEN_INLINE Bits narrow(float value) {
        const uint32_t bits = __float_as_uint(value);
        return value != value ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    }
};

}  // namespace gemmgen
