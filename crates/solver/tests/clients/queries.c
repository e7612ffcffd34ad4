/* Everything that the C API answers without a GPU, and how it takes misuse. */
#include <solver/solver.h>

#include <assert.h>
#include <stdio.h>
#include <string.h>

static int failed_with(solver_status found, solver_status wanted, const char *message) {
    return found == wanted && strstr(solver_last_error(), message);
}

static const solver_convolution POINTWISE = {
    .size = sizeof POINTWISE, .batch = 2, .in_channels = 6, .out_channels = 4, .groups = 1,
    .in_h = 5, .in_w = 7, .filter_h = 1, .filter_w = 1,
    .stride_h = 1, .stride_w = 1, .dilation_h = 1, .dilation_w = 1,
};

static void bad_problems_are_refused(void) {
    solver_problem *problem = NULL;
    solver_convolution bad[] = {POINTWISE, POINTWISE, POINTWISE, POINTWISE};
    const char *reasons[] = {"size` is 0", "4 groups do not divide 6", "width: the stride",
                             "height: this input, filter and padding leave no output"};
    bad[0].size = 0;
    bad[1].groups = 4;
    bad[2].stride_w = 0;
    bad[3].filter_h = 6;
    for (size_t at = 0; at < sizeof bad / sizeof *bad; ++at) {
        solver_status status = solver_problem_create_convolution(&bad[at], &problem);
        assert(failed_with(status, SOLVER_INVALID_ARGUMENT, reasons[at]) && !problem);
    }
    assert(solver_problem_create_convolution(NULL, &problem) == SOLVER_INVALID_ARGUMENT);
    assert(solver_problem_create_convolution(&POINTWISE, NULL) == SOLVER_INVALID_ARGUMENT);
}

static void misuse_is_refused(const solver_context *context, const solver_problem *problem) {
    int applicable;
    float memory;
    solver_run_args args = {.size = sizeof args, .x = &memory, .w = &memory};
    assert(failed_with(solver_is_applicable(context, problem, 0, &applicable),
                       SOLVER_INVALID_ARGUMENT, "no solver has the ID 0"));
    assert(failed_with(solver_is_applicable(NULL, problem, 1, &applicable),
                       SOLVER_INVALID_ARGUMENT, "`context` is NULL"));
    assert(failed_with(solver_run(context, problem, 1, &args), SOLVER_INVALID_ARGUMENT, "->y"));
    args.y = &memory;
    assert(failed_with(solver_run(context, problem, 1, &args), SOLVER_NO_DEVICE, "only names"));
    assert(!solver_name(0) && !solver_is_tunable(0) && !solver_context_target(NULL));
    solver_context_destroy(NULL);
    solver_problem_destroy(NULL);
}

int main(void) {
    solver_context *context;
    solver_problem *problem;
    assert(strcmp(solver_last_error(), "") == 0);
    assert(failed_with(solver_context_create_for_target("gfx924", &context),
                       SOLVER_INVALID_ARGUMENT, "gfx942"));
    assert(solver_context_create_for_target("GFX90A-xnack-", &context) == SOLVER_SUCCESS);
    assert(solver_problem_create_convolution(&POINTWISE, &problem) == SOLVER_SUCCESS);

    printf("%s for %s\n", solver_version(), solver_context_target(context));
    solver_id id;
    for (size_t index = 0; (id = solver_id_at(index)) != 0; ++index) {
        int applicable;
        size_t workspace;
        assert(solver_is_applicable(context, problem, id, &applicable) == SOLVER_SUCCESS);
        assert(solver_workspace_size(context, problem, id, &workspace) == SOLVER_SUCCESS);
        printf("%u %s tunable=%d applicable=%d workspace=%zu\n", (unsigned)id, solver_name(id),
               solver_is_tunable(id), applicable, workspace);
    }

    bad_problems_are_refused();
    misuse_is_refused(context, problem);
    solver_problem_destroy(problem);
    solver_context_destroy(context);
    return 0;
}
