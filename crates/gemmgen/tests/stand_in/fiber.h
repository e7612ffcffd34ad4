// Threads of control that hand the processor to each other, on stacks of their own.
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

namespace stand_in {
namespace {

// Stacks with a gap below each that nothing can touch.
class Stacks {
    static constexpr size_t Gap = 64 << 10, Room = 128 << 10;
    char* memory = nullptr;
    size_t count = 0;

public:
    static constexpr size_t Bytes = 120 << 10;

    ~Stacks() { release(); }

    bool reserve(size_t wanted) {
        if (wanted <= count) return true;
        release();
        void* mapped = mmap(nullptr, wanted * (Gap + Room), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mapped == MAP_FAILED) return false;
        memory = static_cast<char*>(mapped);
        count = wanted;
        for (size_t at = 0; at < count; ++at) {
            if (mprotect(memory + at * (Gap + Room) + Gap, Room, PROT_READ | PROT_WRITE) != 0) {
                release();
                return false;
            }
        }
        return true;
    }

    // Staggered, so that the tops of the stacks do not compete for one set of the cache.
    char* operator[](size_t at) const { return memory + at * (Gap + Room) + Gap + at % 128 * 64; }

private:
    void release() {
        if (count) munmap(memory, count * (Gap + Room));
        count = 0;
    }
};

#ifdef __x86_64__

// Many times faster than swapcontext, which makes a system call.
asm(R"(
    .pushsection .text
stand_in_switch:
    .irp register, rbp, rbx, r12, r13, r14, r15
    push %\register
    .endr
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    .irp register, r15, r14, r13, r12, rbx, rbp
    pop %\register
    .endr
    ret
    .popsection
)");
extern "C" __attribute__((visibility("hidden"))) void stand_in_switch(void** from, void* to);

class Fiber {
    void* top;

public:
    // `entry` must never return.
    void start(char* stack, void (*entry)()) {
        // From the end: the entry's own return address, the entry, and six saved registers.
        void** end = reinterpret_cast<void**>(stack + Stacks::Bytes);
        end[-1] = nullptr;
        end[-2] = reinterpret_cast<void*>(entry);
        top = end - 8;
    }
    void yield_to(Fiber& next) { stand_in_switch(&top, next.top); }
};

#else

class Fiber {
    ucontext_t context;

public:
    void start(char* stack, void (*entry)()) {
        getcontext(&context);
        context.uc_stack = {.ss_sp = stack, .ss_flags = 0, .ss_size = Stacks::Bytes};
        makecontext(&context, entry, 0);
    }
    void yield_to(Fiber& next) { swapcontext(&context, &next.context); }
};

#endif

}  // namespace
}  // namespace stand_in
