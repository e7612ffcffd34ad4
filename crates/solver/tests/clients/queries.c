/* Asks what needs no GPU, and prints the answers. It also shows that solver.h is plain C. */
#include <solver/solver.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void expect(solver_status status, solver_status wanted) {
    if (status == wanted) return;
    fprintf(stderr, "status %d, not %d: %s\n", (int)status, (int)wanted, solver_last_error());
    exit(1);
}

static void must(solver_status status) { expect(status, SOLVER_SUCCESS); }

int main(void) {
    solver_convolution shape;
    memset(&shape, 0, sizeof shape);
    shape.size = sizeof shape;
    shape.groups = shape.stride[0] = shape.stride[1] = shape.dilation[0] = shape.dilation[1] = 1;
    must(solver_tensor_4d(SOLVER_F32, SOLVER_NCHW, 8, 64, 56, 56, &shape.x));
    must(solver_tensor_4d(SOLVER_F32, SOLVER_NCHW, 128, 64, 1, 1, &shape.w));
    must(solver_tensor_4d(SOLVER_F32, SOLVER_NCHW, 8, 128, 56, 56, &shape.y));

    solver_context *context;
    solver_problem *problem;
    must(solver_context_create_for_target("gfx90a:xnack-", 104, &context));
    must(solver_problem_create_convolution(&shape, &problem));
    printf("%s for %s\n", solver_version(), solver_context_target(context));

    solver_id id;
    for (size_t index = 0; (id = solver_id_at(index)) != 0; ++index) {
        int applicable;
        size_t workspace;
        must(solver_is_applicable(context, problem, id, &applicable));
        expect(solver_workspace_size(context, problem, id, &workspace),
               applicable ? SOLVER_SUCCESS : SOLVER_NOT_APPLICABLE);
        printf("%u %s tunable=%d applicable=%d", (unsigned)id, solver_name(id),
               solver_is_tunable(id), applicable);
        if (applicable) printf(" workspace=%lu", (unsigned long)workspace);
        putchar('\n');
    }

    solver_choice best;
    size_t count;
    must(solver_choose(context, problem, &best, 1, &count));
    printf("chose %s\n", solver_name(best.id));

    solver_problem_destroy(problem);
    solver_context_destroy(context);
    return 0;
}
