#ifdef __CUDACC__
// Left alone, nvcc takes so many registers that too few groups fit to hide each other's waits.
#define GEMMGEN_BOUNDS(threads, sums) \
    __launch_bounds__(threads, (((sums) <= 64 ? 512 : 256) + (threads) - 1) / (threads))
#else
#define GEMMGEN_BOUNDS(threads, sums) __launch_bounds__(threads)
#endif

namespace gemmgen {

// A work-group's LDS. Sums leave through it in slabs, so that C is written in whole rows
// whichever thread holds them.
template <class Plan>
union Lds {
    using Engine = typename Plan::Engine;
    struct {
        typename Engine::template Panel<Plan::TileM> a;
        typename Engine::template Panel<Plan::TileN> b;
    } panels[Plan::Buffers];
    float slab[Engine::SlabRows][Plan::TileN + 4];
};

// The first row and column of a tile of C.
struct Corner {
    uint64_t top, left;
};

// Tiles are numbered down the columns of bands, so groups that run together share what they read.
template <class Plan>
GEMMGEN_INLINE Corner corner_of(const GemmArguments& g, unsigned tile) {
    constexpr unsigned Band = 8;
    const unsigned down = (g.m + Plan::TileM - 1) / Plan::TileM;
    const unsigned across = (g.n + Plan::TileN - 1) / Plan::TileN;
    const unsigned first_row = tile / across / Band * Band, in_band = tile - first_row * across;
    const unsigned rows = at_most(Band, down - first_row);
    return {uint64_t{first_row + in_band % rows} * Plan::TileM,
            uint64_t{in_band / rows} * Plan::TileN};
}

// Without it, AMD's scheduler would delay a fetch until its values are needed, and read all steps at once.
GEMMGEN_INLINE void keep_order() {
#if defined(__AMDGCN__) && !defined(__SPIRV__)
    __builtin_amdgcn_sched_barrier(0);
#endif
}

// Moves a group's slice of K through LDS. Each panel is fetched while the one before it is
// multiplied. A second buffer saves the barrier between reading one and writing the next.
template <class Plan>
class Pipeline {
    using Engine = typename Plan::Engine;
    Lds<Plan>& lds;
    Stage<Plan, Plan::TileM, !Plan::TransA> a;
    Stage<Plan, Plan::TileN, Plan::TransB> b;
    uint64_t unread;
    unsigned buffer = 0;

public:
    GEMMGEN_INLINE Pipeline(const GemmArguments& g, Corner corner, uint64_t front, Lds<Plan>& lds)
        : lds(lds),
          a(g.a, blockIdx.z * g.stride_a, g.lda, g.m, corner.top, front),
          b(g.b, blockIdx.z * g.stride_b, g.ldb, g.n, corner.left, front),
          unread(g.k - front < g.k_per_split ? g.k - front : g.k_per_split) {}

    GEMMGEN_INLINE void feed(Engine& engine) {
        fetch();
        publish();
        if (a.is_regular() && b.is_regular()) feed_whole_panels(engine);
        for (;;) {
            const bool has_more = unread > 0;
            if (has_more) fetch();
#pragma unroll 2
            for (unsigned step = 0; step < Engine::Steps; ++step) engine.multiply(read(step));
            if (!has_more) break;
            publish();
        }
    }

private:
    // The loop that sets the speed. It has no branch, and reads each step's factors one step
    // early, even across the barrier. The last whole panel is left in LDS.
    GEMMGEN_INLINE void feed_whole_panels(Engine& engine) {
        auto factors = read(0);
        while (unread >= Plan::Depth) {
            a.fetch_whole();
            b.fetch_whole();
            unread -= Plan::Depth;
#pragma unroll
            for (unsigned step = 1; step <= Engine::Steps; ++step) {
                keep_order();
                if (step == Engine::Steps) publish();
                const auto next = read(step % Engine::Steps);
                engine.multiply(factors);
                factors = next;
            }
        }
    }

    GEMMGEN_INLINE void fetch() {
        const unsigned depth = at_most(Plan::Depth, unread);
        a.fetch(depth);
        b.fetch(depth);
        unread -= depth;
    }

    // Makes the fetched panels the ones to read.
    GEMMGEN_INLINE void publish() {
        if (Plan::Buffers == 1) __syncthreads();
        buffer = (buffer + 1) % Plan::Buffers;
        a.store(lds.panels[buffer].a);
        b.store(lds.panels[buffer].b);
        __syncthreads();
    }

    GEMMGEN_INLINE typename Engine::Factors read(unsigned step) {
        return Engine::read(lds.panels[buffer].a, lds.panels[buffer].b, step);
    }
};

template <class Element>
GEMMGEN_INLINE void update_c(const GemmArguments& g, uint64_t row, uint64_t column, float sum) {
    auto* c = static_cast<typename Element::Bits*>(g.c) + blockIdx.z * g.stride_c + row * g.ldc + column;
    // With beta = 0, C may hold NaN and must not be read.
    *c = Element::narrow(g.alpha * sum + (g.beta == 0.0f ? 0.0f : g.beta * Element::widen(*c)));
}

GEMMGEN_INLINE float* partial_sums(const GemmArguments& g, unsigned split) {
    return g.workspace + (uint64_t{blockIdx.z} * g.splits + split) * g.m * g.n;
}

template <class Plan>
GEMMGEN_INLINE void write_tile(const GemmArguments& g, Corner corner, Lds<Plan>& lds,
                               const typename Plan::Engine& engine) {
    using Engine = typename Plan::Engine;
    constexpr unsigned Slabs = Plan::TileM / Engine::SlabRows;
#pragma unroll
    for (unsigned slab = 0; slab < Slabs; ++slab) {
        __syncthreads();
        engine.deposit(slab, lds.slab);
        __syncthreads();
#pragma unroll 1
        for (unsigned at = threadIdx.x; at < Engine::SlabRows * Plan::TileN; at += Plan::Threads) {
            const unsigned i = at / Plan::TileN, j = at % Plan::TileN;
            const uint64_t row = corner.top + Engine::row_in_tile(slab, i), column = corner.left + j;
            if (row >= g.m || column >= g.n) continue;
            if (g.splits > 1) {
                partial_sums(g, blockIdx.y)[row * g.n + column] = lds.slab[i][j];
            } else {
                update_c<typename Plan::Element>(g, row, column, lds.slab[i][j]);
            }
        }
    }
}

// The grid is tiles x splits x products.
template <class Plan>
GEMMGEN_INLINE void gemm(const GemmArguments& g) {
    static_assert(sizeof(Lds<Plan>) == Plan::LdsBytes, "gemmgen miscounted the LDS");
    __shared__ Lds<Plan> lds;
    const Corner corner = corner_of<Plan>(g, g.first_tile + blockIdx.x);
    typename Plan::Engine engine;
    const uint64_t front = blockIdx.y * g.k_per_split;
    // As in BLAS, alpha = 0 reads neither A nor B.
    if (front < g.k && g.alpha != 0.0f) Pipeline<Plan>(g, corner, front, lds).feed(engine);
    write_tile(g, corner, lds, engine);
}

// Finishes a product whose K was split. The order of the sum is fixed, so the result is too.
// The grid is any number x 1 x products.
template <class Element>
GEMMGEN_INLINE void reduce(const GemmArguments& g) {
    const uint64_t step = uint64_t{gridDim.x} * blockDim.x;
    for (uint64_t at = uint64_t{blockIdx.x} * blockDim.x + threadIdx.x; at < g.m * g.n; at += step) {
        float sum = 0.0f;
        for (unsigned split = 0; split < g.splits; ++split) sum += partial_sums(g, split)[at];
        update_c<Element>(g, at / g.n, at % g.n, sum);
    }
}

}  // namespace gemmgen
