namespace gemmgen {

// Multiplies with a matrix instruction, in blocks of 16 x 16 x 16. The waves form a grid of
// Rows x Columns, and each sums blocks that alternate with the others'.
//
// Lane 16 * q + p supplies `Unit::Inputs` neighbours along K from row p of A and from column p of
// B, and gets `Unit::Outputs` sums of column p. An instruction may pair a lane's inputs with other
// values of k than these: A and B are permuted alike, so the sum has the same terms.
template <class Plan, class Unit>
class MatrixEngine {
    using Bits = typename Plan::Element::Bits;
    using Inputs = Vector<Bits, Unit::Inputs>;
    static constexpr unsigned Block = 16;
    static constexpr unsigned Rows = Plan::WorkerRows, Columns = Plan::Threads / Unit::Lanes / Rows;
    static constexpr unsigned M = Plan::TileM / Block / Rows, N = Plan::TileN / Block / Columns;

    // It stays in registers only if every loop over it is unrolled.
    Vector<float, Unit::Outputs> sums[M][N] = {};

    static GEMMGEN_INLINE unsigned row() { return threadIdx.x / Unit::Lanes / Columns; }
    static GEMMGEN_INLINE unsigned column() { return threadIdx.x / Unit::Lanes % Columns; }
    static GEMMGEN_INLINE unsigned p() { return threadIdx.x % Block; }
    static GEMMGEN_INLINE unsigned q() { return threadIdx.x % Unit::Lanes / Block; }

public:
    template <unsigned Extent>
    struct Panel {
        using Value = Bits;
        static constexpr bool RunsAlongK = true;
        // A gap after each row spreads reads over the banks, and one after every eighth row does
        // that for transposing writes.
        static constexpr unsigned Gap = 16 / sizeof(Bits);
        alignas(16) Bits values[Extent * (Plan::Depth + Gap) + Extent / 8 * Gap];

        static GEMMGEN_INLINE Bits value_of(Bits bits) { return bits; }
        static GEMMGEN_INLINE unsigned start_of(unsigned x) {
            return x * (Plan::Depth + Gap) + x / 8 * Gap;
        }
        GEMMGEN_INLINE Bits* at(unsigned x, unsigned k) { return values + start_of(x) + k; }
    };

    static constexpr unsigned Steps = Plan::Depth / Block;

    // A lane's share of one step.
    struct Factors {
        Inputs a[M], b[N];
    };

    static GEMMGEN_INLINE Factors read(Panel<Plan::TileM>& a, Panel<Plan::TileN>& b, unsigned step) {
        const unsigned k = step * Block + q() * Unit::Inputs % Block;
        const Bits *a_first = a.at(row() * Block + p(), k), *b_first = b.at(column() * Block + p(), k);
        Factors factors = {};
#pragma unroll
        for (unsigned i = 0; i < M; ++i) {
            read_run<Unit::Inputs>(a_first + a.start_of(i * Rows * Block), factors.a[i]);
        }
#pragma unroll
        for (unsigned j = 0; j < N; ++j) {
            read_run<Unit::Inputs>(b_first + b.start_of(j * Columns * Block), factors.b[j]);
        }
        return factors;
    }

    GEMMGEN_INLINE void multiply(const Factors& factors) {
        constexpr typename Plan::Element element;
#pragma unroll
        for (unsigned i = 0; i < M; ++i) {
#pragma unroll
            for (unsigned j = 0; j < N; ++j) {
                sums[i][j] = Unit::multiply(element, factors.a[i], factors.b[j], sums[i][j]);
            }
        }
    }

    static constexpr unsigned SlabRows = Rows * Block;

    static GEMMGEN_INLINE unsigned row_in_tile(unsigned slab, unsigned row_in_slab) {
        return slab * SlabRows + row_in_slab;
    }

    template <class Slab>
    GEMMGEN_INLINE void deposit(unsigned slab, Slab& to) const {
#pragma unroll
        for (unsigned j = 0; j < N; ++j) {
#pragma unroll
            for (unsigned e = 0; e < Unit::Outputs; ++e) {
                to[row() * Block + Unit::row_of(q(), e)][(j * Columns + column()) * Block + p()] =
                    sums[slab][j][e];
            }
        }
    }
};

// The same bits as the type that a builtin wants.
template <class T, class From>
GEMMGEN_INLINE Vector<T, sizeof(From) / sizeof(T)> as(From from) {
    return __builtin_bit_cast(Vector<T, sizeof(From) / sizeof(T)>, from);
}

}  // namespace gemmgen
