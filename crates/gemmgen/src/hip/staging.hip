namespace gemmgen {

template <class T, unsigned N>
struct VectorOf {
#ifdef __CUDACC__
    struct alignas(sizeof(T) * N) Type {
        T elements[N];
        GEMMGEN_INLINE T& operator[](unsigned at) { return elements[at]; }
        GEMMGEN_INLINE T operator[](unsigned at) const { return elements[at]; }
    };
#else
    typedef T Type __attribute__((vector_size(sizeof(T) * N)));
#endif
};

template <class T, unsigned N>
using Vector = typename VectorOf<T, N>::Type;

// How many of N neighbours one instruction can move.
template <class T, unsigned N>
constexpr unsigned Burst = sizeof(T) * N < 16 ? N : 16 / sizeof(T);

// Reads N neighbours, which are aligned to a burst, into `to[first]` and onward.
template <unsigned N, class T, class To>
GEMMGEN_INLINE void read_run(const T* from, To& to, unsigned first = 0) {
    constexpr unsigned Width = Burst<T, N>;
#pragma unroll
    for (unsigned at = 0; at < N; at += Width) {
        const Vector<T, Width> burst = *reinterpret_cast<const Vector<T, Width>*>(from + at);
#pragma unroll
        for (unsigned e = 0; e < Width; ++e) to[first + at + e] = burst[e];
    }
}

template <unsigned N, class T>
GEMMGEN_INLINE void write_run(const T* from, T* to) {
    constexpr unsigned Width = Burst<T, N>;
#pragma unroll
    for (unsigned at = 0; at < N; at += Width) {
        Vector<T, Width> burst = {};
#pragma unroll
        for (unsigned e = 0; e < Width; ++e) burst[e] = from[at + e];
        *reinterpret_cast<Vector<T, Width>*>(to + at) = burst;
    }
}

GEMMGEN_INLINE unsigned at_most(unsigned limit, uint64_t count) {
    return count < limit ? static_cast<unsigned>(count) : limit;
}

// Carries A or B from memory through registers to LDS, one panel of Extent x Depth at a time.
// Extent runs along M for A, and along N for B.
//
// In memory a panel is a stack of lines, which run along K or across it. A thread takes one
// vector from each of several adjacent lines, so that it writes runs even when it transposes.
template <class Plan, unsigned Extent, bool LinesAlongK>
class Stage {
    using Bits = typename Plan::Element::Bits;
    static constexpr unsigned Width = Plan::VectorWidth;
    static constexpr unsigned ThreadsPerLine = (LinesAlongK ? Plan::Depth : Extent) / Width;
    static constexpr unsigned Lines = Extent * Plan::Depth / Width / Plan::Threads;

    Vector<Bits, Width> held[Lines];
    const Bits* next;
    uint64_t ld;
    unsigned inside;  // how much of Extent the matrix has
    bool takes_vectors;

    static GEMMGEN_INLINE unsigned line() { return threadIdx.x / ThreadsPerLine * Lines; }
    static GEMMGEN_INLINE unsigned offset() { return threadIdx.x % ThreadsPerLine * Width; }

public:
    // The first panel begins at `start` of the matrix's `size`, and at `front` along K.
    GEMMGEN_INLINE Stage(const void* matrices, uint64_t skipped, uint64_t ld, uint64_t size,
                         uint64_t start, uint64_t front)
        : ld(ld), inside(at_most(Extent, size - start)) {
        const Bits* corner = static_cast<const Bits*>(matrices) + skipped +
                             (LinesAlongK ? start * ld + front : front * ld + start);
        next = corner + line() * ld + offset();
        takes_vectors = inside == Extent && ld % Width == 0 &&
                        reinterpret_cast<uintptr_t>(corner) % (Width * sizeof(Bits)) == 0;
    }

    GEMMGEN_INLINE bool is_regular() const { return takes_vectors; }

    // For a regular matrix that has a whole panel left.
    GEMMGEN_INLINE void fetch_whole() {
#pragma unroll
        for (unsigned i = 0; i < Lines; ++i) {
            held[i] = *reinterpret_cast<const Vector<Bits, Width>*>(next + i * ld);
        }
        advance();
    }

    // For any matrix. Zeros beyond its edges keep bounds checks out of the multiplication.
    GEMMGEN_INLINE void fetch(unsigned depth) {
        if (takes_vectors && depth == Plan::Depth) return fetch_whole();
        const unsigned lines = LinesAlongK ? inside : depth, length = LinesAlongK ? depth : inside;
#pragma unroll
        for (unsigned i = 0; i < Lines; ++i) {
            const int room = line() + i < lines ? int(length) - int(offset()) : 0;
#pragma unroll
            for (unsigned e = 0; e < Width; ++e) {
                held[i][e] = int(e) < room ? next[i * ld + e] : Bits{};
            }
        }
        advance();
    }

    template <class Panel>
    GEMMGEN_INLINE void store(Panel& panel) const {
        constexpr bool Transposes = Panel::RunsAlongK != LinesAlongK;
        constexpr unsigned Runs = Transposes ? Width : Lines, Length = Transposes ? Lines : Width;
#pragma unroll
        for (unsigned r = 0; r < Runs; ++r) {
            typename Panel::Value run[Length];
#pragma unroll
            for (unsigned e = 0; e < Length; ++e) {
                run[e] = Panel::value_of(Transposes ? held[e][r] : held[r][e]);
            }
            const unsigned down = line() + (Transposes ? 0 : r);
            const unsigned along = offset() + (Transposes ? r : 0);
            write_run<Length>(run, LinesAlongK ? panel.at(down, along) : panel.at(along, down));
        }
    }

private:
    GEMMGEN_INLINE void advance() { next += LinesAlongK ? Plan::Depth : Plan::Depth * ld; }
};

}  // namespace gemmgen
