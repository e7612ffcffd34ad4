// One allocation of the stand-in. The host cannot touch it, and nobody can touch what is around it.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

class DeviceMemory {
public:
    // It ends at a guard page, but for up to 15 bytes. All of it is NaN in every type.
    explicit DeviceMemory(size_t size) : size(size), usable((size + page - 1) / page * page) {
        void* mapped = mmap(nullptr, usable + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (mapped == MAP_FAILED) std::abort();
        first = static_cast<char*>(mapped) + page;
        set_reachable(true);
        std::memset(first, POISON, usable);
        set_reachable(false);
    }

    DeviceMemory(const DeviceMemory&) = delete;
    ~DeviceMemory() { munmap(first - page, usable + 2 * page); }

    char* start() const { return first + (usable - size) / 16 * 16; }

    bool holds(const void* pointer, size_t bytes) const {
        const char* at = static_cast<const char*>(pointer);
        return at >= start() && at + bytes <= start() + size;
    }

    void set_reachable(bool reachable) const {
        mprotect(first, usable, reachable ? PROT_READ | PROT_WRITE : PROT_NONE);
    }

    // Whether the bytes between it and the guard pages are as they were.
    bool is_intact() const {
        const auto is_poison = [](char byte) { return byte == POISON; };
        set_reachable(true);
        return std::all_of(first, start(), is_poison) &&
               std::all_of(start() + size, first + usable, is_poison);
    }

private:
    static constexpr char POISON = '\xff';
    const size_t page = sysconf(_SC_PAGESIZE);
    size_t size, usable;
    char* first;
};
