// Makes the calls that its arguments name, and prints each one's answer or failure on a line.
//
// Usage: drive PROBLEM STEP...
//   PROBLEM  3x3, 1x1, fused, gemm or empty
//   STEP     choose | find FLAGS | config SOLVER | search SOLVER | run SOLVER CONFIG | threads
//            | workspace BYTES | device NUMBER
// The solver `any` has the ID 0. With TARGET set, the context is for that target, with 104 CUs.
// With FOLDER set, it first moves there.

#include <unistd.h>

#include <cstring>
#include <thread>

#include "device.hpp"

namespace {

constexpr size_t TENSOR_BYTES = 1 << 16;

Problem problem_named(const std::string& name) {
    if (name == "gemm" || name == "empty") {
        const int64_t m = name == "gemm" ? 8 : 0;
        const solver_gemm gemm{sizeof gemm, matrices(SOLVER_F16, 1, m, 512),
                               matrices(SOLVER_F16, 1, 512, 24, true), matrices(SOLVER_F16, 1, m, 24)};
        return make_problem(solver_problem_create_gemm, &gemm);
    }
    const Axis axis = name == "1x1" ? Axis{6, 1} : Axis{6, 3, 1};
    const solver_convolution c = describe({2, 3, 8, 1, axis, axis}, SOLVER_FORWARD, SOLVER_F32, {});
    return name == "fused" ? make_problem(solver_problem_create_fused, &c, SOLVER_RELU)
                           : make_problem(solver_problem_create_convolution, &c);
}

bool worked(solver_status status) {
    const char* names[] = {"", "INVALID_ARGUMENT", "NOT_APPLICABLE", "NO_RUNTIME", "NO_DEVICE",
                           "NO_KERNELS", "RUNTIME_ERROR", "INTERNAL_ERROR"};
    if (status != SOLVER_SUCCESS) std::printf("%s: %s\n", names[status], solver_last_error());
    return status == SOLVER_SUCCESS;
}

// Times that are not scripted or stored differ from run to run, and are left out.
void print(const solver_choice* choices, size_t count) {
    const char* bases[] = {"", "measured", "recorded", "estimated", "emulated"};
    std::printf("%s:", bases[choices[0].basis]);
    for (const solver_choice* choice = choices; choice < choices + count; ++choice) {
        std::printf(" %s", solver_name(choice->id));
        if (choice->basis <= SOLVER_RECORDED) std::printf("=%g", choice->milliseconds);
        if (choice->workspace_size) std::printf("+%zu", choice->workspace_size);
    }
    std::puts("");
}

void take_steps(const solver_context* context, const solver_problem* problem, solver_operands operands,
                char** words) {
    solver_choice choices[8];
    solver_config config;
    size_t count;
    while (*words) {
        const std::string step = *words++;
        if (step == "choose") {
            if (worked(solver_choose(context, problem, choices, 8, &count))) print(choices, count);
        } else if (step == "find") {
            const uint32_t flags = std::atoi(*words++);
            if (worked(solver_find(context, problem, &operands, flags, choices, 8, &count))) print(choices, count);
        } else if (step == "config") {
            const solver_id id = solver_id_named(*words++);
            if (worked(solver_current_config(context, problem, id, &config))) std::puts(config.text);
        } else if (step == "search") {
            const solver_id id = solver_id_named(*words++);
            if (worked(solver_search(context, problem, id, &operands, &config))) std::puts(config.text);
        } else if (step == "run") {
            const solver_id id = solver_id_named(*words++);
            if (worked(solver_run(context, problem, id, *words++, &operands))) std::puts("ran");
        } else if (step == "threads") {
            std::jthread threads[8];
            for (auto& thread : threads) {
                thread = std::jthread([&] { must(solver_run(context, problem, 0, nullptr, &operands)); });
            }
        } else if (step == "workspace") {
            operands.workspace_size = std::atoi(*words++);
        } else if (step == "device") {
            hip("hipSetDevice", std::atoi(*words++));
        } else {
            fail("no step is called " + step);
        }
    }
}

}  // namespace

int main(int, char** arguments) {
    if (const char* folder = std::getenv("FOLDER"); folder && chdir(folder) != 0) fail("no such folder");
    const Problem problem = problem_named(arguments[1]);
    solver_context* context;
    if (const char* target = std::getenv("TARGET")) {
        if (!worked(solver_context_create_for_target(target, 104, &context))) return 0;
        alignas(16) static char host[16];
        take_steps(context, problem.get(),
                   {sizeof(solver_operands), host, host, host, host, 1, 0, nullptr, 0, nullptr}, arguments + 2);
    } else {
        if (!worked(solver_context_create_for_device(&context))) return 0;
        size_t workspace_size;
        must(solver_find_workspace_size(context, problem.get(), &workspace_size));
        const Buffer x(TENSOR_BYTES), w(TENSOR_BYTES), y(TENSOR_BYTES), workspace(workspace_size);
        void* stream;
        hip("hipStreamCreate", &stream);
        take_steps(context, problem.get(),
                   {sizeof(solver_operands), x.pointer, w.pointer, y.pointer, x.pointer, 1, 0,
                    workspace.pointer, workspace.size, stream}, arguments + 2);
        hip("hipStreamDestroy", stream);
    }
    solver_context_destroy(context);
}
