#ifndef GEMMGEN_ARGUMENTS_H
#define GEMMGEN_ARGUMENTS_H

#include <stdint.h>

/* The only parameter of every kernel. C = alpha * op(A) * op(B) + beta * C, where op(A) is m x k,
 * op(B) is k x n, and all are stored by rows. Every distance counts elements. */
struct GemmArguments {
    const void* a;
    const void* b;
    void* c;
    float* workspace; /* splits * m * n floats for each product; unused if splits is 1 */
    uint64_t m, n, k;
    uint64_t lda, ldb, ldc;                /* from one stored row to the next */
    uint64_t stride_a, stride_b, stride_c; /* from one product to the next */
    uint64_t k_per_split;                  /* k, if splits is 1 */
    uint32_t splits;                       /* the grid's size along y */
    uint32_t first_tile;                   /* 0, unless one grid is too small for all tiles */
    float alpha, beta;
};

#endif
