/* What `compile-for-cpu` exports for each kernel NAME, as the data symbol NAME_on_cpu. */
#pragma once

#include <stddef.h>

struct kernel_on_cpu {
    /* The size of the parameters, packed with their own alignments as on a GPU. */
    size_t argument_bytes;
    /* Runs the whole grid. Returns null, or what went wrong. */
    const char *(*launch)(const unsigned groups[3], const unsigned threads[3], const void *arguments);
};
