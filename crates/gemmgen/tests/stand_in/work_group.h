// Runs a grid, one work-group after another, with a fiber for each thread.
//
// A thread runs until it must wait, and a wave goes on to its next barrier before any other moves.
// That is the greatest skew a GPU could have, and waves take turns in both orders, so a missing
// barrier gives a wrong result every time.
#pragma once

#include <link.h>
#include <pthread.h>
#include <string.h>

#include "fiber.h"

namespace stand_in {
namespace {

struct Dimensions {
    unsigned x, y, z;
};
Dimensions threadIdx, blockIdx, blockDim, gridDim;

// What a lane hands to an instruction of its whole wave.
struct LaneOperands {
    const void *a, *b;
    float* sums;
};

struct WaveInstruction {
    unsigned lanes;
    // Returns null, or what is wrong with the operands.
    const char* (*execute)(const LaneOperands* lanes);
};

class WorkGroup {
public:
    static constexpr unsigned MostThreads = 1024;

    // Returns null, or what went wrong.
    const char* run(void (*kernel)(const void*), const void* arguments, bool backward);

    void barrier(int line) {
        threads[running].barrier = line;
        wait(AtBarrier);
    }

    void execute(const WaveInstruction& instruction, LaneOperands lane) {
        threads[running].instruction = &instruction;
        operands[running] = lane;
        wait(AtInstruction);
    }

    void finish() {
        kernel(arguments);
        wait(Finished);
    }

private:
    enum State { Ready, AtBarrier, AtInstruction, Finished };

    struct Thread {
        Fiber fiber;
        Dimensions index;
        State state;
        int barrier;
        const WaveInstruction* instruction;
    };

    Stacks stacks;
    Fiber scheduler;
    Thread threads[MostThreads];
    LaneOperands operands[MostThreads];
    unsigned count, running;
    void (*kernel)(const void*);
    const void* arguments;

    void wait(State state) {
        threads[running].state = state;
        threads[running].fiber.yield_to(scheduler);
    }

    void resume(unsigned at) {
        if (threads[at].state != Ready) return;
        running = at;
        threadIdx = threads[at].index;
        scheduler.yield_to(threads[at].fiber);
    }

    // Takes a thread to its next barrier, and its wave too if they share instructions.
    const char* advance(unsigned at) {
        for (resume(at); threads[at].state == AtInstruction; resume(at)) {
            const WaveInstruction* instruction = threads[at].instruction;
            const unsigned first = at - at % instruction->lanes, end = first + instruction->lanes;
            if (end > count) return "a matrix instruction in a wave that is not full";
            for (unsigned lane = first; lane < end; ++lane) {
                resume(lane);
                if (threads[lane].state != AtInstruction || threads[lane].instruction != instruction) {
                    return "a matrix instruction that only part of a wave reaches";
                }
                threads[lane].state = Ready;
            }
            if (const char* error = instruction->execute(operands + first)) return error;
        }
        return nullptr;
    }
} work_group;

const char* WorkGroup::run(void (*function)(const void*), const void* packed, bool backward) {
    kernel = function;
    arguments = packed;
    count = blockDim.x * blockDim.y * blockDim.z;
    if (!stacks.reserve(count)) return "no memory for the threads' stacks";
    for (unsigned at = 0; at < count; ++at) {
        threads[at].index = {at % blockDim.x, at / blockDim.x % blockDim.y, at / blockDim.x / blockDim.y};
        threads[at].state = Ready;
        threads[at].fiber.start(stacks[at], [] { work_group.finish(); });
    }
    for (;;) {
        for (unsigned turn = 0; turn < count; ++turn) {
            if (const char* error = advance(backward ? count - 1 - turn : turn)) return error;
        }
        const Thread* waiting = nullptr;
        for (Thread* thread = threads; thread < threads + count; ++thread) {
            if (thread->state == Finished) continue;
            if (waiting && waiting->barrier != thread->barrier) return "threads wait at different barriers";
            waiting = thread;
            thread->state = Ready;
        }
        if (!waiting) return nullptr;
    }
}

// `__shared__` variables are the only thread-local ones of this shared object, so its block of
// those is the LDS.
struct Lds {
    void* start = nullptr;
    size_t bytes = 0;

    Lds() {
        // The block exists only once it has been touched.
        static thread_local volatile char anchor;
        anchor = 0;
        start = const_cast<char*>(&anchor);
        dl_iterate_phdr(widen_to_block, this);
    }

    static int widen_to_block(dl_phdr_info* object, size_t, void* data) {
        Lds& lds = *static_cast<Lds*>(data);
        const uintptr_t offset = uintptr_t(lds.start) - uintptr_t(object->dlpi_tls_data);
        for (unsigned at = 0; at < object->dlpi_phnum; ++at) {
            const auto& segment = object->dlpi_phdr[at];
            if (segment.p_type == PT_TLS && offset < segment.p_memsz) {
                lds.start = object->dlpi_tls_data;
                lds.bytes = segment.p_memsz;
                return 1;
            }
        }
        return 0;
    }

    // With NaN in every floating-point type.
    void poison() const { memset(start, 0xff, bytes); }
};

[[maybe_unused]] const char* run_grid(void (*kernel)(const void*), const unsigned groups[3],
                                      const unsigned threads[3], const void* arguments) {
    for (unsigned axis = 0; axis < 3; ++axis) {
        if (!groups[axis] || !threads[axis]) return "an empty grid";
        if (threads[axis] > WorkGroup::MostThreads) return "too many threads in a group";
        if (uint64_t{groups[axis]} * threads[axis] >> 32) return "too many threads in the grid";
    }
    if (threads[0] * threads[1] * threads[2] > WorkGroup::MostThreads) return "too many threads in a group";

    static pthread_mutex_t one_grid_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&one_grid_at_a_time);
    gridDim = {groups[0], groups[1], groups[2]};
    blockDim = {threads[0], threads[1], threads[2]};
    const Lds lds;
    const char* error = nullptr;
    const uint64_t layer = uint64_t{groups[0]} * groups[1];
    for (uint64_t group = 0; group < layer * groups[2] && !error; ++group) {
        blockIdx = {unsigned(group % groups[0]), unsigned(group % layer / groups[0]), unsigned(group / layer)};
        lds.poison();
        error = work_group.run(kernel, arguments, group % 2);
    }
    pthread_mutex_unlock(&one_grid_at_a_time);
    return error;
}

}  // namespace
}  // namespace stand_in
