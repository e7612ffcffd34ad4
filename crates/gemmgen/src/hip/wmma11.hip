namespace gemmgen {

// RDNA 3. The upper half of a wave must repeat the inputs of the lower.
struct Wmma11 {
    static constexpr unsigned Lanes = 32, Inputs = 16, Outputs = 8;
    using Sums = Vector<float, Outputs>;
    using Halves = Vector<uint16_t, Inputs>;

    static GEMMGEN_INLINE unsigned row_of(unsigned q, unsigned e) { return 2 * e + q; }

    static GEMMGEN_INLINE Sums multiply(F16, Halves a, Halves b, Sums sums) {
        return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(as<_Float16>(a), as<_Float16>(b), sums);
    }
    static GEMMGEN_INLINE Sums multiply(Bf16, Halves a, Halves b, Sums sums) {
        return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(as<short>(a), as<short>(b), sums);
    }
};

}  // namespace gemmgen
