/* Usage: convolve ID CONFIG SIZE...   with the 14 sizes of solver_convolution in order.
 *
 * Runs a convolution twice in host memory, so only with the stand-in runtime, and compares it
 * with a reference in double. Prints "correct", or the failed call's status and message.
 * With SWITCH_DEVICE set, another device becomes current after the context is made.
 */
#include <solver/solver.h>

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define FOR(index, count) for (int64_t index = 0; index < (count); ++index)

static void check(solver_status status) {
    static const char *const names[] = {
        [SOLVER_INVALID_ARGUMENT] = "INVALID_ARGUMENT", [SOLVER_NOT_APPLICABLE] = "NOT_APPLICABLE",
        [SOLVER_NO_RUNTIME] = "NO_RUNTIME",             [SOLVER_NO_DEVICE] = "NO_DEVICE",
        [SOLVER_NO_KERNELS] = "NO_KERNELS",             [SOLVER_RUNTIME_ERROR] = "RUNTIME_ERROR",
        [SOLVER_INTERNAL_ERROR] = "INTERNAL_ERROR",
    };
    if (status == SOLVER_SUCCESS) return;
    printf("%s: %s\n", names[status], solver_last_error());
    exit(0);
}

static float *tensor(int64_t count, double step) {
    float *values = malloc(count * sizeof *values);
    assert(values);
    FOR(at, count) values[at] = sin(step * (at + 1));
    return values;
}

static int64_t outputs(int64_t in, int64_t filter, int64_t pad, int64_t stride, int64_t dilation) {
    return (in + 2 * pad - dilation * (filter - 1) - 1) / stride + 1;
}

static double reference(const solver_convolution *c, const float *x, const float *w, int64_t image,
                        int64_t channel, int64_t row, int64_t column) {
    const int64_t inputs = c->in_channels / c->groups;
    const int64_t first = channel / (c->out_channels / c->groups) * inputs;
    double sum = 0;
    FOR(input, inputs) FOR(r, c->filter_h) FOR(s, c->filter_w) {
        const int64_t i = row * c->stride_h - c->pad_h + r * c->dilation_h;
        const int64_t j = column * c->stride_w - c->pad_w + s * c->dilation_w;
        if (i < 0 || i >= c->in_h || j < 0 || j >= c->in_w) continue;
        sum += (double)x[((image * c->in_channels + first + input) * c->in_h + i) * c->in_w + j] *
               w[((channel * inputs + input) * c->filter_h + r) * c->filter_w + s];
    }
    return sum;
}

int main(int argc, char **argv) {
    solver_convolution c = {.size = sizeof c};
    int64_t *sizes[] = {&c.batch,    &c.in_channels, &c.out_channels, &c.groups,    &c.in_h,
                        &c.in_w,     &c.filter_h,    &c.filter_w,     &c.pad_h,     &c.pad_w,
                        &c.stride_h, &c.stride_w,    &c.dilation_h,   &c.dilation_w};
    assert(argc == 3 + 14);
    FOR(at, 14) *sizes[at] = atoll(argv[3 + at]);
    const int64_t rows = outputs(c.in_h, c.filter_h, c.pad_h, c.stride_h, c.dilation_h);
    const int64_t columns = outputs(c.in_w, c.filter_w, c.pad_w, c.stride_w, c.dilation_w);
    float *x = tensor(c.batch * c.in_channels * c.in_h * c.in_w, 1.0);
    float *w = tensor(c.out_channels * c.in_channels / c.groups * c.filter_h * c.filter_w, 2.3);
    float *y = tensor(c.batch * c.out_channels * rows * columns, NAN);

    solver_context *context;
    solver_problem *problem;
    check(solver_context_create_for_device(&context));
    check(solver_problem_create_convolution(&c, &problem));
    if (getenv("SWITCH_DEVICE")) setenv("STAND_IN_OTHER_DEVICE", "1", 1);
    solver_run_args args = {.size = sizeof args, .x = x, .w = w, .y = y, .config = argv[2]};
    check(solver_run(context, problem, atoi(argv[1]), &args));
    args.stream = (void *)7;
    check(solver_run(context, problem, atoi(argv[1]), &args));
    solver_problem_destroy(problem);
    solver_context_destroy(context);

    const float *found = y;
    FOR(image, c.batch) FOR(channel, c.out_channels) FOR(row, rows) FOR(column, columns) {
        assert(fabs(*found++ - reference(&c, x, w, image, channel, row, column)) < 1e-4);
    }
    puts("correct");
    return 0;
}
