/* solver: convolutions on AMD GPUs.
 *
 * No function unwinds. One that returns a solver_status writes its results only on
 * SOLVER_SUCCESS; otherwise solver_last_error() says what went wrong. Threads may share
 * contexts and problems.
 *
 * A structure that starts with `size` may gain fields at its end, for which zero keeps the
 * meaning it has here. Zero the whole structure, then set `size` to its sizeof.
 */
#ifndef SOLVER_SOLVER_H
#define SOLVER_SOLVER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Later versions may add values: take any but SOLVER_SUCCESS as a failure. */
typedef int32_t solver_status;
enum {
    SOLVER_SUCCESS = 0,
    SOLVER_INVALID_ARGUMENT = 1,
    SOLVER_NOT_APPLICABLE = 2, /* this solver cannot compute this problem */
    SOLVER_NO_RUNTIME = 3,     /* the HIP runtime cannot be loaded */
    SOLVER_NO_DEVICE = 4,      /* there is no usable GPU */
    SOLVER_NO_KERNELS = 5,     /* no code is installed for this GPU */
    SOLVER_RUNTIME_ERROR = 6,  /* a HIP call failed */
    SOLVER_INTERNAL_ERROR = 7  /* a bug in this library */
};

/* "MAJOR.MINOR.PATCH". */
const char *solver_version(void);

/* The message of this thread's latest failure, valid until its next one. Never NULL. */
const char *solver_last_error(void);

/* ---- Solvers ---- */

/* A solver keeps its ID and its name in every version. No solver has the ID 0. */
typedef uint32_t solver_id;

/* Lists the solvers: counts `index` from 0, and returns 0 after the last. */
solver_id solver_id_at(size_t index);

/* A static string, or NULL for an unknown ID. */
const char *solver_name(solver_id id);

/* 1 if the solver takes a performance config, else 0. */
int solver_is_tunable(solver_id id);

/* ---- Contexts: the GPU that a question is about ---- */

typedef struct solver_context solver_context;

/* For a target such as "gfx90a:xnack-". Needs no GPU and no ROCm, and cannot run anything. */
solver_status solver_context_create_for_target(const char *target, solver_context **context);

/* For the calling thread's current HIP device. */
solver_status solver_context_create_for_device(solver_context **context);

/* The canonical target ID, valid as long as the context. NULL for NULL. */
const char *solver_context_target(const solver_context *context);

/* Wait for the context's kernels to end first. NULL is ignored. */
void solver_context_destroy(solver_context *context);

/* ---- Problems ---- */

typedef struct solver_problem solver_problem;

/* A forward 2-D convolution of packed float tensors:
 *
 *   x[batch][in_channels][in_h][in_w]
 *   w[out_channels][in_channels / groups][filter_h][filter_w]
 *   y[batch][out_channels][out_h][out_w]
 *
 * where out = (in + 2 * pad - dilation * (filter - 1) - 1) / stride + 1, rounded down.
 * Padding is at least 0, everything else at least 1, and nothing above INT32_MAX.
 */
typedef struct solver_convolution {
    size_t size;
    int64_t batch, in_channels, out_channels, groups;
    int64_t in_h, in_w;
    int64_t filter_h, filter_w;
    int64_t pad_h, pad_w;
    int64_t stride_h, stride_w;
    int64_t dilation_h, dilation_w;
} solver_convolution;

solver_status solver_problem_create_convolution(const solver_convolution *convolution,
                                                solver_problem **problem);

/* NULL is ignored. */
void solver_problem_destroy(solver_problem *problem);

/* ---- Solving ---- */

/* Sets `applicable` to 1 if the solver computes this problem on this GPU, else to 0.
 * The answer does not depend on which kernels are installed. */
solver_status solver_is_applicable(const solver_context *context, const solver_problem *problem,
                                   solver_id id, int *applicable);

/* The device memory that solver_run needs besides the tensors, whatever the config. */
solver_status solver_workspace_size(const solver_context *context, const solver_problem *problem,
                                    solver_id id, size_t *bytes);

typedef struct solver_run_args {
    size_t size;
    void *x, *w, *y; /* device memory; only y is written, and it overlaps neither x nor w */
    void *workspace; /* device memory; may be NULL if none is needed */
    size_t workspace_size;
    void *stream;       /* a hipStream_t; NULL for the default stream */
    const char *config; /* a tunable solver's performance config; NULL or "" for its default */
} solver_run_args;

/* Queues the work on the stream, and returns without waiting for it.
 * The context's device must be the calling thread's current one. */
solver_status solver_run(const solver_context *context, const solver_problem *problem,
                         solver_id id, const solver_run_args *args);

#ifdef __cplusplus
}
#endif

#endif
