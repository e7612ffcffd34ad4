/* Stands in for libamdhip64. Device memory is host memory, and a code object is a shared object
 * made with gemmgen's stand-in header. Loads, launches and unloads are printed.
 *
 * STAND_IN_GPU           the device's target; without it there is no device
 * STAND_IN_OTHER_DEVICE  if set, the current device is 1
 * STAND_IN_LAUNCH_ERROR  the code that a launch fails with
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, INVALID_VALUE = 1, NO_DEVICE = 100, INVALID_IMAGE = 200, NOT_FOUND = 500 };
enum { PROPERTIES_SIZE = 792, ARCH_NAME_OFFSET = 396 };

#include "../../../gemmgen/tests/stand_in/kernel_on_cpu.h"

const char *hipGetErrorString(int code) {
    return code == INVALID_IMAGE ? "invalid image" : "some other error";
}

int hipGetDeviceCount(int *count) {
    *count = getenv("STAND_IN_GPU") ? 2 : 0;
    return *count ? SUCCESS : NO_DEVICE;
}

int hipGetDevice(int *device) {
    *device = getenv("STAND_IN_OTHER_DEVICE") != NULL;
    return SUCCESS;
}

int hipGetDeviceProperties(char *properties, int device) {
    memset(properties, 0xff, PROPERTIES_SIZE);
    strcpy(properties + ARCH_NAME_OFFSET, getenv("STAND_IN_GPU"));
    return device == 0 ? SUCCESS : INVALID_VALUE;
}

int hipModuleLoad(void **module, const char *file) {
    printf("load %s\n", strrchr(file, '/') + 1);
    *module = dlopen(file, RTLD_NOW);
    return *module ? SUCCESS : INVALID_IMAGE;
}

int hipModuleUnload(void *module) {
    puts("unload");
    return dlclose(module) == 0 ? SUCCESS : INVALID_VALUE;
}

int hipModuleGetFunction(void **function, void *module, const char *name) {
    char symbol[256];
    snprintf(symbol, sizeof symbol, "%s_on_cpu", name);
    *function = dlsym(module, symbol);
    return *function ? SUCCESS : NOT_FOUND;
}

int hipModuleLaunchKernel(struct kernel_on_cpu *function, unsigned groups, unsigned groups_y,
                          unsigned groups_z, unsigned threads, unsigned threads_y,
                          unsigned threads_z, unsigned dynamic_lds, void *stream,
                          void **parameters, void **extra) {
    const char *error = getenv("STAND_IN_LAUNCH_ERROR");
    if (error) return atoi(error);
    if (groups_y != 1 || threads_y != 1 || threads_z != 1 || dynamic_lds || extra)
        return INVALID_VALUE;
    printf("launch %u x %u on stream %ju\n", groups, threads, (uintmax_t)(uintptr_t)stream);
    const unsigned grid[] = {groups, 1, groups_z}, group[] = {threads, 1, 1};
    return function->launch(grid, group, parameters[0]) ? INVALID_VALUE : SUCCESS;
}
