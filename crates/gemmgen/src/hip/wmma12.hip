namespace gemmgen {

// RDNA 4.
struct Wmma12 {
    static constexpr unsigned Lanes = 32, Inputs = 8, Outputs = 8;
    using Sums = Vector<float, Outputs>;
    using Halves = Vector<uint16_t, Inputs>;

    static GEMMGEN_INLINE unsigned row_of(unsigned q, unsigned e) { return 8 * q + e; }

    static GEMMGEN_INLINE Sums multiply(F16, Halves a, Halves b, Sums sums) {
        return __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(as<_Float16>(a), as<_Float16>(b), sums);
    }
    static GEMMGEN_INLINE Sums multiply(Bf16, Halves a, Halves b, Sums sums) {
        return __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(as<short>(a), as<short>(b), sums);
    }
};

}  // namespace gemmgen
