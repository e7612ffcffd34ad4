#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Starts y = a * x + y on vectors in GPU memory. Returns a hipError_t, which is 0 on success. */
int saxpy(size_t length, float a, const float* x, float* y);

#ifdef __cplusplus
}
#endif
