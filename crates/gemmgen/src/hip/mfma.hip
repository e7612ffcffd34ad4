namespace gemmgen {

// CDNA 2 and later.
struct Mfma {
    static constexpr unsigned Lanes = 64, Inputs = 4, Outputs = 4;
    using Sums = Vector<float, Outputs>;
    using Halves = Vector<uint16_t, Inputs>;

    static GEMMGEN_INLINE unsigned row_of(unsigned q, unsigned e) { return 4 * q + e; }

    static GEMMGEN_INLINE Sums multiply(F32, Vector<float, 4> a, Vector<float, 4> b, Sums sums) {
#pragma unroll
        for (unsigned e = 0; e < Inputs; ++e) {
            sums = __builtin_amdgcn_mfma_f32_16x16x4f32(a[e], b[e], sums, 0, 0, 0);
        }
        return sums;
    }
    static GEMMGEN_INLINE Sums multiply(F16, Halves a, Halves b, Sums sums) {
        return __builtin_amdgcn_mfma_f32_16x16x16f16(as<_Float16>(a), as<_Float16>(b), sums, 0, 0, 0);
    }
    static GEMMGEN_INLINE Sums multiply(Bf16, Halves a, Halves b, Sums sums) {
        return __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(as<short>(a), as<short>(b), sums, 0, 0, 0);
    }
};

// CDNA 1, whose bf16 instruction is half as deep.
struct FirstMfma : Mfma {
    using Mfma::multiply;

    static GEMMGEN_INLINE Sums multiply(Bf16, Halves a, Halves b, Sums sums) {
#pragma unroll
        for (unsigned pair = 0; pair < 2; ++pair) {
            sums = __builtin_amdgcn_mfma_f32_16x16x8bf16(
                as<short>(as<uint32_t>(a)[pair]), as<short>(as<uint32_t>(b)[pair]), sums, 0, 0, 0);
        }
        return sums;
    }
};

}  // namespace gemmgen
