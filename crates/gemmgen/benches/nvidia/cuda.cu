// The few things that the benchmark needs of CUDA and cuBLAS. Any error ends the process.

#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

#define MUST(call)                                                       \
    if (const int code = (call)) {                                       \
        fprintf(stderr, "error: %s failed with code %d\n", #call, code); \
        exit(1);                                                         \
    }

static cublasHandle_t blas;
static cudaEvent_t start, stop;

extern "C" {

const char* open_device() {
    cudaDeviceProp device;
    int version;
    MUST(cudaGetDeviceProperties(&device, 0));
    MUST(cudaEventCreate(&start));
    MUST(cudaEventCreate(&stop));
    MUST(cublasCreate(&blas));
    // Unlike the math mode for tensor operations, this one keeps f32 from becoming TF32.
    MUST(cublasSetMathMode(blas, CUBLAS_DEFAULT_MATH));
    MUST(cublasGetVersion(blas, &version));
    static char text[400];
    snprintf(text, sizeof text, "%s, cuBLAS %d, nvcc %d.%d", device.name, version,
             __CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__);
    return text;
}

CUmodule load(const char* file) {
    CUmodule module;
    MUST(cuModuleLoad(&module, file));
    return module;
}

void launch(CUmodule module, const char* name, const unsigned* groups, const unsigned* threads,
            void* arguments) {
    CUfunction kernel;
    MUST(cuModuleGetFunction(&kernel, module, name));
    MUST(cuLaunchKernel(kernel, groups[0], groups[1], groups[2], threads[0], threads[1], threads[2],
                        0, nullptr, &arguments, nullptr));
}

void* allocate(size_t bytes) {
    void* memory;
    MUST(cudaMalloc(&memory, bytes));
    return memory;
}

void release(void* memory) { MUST(cudaFree(memory)); }

void copy(void* to, const void* from, size_t bytes) {
    MUST(cudaDeviceSynchronize());
    if (bytes) MUST(cudaMemcpy(to, from, bytes, cudaMemcpyDefault));
}

// cuBLAS stores by columns, so it is asked for the transpose of C.
void blas_product(bool trans_a, bool trans_b, int size, const float* a, const float* b, float* c) {
    const float one = 1, zero = 0;
    MUST(cublasSgemm(blas, trans_b ? CUBLAS_OP_T : CUBLAS_OP_N, trans_a ? CUBLAS_OP_T : CUBLAS_OP_N,
                     size, size, size, &one, b, size, a, size, &zero, c, size));
}

void start_clock() { MUST(cudaEventRecord(start)); }

float stop_clock() {
    float milliseconds;
    MUST(cudaEventRecord(stop));
    MUST(cudaEventSynchronize(stop));
    MUST(cudaEventElapsedTime(&milliseconds, start, stop));
    return milliseconds;
}
}
