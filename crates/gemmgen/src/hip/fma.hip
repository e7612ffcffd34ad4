namespace gemmgen {

// Multiplies with fused multiply-adds, whatever the size of a wave. The threads form a grid of
// Rows x Columns, and each sums runs of rows and of columns that alternate with the others'.
template <class Plan>
class FmaEngine {
    static constexpr unsigned Rows = Plan::WorkerRows, Columns = Plan::Threads / Rows;
    static constexpr unsigned M = Plan::TileM / Rows, N = Plan::TileN / Columns;
    static constexpr unsigned RunM = Burst<float, M>, RunN = Burst<float, N>;
    // Neighbouring threads form a patch, and so read few distinct values from LDS.
    static constexpr unsigned Patch = Columns < 8 ? Columns : 8;

    // It stays in registers only if every loop over it is unrolled.
    float sums[M][N] = {};

    static GEMMGEN_INLINE unsigned row() { return threadIdx.x / Patch % Rows; }
    static GEMMGEN_INLINE unsigned column() {
        return threadIdx.x / Patch / Rows * Patch + threadIdx.x % Patch;
    }

public:
    template <unsigned Extent>
    struct Panel {
        using Value = float;
        static constexpr bool RunsAlongK = false;
        // The padding spreads transposing writes over the banks.
        alignas(16) float values[Plan::Depth][Extent + 4];

        static GEMMGEN_INLINE float value_of(typename Plan::Element::Bits bits) {
            return Plan::Element::widen(bits);
        }
        GEMMGEN_INLINE float* at(unsigned x, unsigned k) { return &values[k][x]; }
    };

    static constexpr unsigned Steps = Plan::Depth;

    // A thread's share of one step.
    struct Factors {
        float a[M], b[N];
    };

    static GEMMGEN_INLINE Factors read(Panel<Plan::TileM>& a, Panel<Plan::TileN>& b, unsigned step) {
        Factors factors;
#pragma unroll
        for (unsigned i = 0; i < M; i += RunM) {
            read_run<RunM>(a.at(i * Rows + row() * RunM, step), factors.a, i);
        }
#pragma unroll
        for (unsigned j = 0; j < N; j += RunN) {
            read_run<RunN>(b.at(j * Columns + column() * RunN, step), factors.b, j);
        }
        return factors;
    }

    GEMMGEN_INLINE void multiply(const Factors& factors) {
#pragma unroll
        for (unsigned i = 0; i < M; ++i) {
#pragma unroll
            for (unsigned j = 0; j < N; ++j) sums[i][j] += factors.a[i] * factors.b[j];
        }
    }

    static constexpr unsigned SlabRows = Rows;

    static GEMMGEN_INLINE unsigned row_in_tile(unsigned slab, unsigned row_in_slab) {
        return (slab / RunM * Rows + row_in_slab) * RunM + slab % RunM;
    }

    template <class Slab>
    GEMMGEN_INLINE void deposit(unsigned slab, Slab& to) const {
#pragma unroll
        for (unsigned j = 0; j < N; j += RunN) {
            write_run<RunN>(&sums[slab][j], &to[row()][j * Columns + column() * RunN]);
        }
    }
};

}  // namespace gemmgen
