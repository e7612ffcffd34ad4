// Memory for a kernel's operands, which ends where a page begins that nothing can touch.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

// It starts at a multiple of 16, so up to 15 bytes after it are unguarded.
static size_t guarded_size(size_t bytes) { return (bytes + 15) / 16 * 16; }

static size_t guarded_pages(size_t bytes) {
    return (bytes + getpagesize() - 1) / getpagesize() * getpagesize();
}

extern "C" __attribute__((visibility("default"))) void guarded_free(char* memory, size_t bytes) {
    munmap(memory + guarded_size(bytes) - guarded_pages(bytes), guarded_pages(bytes) + getpagesize());
}

// Addresses without memory, until `sparse_open` gives some to a few of them.
extern "C" __attribute__((visibility("default"))) char* sparse_reserve(size_t bytes) {
    const size_t usable = guarded_pages(bytes);
    void* start = mmap(nullptr, usable + getpagesize(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return start == MAP_FAILED ? nullptr : static_cast<char*>(start) + usable - guarded_size(bytes);
}

extern "C" __attribute__((visibility("default"))) bool sparse_open(char* at, size_t bytes) {
    const size_t before = reinterpret_cast<size_t>(at) % getpagesize();
    return mprotect(at - before, before + bytes, PROT_READ | PROT_WRITE) == 0;
}

extern "C" __attribute__((visibility("default"))) char* guarded_allocate(size_t bytes) {
    char* memory = sparse_reserve(bytes);
    return memory && sparse_open(memory, guarded_size(bytes)) ? memory : nullptr;
}
