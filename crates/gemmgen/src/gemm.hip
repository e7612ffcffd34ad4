#include <hip/hip_runtime.h>

#include <stdint.h>

// C = alpha * A * B + beta * C for `batch` products of row-major matrices.
// A is m x k, B is k x n and C is m x n. Every distance counts elements.
struct GemmArguments {
    const float* a;
    const float* b;
    float* c;
    uint64_t m, n, k, batch;
    uint64_t lda, ldb, ldc;                 // from one row to the next
    uint64_t stride_a, stride_b, stride_c;  // from one product to the next
    float alpha, beta;
};

// Computes the tile of C whose first element is (top, left).
template <unsigned TileM, unsigned TileN, unsigned Depth, unsigned ThreadM, unsigned ThreadN>
__device__ inline void gemm_tile(const GemmArguments& g, uint64_t product, uint64_t top,
                                 uint64_t left) {
    constexpr unsigned Rows = TileM / ThreadM, Columns = TileN / ThreadN;
    constexpr unsigned Threads = Rows * Columns;

    // A is transposed on its way in. The padding spreads those writes over the LDS banks.
    __shared__ float a_tile[Depth][TileM + 1];
    __shared__ float b_tile[Depth][TileN];

    // A thread's elements are interleaved with the others', so neighbours touch neighbours.
    const unsigned row = threadIdx.x / Columns, column = threadIdx.x % Columns;

    // It stays in registers only if every loop over it is unrolled.
    float sum[ThreadM][ThreadN] = {};

    // As in BLAS, alpha = 0 reads neither A nor B.
    const uint64_t k = g.alpha == 0.0f ? 0 : g.k;
    for (uint64_t front = 0; front < k; front += Depth) {
        // Zeros beyond the edges keep bounds checks out of the inner loop.
        for (unsigned at = threadIdx.x; at < TileM * Depth; at += Threads) {
            const uint64_t i = top + at / Depth, p = front + at % Depth;
            a_tile[at % Depth][at / Depth] =
                i < g.m && p < k ? g.a[product * g.stride_a + i * g.lda + p] : 0.0f;
        }
        for (unsigned at = threadIdx.x; at < Depth * TileN; at += Threads) {
            const uint64_t p = front + at / TileN, j = left + at % TileN;
            b_tile[at / TileN][at % TileN] =
                p < k && j < g.n ? g.b[product * g.stride_b + p * g.ldb + j] : 0.0f;
        }
        __syncthreads();
        for (unsigned p = 0; p < Depth; ++p) {
#pragma unroll
            for (unsigned i = 0; i < ThreadM; ++i) {
#pragma unroll
                for (unsigned j = 0; j < ThreadN; ++j) {
                    sum[i][j] += a_tile[p][row + i * Rows] * b_tile[p][column + j * Columns];
                }
            }
        }
        __syncthreads();
    }

#pragma unroll
    for (unsigned i = 0; i < ThreadM; ++i) {
#pragma unroll
        for (unsigned j = 0; j < ThreadN; ++j) {
            const uint64_t c_row = top + row + i * Rows, c_column = left + column + j * Columns;
            if (c_row < g.m && c_column < g.n) {
                float& c = g.c[product * g.stride_c + c_row * g.ldc + c_column];
                // With beta = 0, C may hold NaN and must not be read.
                c = g.alpha * sum[i][j] + (g.beta == 0.0f ? 0.0f : g.beta * c);
            }
        }
    }
}

// Work-groups take tiles in turn, so a problem's size is not bound by the largest grid.
template <unsigned TileM, unsigned TileN, unsigned Depth, unsigned ThreadM, unsigned ThreadN>
__device__ inline void gemm(const GemmArguments& g) {
    const uint64_t down = (g.m + TileM - 1) / TileM, across = (g.n + TileN - 1) / TileN;
    for (uint64_t tile = blockIdx.x; tile < g.batch * down * across; tile += gridDim.x) {
        gemm_tile<TileM, TileN, Depth, ThreadM, ThreadN>(
            g, tile / across / down, tile / across % down * TileM, tile % across * TileN);
    }
}
