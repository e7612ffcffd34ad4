// Stands in for amdhip64_6.dll on a machine without a GPU: code can be registered, and none runs.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NO_DEVICE = 100 };

struct wrapper { unsigned magic, version; const char *bundle; };

void *__hipRegisterFatBinary(struct wrapper *code) {
    if (strncmp(code->bundle, "__CLANG_OFFLOAD_BUNDLE__", 24)) {
        fputs("stand-in runtime: what was registered is no bundle\n", stderr);
        exit(1);
    }
    return code;
}

void __hipUnregisterFatBinary(void) {}
void __hipRegisterFunction(void) {}
int __hipPushCallConfiguration(void) { return 0; }
int __hipPopCallConfiguration(void) { return 0; }
int hipLaunchKernel(void) { return NO_DEVICE; }
int hipDeviceSynchronize(void) { return NO_DEVICE; }
int hipGetLastError(void) { return NO_DEVICE; }
