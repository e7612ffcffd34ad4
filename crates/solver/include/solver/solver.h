/* solver: convolutions and matrix products on AMD GPUs.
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
    SOLVER_NOT_APPLICABLE = 2, /* this solver, or every one, cannot compute this problem */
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

/* 0 for an unknown name. */
solver_id solver_id_named(const char *name);

/* A static string, or NULL for an unknown ID. */
const char *solver_name(solver_id id);

/* 1 if the solver takes a performance config, else 0. */
int solver_is_tunable(solver_id id);

/* ---- Contexts: the GPU that a question is about ---- */

typedef struct solver_context solver_context;

/* For a target such as "gfx90a:xnack-". Needs no GPU and no ROCm, and cannot run anything.
 * The compute units choose the databases and scale the estimates; 0 stands for 64. */
solver_status solver_context_create_for_target(const char *target, uint32_t compute_units,
                                               solver_context **context);

/* For the calling thread's current HIP device. */
solver_status solver_context_create_for_device(solver_context **context);

/* The canonical target ID, valid as long as the context. NULL for NULL. */
const char *solver_context_target(const solver_context *context);

/* Wait for the context's kernels to end first. NULL is ignored. */
void solver_context_destroy(solver_context *context);

/* ---- Tensors ---- */

/* Sums are kept in f32, whatever the type. */
typedef int32_t solver_data_type;
enum { SOLVER_F32 = 1, SOLVER_F16 = 2, SOLVER_BF16 = 3 };

enum { SOLVER_MAX_RANK = 8 };

/* Strides count elements. That of a dimension of length 0 or 1 is ignored. */
typedef struct solver_tensor {
    solver_data_type data_type;
    int32_t rank;
    int64_t dims[SOLVER_MAX_RANK];
    int64_t strides[SOLVER_MAX_RANK];
} solver_tensor;

typedef int32_t solver_layout;
enum { SOLVER_NCHW = 0, SOLVER_NHWC = 1 };

/* Describes a packed tensor of rank 4. Its dims are n, c, h, w in either layout. */
solver_status solver_tensor_4d(solver_data_type data_type, solver_layout layout, int64_t n,
                               int64_t c, int64_t h, int64_t w, solver_tensor *tensor);

/* ---- Problems ---- */

typedef struct solver_problem solver_problem;

typedef int32_t solver_direction;
enum {
    SOLVER_FORWARD = 0,         /* writes y */
    SOLVER_BACKWARD_DATA = 1,   /* writes the gradient of x, from that of y */
    SOLVER_BACKWARD_WEIGHTS = 2 /* writes the gradient of w, from that of y */
};

/* A 2-D convolution. In every direction the tensors are named as in the forward pass. They have
 * one type, and each is packed as NCHW or as NHWC, with these dims:
 *
 *   x: batch, in_channels, in_h, in_w
 *   w: out_channels, in_channels / groups, filter_h, filter_w
 *   y: batch, out_channels, out_h, out_w
 *
 * where out = (in + 2 * pad - dilation * (filter - 1) - 1) / stride + 1, rounded down.
 * If it is transposed, w starts with in_channels, out_channels / groups, and
 * out = stride * (in - 1) + dilation * (filter - 1) + 1 - 2 * pad.
 *
 * Batch, channels and padding are at least 0, all else at least 1, and nothing above INT32_MAX.
 */
typedef struct solver_convolution {
    size_t size;
    solver_direction direction;
    int32_t transposed; /* 0 or 1 */
    solver_tensor x, w, y;
    int64_t groups;
    int64_t pad[2], stride[2], dilation[2]; /* height, then width */
} solver_convolution;

solver_status solver_problem_create_convolution(const solver_convolution *convolution,
                                                solver_problem **problem);

typedef int32_t solver_activation;
enum {
    SOLVER_IDENTITY = 0,
    SOLVER_RELU = 1,
    SOLVER_LEAKY_RELU = 2,  /* negative values are multiplied by the operands' alpha */
    SOLVER_CLIPPED_RELU = 3 /* values are kept from 0 to the operands' alpha */
};

/* y = activation(forward convolution + bias), with one bias of y's type for each of its channels. */
solver_status solver_problem_create_fused(const solver_convolution *convolution,
                                          solver_activation activation, solver_problem **problem);

/* c = alpha * a * b + beta * c. The tensors have one type, and the dims (m, k), (k, n) and (m, n),
 * perhaps after a batch. A batch of 1 in a or b serves the whole batch of c. In each matrix either
 * the rows or the columns have the stride 1, and the other stride is its leading dimension.
 * With beta = 0, c is not read. */
typedef struct solver_gemm {
    size_t size;
    solver_tensor a, b, c;
} solver_gemm;

solver_status solver_problem_create_gemm(const solver_gemm *gemm, solver_problem **problem);

/* NULL is ignored. */
void solver_problem_destroy(solver_problem *problem);

/* ---- Questions about one solver. None needs a GPU or installed kernels. ---- */

/* Sets `applicable` to 1 if the solver computes this problem on this GPU, else to 0. */
solver_status solver_is_applicable(const solver_context *context, const solver_problem *problem,
                                   solver_id id, int *applicable);

/* The device memory that the solver needs besides the tensors, whatever the config. */
solver_status solver_workspace_size(const solver_context *context, const solver_problem *problem,
                                    solver_id id, size_t *bytes);

/* A performance config, as a C string. */
typedef struct solver_config {
    char text[128];
} solver_config;

/* The config that solver_run takes when given none: the tuned one, else the default.
 * It is empty if the solver is not tunable. */
solver_status solver_current_config(const solver_context *context, const solver_problem *problem,
                                    solver_id id, solver_config *config);

/* Lists the valid configs: counts `index` from 0, and gives an empty one after the last. */
solver_status solver_config_at(const solver_context *context, const solver_problem *problem,
                               solver_id id, size_t index, solver_config *config);

/* ---- Running ---- */

/* Pointers are to device memory, aligned to their elements, and may be NULL where there are no
 * bytes. The tensor that is written, and the workspace, overlap nothing else. */
typedef struct solver_operands {
    size_t size;
    void *x, *w, *y; /* for a GEMM: a, b, c */
    void *bias;
    float alpha, beta; /* for a GEMM; alpha also for an activation */
    void *workspace;   /* aligned to 16 bytes */
    size_t workspace_size;
    void *stream; /* a hipStream_t; NULL for the default stream */
} solver_operands;

/* Queues the work on the stream, and returns without waiting for it. The context's device must be
 * the calling thread's current one.
 *
 * The ID 0 stands for the first solver of solver_choose that the workspace is enough for.
 * `config` is NULL or "" for the solver's current one. */
solver_status solver_run(const solver_context *context, const solver_problem *problem, solver_id id,
                         const char *config, const solver_operands *operands);

/* ---- Choosing a solver ---- */

/* Where a time comes from. */
typedef int32_t solver_basis;
enum {
    SOLVER_MEASURED = 1,  /* by this call */
    SOLVER_RECORDED = 2,  /* the find database */
    SOLVER_ESTIMATED = 3, /* the solver's estimate of its efficiency: good only for ranking */
    SOLVER_EMULATED = 4   /* a runtime that only emulates a GPU: never recorded */
};

typedef struct solver_choice {
    solver_id id;
    solver_basis basis;
    float milliseconds;
    size_t workspace_size;
} solver_choice;

/* Immediate mode: ranks the solvers by the find database, or else by their estimates. It runs
 * nothing, and needs no GPU. Writes up to `capacity` choices, fastest first, and their number. */
solver_status solver_choose(const solver_context *context, const solver_problem *problem,
                            solver_choice *choices, size_t capacity, size_t *count);

/* Flags of solver_find. */
enum {
    SOLVER_FIND_SEARCH = 1, /* first tune each solver that has no tuned config */
    SOLVER_FIND_RETUNE = 2, /* first tune each solver */
    SOLVER_FIND_SIMPLE = 4  /* default configs; neither reads nor writes a database. Goes alone */
};

/* Find mode: times each solver that applies and that the workspace is enough for, and answers
 * as solver_choose does. With a workspace of solver_find_workspace_size, it records the times in
 * the user's find database. It waits for the stream, and leaves no useful value in the tensor that
 * is written. */
solver_status solver_find(const solver_context *context, const solver_problem *problem,
                          const solver_operands *operands, uint32_t flags, solver_choice *choices,
                          size_t capacity, size_t *count);

/* The workspace that is enough for every solver that applies. */
solver_status solver_find_workspace_size(const solver_context *context,
                                         const solver_problem *problem, size_t *bytes);

/* Tunes one solver: times its configs, and records the fastest in the user's perf database.
 * It treats the operands as solver_find does. */
solver_status solver_search(const solver_context *context, const solver_problem *problem,
                            solver_id id, const solver_operands *operands, solver_config *fastest);

#ifdef __cplusplus
}
#endif

#endif
