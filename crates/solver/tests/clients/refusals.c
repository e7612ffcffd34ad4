/* Gives the C API bad input, and checks each status and message. It needs no GPU. */
#include <solver/solver.h>

#include <stdio.h>
#include <string.h>

static int failures;

static void check(int line, solver_status status, solver_status wanted, const char *words) {
    if (status == wanted && (!status || strstr(solver_last_error(), words))) return;
    fprintf(stderr, "line %d: status %d: %s\n", line, (int)status, solver_last_error());
    ++failures;
}

#define WORKS(call) check(__LINE__, call, SOLVER_SUCCESS, "")
#define REFUSED(call, words) check(__LINE__, call, SOLVER_INVALID_ARGUMENT, words)

static solver_convolution good_convolution(void) {
    solver_convolution c = {.size = sizeof c, .groups = 2, .stride = {1, 1}, .dilation = {1, 1}};
    WORKS(solver_tensor_4d(SOLVER_F32, SOLVER_NCHW, 2, 4, 5, 5, &c.x));
    WORKS(solver_tensor_4d(SOLVER_F32, SOLVER_NCHW, 6, 2, 3, 3, &c.w));
    WORKS(solver_tensor_4d(SOLVER_F32, SOLVER_NCHW, 2, 6, 3, 3, &c.y));
    return c;
}

#define BAD_CONVOLUTION(change, words) \
    (c = good_convolution(), change, REFUSED(solver_problem_create_convolution(&c, &problem), words))

static void bad_convolutions(void) {
    solver_convolution c;
    solver_problem *problem = NULL;
    BAD_CONVOLUTION(c.size = 0, "`convolution->size` is 0");
    BAD_CONVOLUTION(c.direction = 3, "`direction` is 3");
    BAD_CONVOLUTION(c.transposed = -1, "`transposed` is -1");
    BAD_CONVOLUTION(c.groups = 0, "groups must be from 1");
    BAD_CONVOLUTION(c.groups = 4, "4 groups do not divide 6 output channels");
    BAD_CONVOLUTION(c.stride[1] = 0, "width: the stride");
    BAD_CONVOLUTION(c.pad[0] = INT64_MIN, "height: the padding");
    BAD_CONVOLUTION(c.dilation[0] = INT64_MAX, "height: the dilation");
    BAD_CONVOLUTION(c.dilation[0] = 3, "leave no output");
    BAD_CONVOLUTION(c.pad[0] = 1, "`y` has the dims [2, 6, 3, 3], but needs [2, 6, 5, 3]");
    BAD_CONVOLUTION(c.x.rank = 99, "`x`: the rank is 99");
    BAD_CONVOLUTION(c.w.dims[1] = -2, "`w`: a dimension");
    BAD_CONVOLUTION(c.y.strides[2] = 4, "`y`: the strides are [54, 9, 4, 1]");
    BAD_CONVOLUTION(c.w.data_type = 0, "`w`: 0 is not a solver_data_type");
    BAD_CONVOLUTION(c.w.data_type = SOLVER_F16, "one data type");

    c = good_convolution();
    REFUSED(solver_problem_create_convolution(NULL, &problem), "`convolution` is NULL");
    REFUSED(solver_problem_create_convolution(&c, NULL), "`problem` is NULL");
    REFUSED(solver_problem_create_fused(&c, 4, &problem), "`activation` is 4");
    c.direction = SOLVER_BACKWARD_DATA;
    REFUSED(solver_problem_create_fused(&c, SOLVER_RELU, &problem), "only a forward");
    REFUSED(solver_tensor_4d(SOLVER_F32, 2, 1, 1, 1, 1, &c.x), "`layout` is 2");
    REFUSED(solver_tensor_4d(SOLVER_F32, SOLVER_NHWC, 0, INT32_MAX, INT32_MAX, 9, &c.x), "too many");
    failures += problem != NULL;
}

#define BAD_GEMM(change, words) (g = good, change, REFUSED(solver_problem_create_gemm(&g, &problem), words))

static void bad_gemms(void) {
    const solver_gemm good = {sizeof good,
                              {SOLVER_F16, 2, {3, 4}, {4, 1}},
                              {SOLVER_F16, 3, {2, 4, 5}, {20, 1, 4}},
                              {SOLVER_F16, 3, {2, 3, 5}, {5, 10, 1}}};
    solver_gemm g;
    solver_problem *problem;
    WORKS(solver_problem_create_gemm(&good, &problem));
    solver_problem_destroy(problem);
    BAD_GEMM(g.a.rank = 1, "`a`: the rank is 1");
    BAD_GEMM(g.a.dims[1] = 9, "`b` has the dims [2, 4, 5], but needs [2, 9, 5]");
    BAD_GEMM(g.a.dims[0] = g.c.dims[1] = -1, "m must be from 0");
    BAD_GEMM(g.a.strides[0] = 3, "`a` needs contiguous rows or columns");
    BAD_GEMM(g.a.strides[1] = INT64_MIN, "`a` needs contiguous rows or columns");
    BAD_GEMM(g.a.strides[0] = INT64_MAX, "`a` has too many elements");
    BAD_GEMM(g.b.strides[0] = -20, "batch stride of `b` is negative");
    BAD_GEMM(g.c.strides[0] = 6, "overlap");
    BAD_GEMM(g.c.strides[0] = 0, "overlap");
}

#define BAD_OPERANDS(change, words) (o = good, change, REFUSED(solver_run(context, problem, 3, "", &o), words))

static void bad_calls(void) {
    const solver_convolution c = good_convolution();
    solver_context *context;
    solver_problem *problem;
    REFUSED(solver_context_create_for_target("gfx924", 0, &context), "gfx924");
    REFUSED(solver_context_create_for_target("\xff", 0, &context), "not UTF-8");
    REFUSED(solver_context_create_for_target(NULL, 0, &context), "`target` is NULL");
    WORKS(solver_context_create_for_target("gfx1100", 0, &context));
    WORKS(solver_problem_create_convolution(&c, &problem));

    /* Never followed: this context runs nothing. */
    char *const somewhere = (char *)4096;
    const solver_operands good = {sizeof good, somewhere, somewhere, somewhere, NULL, 1, 0, somewhere, 1 << 20, NULL};
    solver_operands o;
    BAD_OPERANDS(o.size = 8, "`operands->size` is 8");
    BAD_OPERANDS(o.w = NULL, "`operands->w` is NULL");
    BAD_OPERANDS(o.y = somewhere + 2, "`operands->y` is not aligned to 4");
    BAD_OPERANDS(o.workspace = somewhere + 4, "`operands->workspace` is not aligned to 16");
    BAD_OPERANDS(o.workspace_size = 100, "has 100 bytes, and needs 2816");
    check(__LINE__, solver_run(context, problem, 0, NULL, &good), SOLVER_NO_DEVICE, "only names a target");
    check(__LINE__, solver_run(context, problem, 2, NULL, &good), SOLVER_NOT_APPLICABLE, "ConvGemmFwd1x1 cannot");
    check(__LINE__, solver_run(context, problem, 13, NULL, &good), SOLVER_NOT_APPLICABLE, "is deprecated");
    REFUSED(solver_run(context, problem, 99, NULL, &good), "no solver has the ID 99");
    REFUSED(solver_run(context, problem, 0, "1,64", &good), "needs the ID");
    REFUSED(solver_run(context, problem, 1, "8,64", &good), "no config `8,64` for this problem; it has `1,256`");
    REFUSED(solver_run(NULL, problem, 1, NULL, &good), "`context` is NULL");
    REFUSED(solver_run(context, NULL, 1, NULL, &good), "`problem` is NULL");
    REFUSED(solver_run(context, problem, 1, NULL, NULL), "`operands` is NULL");

    solver_choice choice;
    size_t count;
    REFUSED(solver_choose(context, problem, NULL, 1, &count), "`choices` is NULL");
    REFUSED(solver_choose(context, problem, &choice, 1, NULL), "`count` is NULL");
    REFUSED(solver_find(context, problem, &good, 5, &choice, 1, &count), "5 is no set of flags");
    REFUSED(solver_search(context, problem, 1, &good, NULL), "`fastest` is NULL");
    failures += solver_id_named(NULL) || solver_id_named("") || solver_name(0) || solver_context_target(NULL);
    solver_problem_destroy(problem);
    solver_context_destroy(context);
    solver_problem_destroy(NULL);
    solver_context_destroy(NULL);
}

int main(void) {
    bad_convolutions();
    bad_gemms();
    bad_calls();
    return failures != 0;
}
