// Stands in for libamdhip64. It runs each kernel's own source on the CPU, from the kernels.so beside
// it, and only when somebody waits: as on a GPU, a launch returns first.
//
// Misuse and leaks end the process with "stand-in: ..." and exit code 70.
//
// STAND_IN_GPU    the target of both devices; without it there is none
// STAND_IN_CUS    their compute units; default 104
// STAND_IN_GROUPS the convolution kernels run with no more work-groups, and so must loop
// STAND_IN_TRACE  a file that gets a line for each load, launch and unload
// STAND_IN_FAIL   "TEXT=CODE,...": a call fails if its name, or a launch's trace line, has that text
// STAND_IN_CLOCK  "TEXT=MS,...": it runs no kernel and poses as hardware, on which a launch with that
//                 text in its trace line takes so long, and any other 1 ms. With "MS/MS/...", launches
//                 with one trace line take these in turn, and then the last: "9/1" has a cold start

#include <dlfcn.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <map>
#include <mutex>
#include <sstream>
#include <vector>

#include "code_object.hpp"
#include "device_memory.hpp"
#include "kernel_on_cpu.h"

namespace {

enum Status {
    SUCCESS = 0,
    OUT_OF_MEMORY = 2,
    NO_DEVICE = 100,
    INVALID_IMAGE = 200,
    NO_BINARY_FOR_GPU = 209,
    NOT_FOUND = 500,
    NOT_READY = 600,
};
constexpr size_t PROPERTIES_SIZE = 792, COMPUTE_UNITS_OFFSET = 336, ARCH_NAME_OFFSET = 396;
constexpr size_t DEVICE_BYTES = size_t{4} << 30;

void require(bool holds, const std::string& misuse) {
    if (holds) return;
    std::fflush(nullptr);
    std::fprintf(stderr, "stand-in: %s\n", misuse.c_str());
    std::_Exit(70);
}

// The number of the first "TEXT=NUMBER" in the variable whose text is in `subject`.
std::optional<double> scripted(const char* variable, const std::string& subject, size_t turn = 0) {
    std::istringstream script(std::getenv(variable) ? std::getenv(variable) : "");
    for (std::string text, number; getline(script, text, '=') && getline(script, number, ',');) {
        if (subject.find(text) == subject.npos) continue;
        for (; turn > 0 && number.find('/') != number.npos; --turn) number.erase(0, number.find('/') + 1);
        return std::stod(number);
    }
    return std::nullopt;
}

void trace(const std::string& line) {
    const char* path = std::getenv("STAND_IN_TRACE");
    if (FILE* file = path ? std::fopen(path, "a") : nullptr) {
        std::fprintf(file, "%s\n", line.c_str());
        std::fclose(file);
    }
}

const kernel_on_cpu* compiled_for_cpu(const std::string& name) {
    static void* const kernels = [] {
        Dl_info own;
        dladdr(reinterpret_cast<void*>(trace), &own);
        const std::string file = own.dli_fname;
        return dlopen((file.substr(0, file.rfind('/')) + "/kernels.so").c_str(), RTLD_NOW);
    }();
    require(kernels, "cannot load kernels.so");
    return static_cast<const kernel_on_cpu*>(dlsym(kernels, (name + "_on_cpu").c_str()));
}

thread_local int current_device = 0;

struct Module;
struct Function {
    std::string name;
    const kernel_on_cpu* on_cpu;
    CodeObject::Signature signature;
    Module* module;
};

struct Module {
    CodeObject code;
    int device = current_device;
    int queued_launches = 0;
    std::map<std::string, Function> functions = {};
};

struct Event {
    std::optional<double> time;
};

// One queue serves all streams.
struct Device {
    std::mutex lock;
    std::map<void*, DeviceMemory*> memory;
    // Modules, functions, events and streams, with what they are.
    std::map<const void*, std::string> handles;
    std::vector<std::function<void()>> queue;
    double milliseconds = 0;
    std::map<std::string, size_t> launches_so_far;

    ~Device() {
        require(memory.empty(), "leaked device memory");
        for (const auto& handle : handles) require(false, "leaked " + handle.second);
    }

    template <class T>
    T* add(T* handle, const char* kind) {
        handles[handle] = kind;
        return handle;
    }

    void check(const void* handle, const std::string& kind) {
        const bool is_default_stream = !handle && kind == "a stream";
        require(is_default_stream || (handles.count(handle) && handles[handle] == kind),
                "a handle that is not " + kind);
    }

    void with_memory(const std::function<void()>& work) {
        for (auto& block : memory) block.second->set_reachable(true);
        for (auto& queued : queue) queued();
        queue.clear();
        work();
        for (auto& block : memory) block.second->set_reachable(false);
    }

    void wait() {
        if (!queue.empty()) with_memory([] {});
    }

    int copy(void* to, const void* from, const void* on_device, size_t bytes) {
        const auto holds = [&](auto& block) { return block.second->holds(on_device, bytes); };
        require(std::any_of(memory.begin(), memory.end(), holds), "a copy outside device memory");
        with_memory([&] { std::memcpy(to, from, bytes); });
        return SUCCESS;
    }
} device;

}  // namespace

#define ENTER                                   \
    const std::lock_guard guard(device.lock);   \
    if (auto code = scripted("STAND_IN_FAIL", __func__)) return int(*code)

extern "C" {

// solver asks this, and then keeps every time out of its databases.
int hip_runtime_is_emulated() { return !std::getenv("STAND_IN_CLOCK"); }

const char* hipGetErrorString(int code) {
    if (code == OUT_OF_MEMORY) return "out of memory";
    if (code == NO_BINARY_FOR_GPU) return "no kernel image is available for the device";
    return code == INVALID_IMAGE ? "invalid image" : "some other error";
}

int hipGetDeviceCount(int* count) {
    ENTER;
    *count = std::getenv("STAND_IN_GPU") ? 2 : 0;
    return *count ? SUCCESS : NO_DEVICE;
}

int hipGetDevice(int* number) {
    ENTER;
    *number = current_device;
    return SUCCESS;
}

int hipSetDevice(int number) {
    ENTER;
    current_device = number;
    return SUCCESS;
}

int hipGetDeviceProperties(char* properties, int number) {
    ENTER;
    require(number == 0 || number == 1, "no such device");
    const int compute_units = std::getenv("STAND_IN_CUS") ? atoi(std::getenv("STAND_IN_CUS")) : 104;
    std::memset(properties, 0xff, PROPERTIES_SIZE);
    std::memcpy(properties + COMPUTE_UNITS_OFFSET, &compute_units, sizeof compute_units);
    std::snprintf(properties + ARCH_NAME_OFFSET, 256, "%s", std::getenv("STAND_IN_GPU"));
    return SUCCESS;
}

int hipDeviceSynchronize() {
    ENTER;
    device.wait();
    return SUCCESS;
}

int hipMalloc(void** pointer, size_t bytes) {
    ENTER;
    *pointer = nullptr;
    if (bytes > DEVICE_BYTES) return OUT_OF_MEMORY;
    if (bytes == 0) return SUCCESS;
    auto* block = new DeviceMemory(bytes);
    device.memory[*pointer = block->start()] = block;
    return SUCCESS;
}

int hipFree(void* pointer) {
    ENTER;
    if (!pointer) return SUCCESS;
    device.wait();
    require(device.memory.count(pointer), "hipFree of what is no allocation");
    require(device.memory[pointer]->is_intact(), "a kernel wrote outside its buffer");
    delete device.memory.extract(pointer).mapped();
    return SUCCESS;
}

int hipMemcpyHtoD(void* to, const void* from, size_t bytes) {
    ENTER;
    return device.copy(to, from, to, bytes);
}

int hipMemcpyDtoH(void* to, const void* from, size_t bytes) {
    ENTER;
    return device.copy(to, from, from, bytes);
}

int hipStreamCreate(char** stream) {
    ENTER;
    *stream = device.add(new char, "a stream");
    return SUCCESS;
}

int hipStreamDestroy(char* stream) {
    ENTER;
    device.check(stream, "a stream");
    device.handles.erase(stream);
    delete stream;
    return SUCCESS;
}

int hipEventCreate(Event** event) {
    ENTER;
    *event = device.add(new Event, "an event");
    return SUCCESS;
}

int hipEventDestroy(Event* event) {
    ENTER;
    device.check(event, "an event");
    device.wait();
    device.handles.erase(event);
    delete event;
    return SUCCESS;
}

int hipEventRecord(Event* event, void* stream) {
    ENTER;
    device.check(event, "an event");
    device.check(stream, "a stream");
    trace(stream ? "event on a stream" : "event");
    event->time.reset();
    device.queue.push_back([=] { event->time = device.milliseconds; });
    return SUCCESS;
}

int hipEventSynchronize(Event* event) {
    ENTER;
    device.check(event, "an event");
    device.wait();
    return SUCCESS;
}

int hipEventElapsedTime(float* milliseconds, Event* start, Event* end) {
    ENTER;
    device.check(start, "an event");
    device.check(end, "an event");
    if (!start->time || !end->time) return NOT_READY;
    *milliseconds = *end->time - *start->time;
    return SUCCESS;
}

int hipModuleLoadData(Module** module, const void* image) {
    ENTER;
    const CodeObject code(image);
    if (code.processor().empty()) return INVALID_IMAGE;
    trace("load " + code.processor());
    // Where no kernel runs, it can pose as any GPU.
    const std::string gpu = std::getenv("STAND_IN_GPU");
    const bool poses_as_it = !hip_runtime_is_emulated() && code.processor() == gpu.substr(0, gpu.find(':'));
    if (code.processor() != CODE_PROCESSOR && !poses_as_it) return NO_BINARY_FOR_GPU;
    *module = device.add(new Module{code}, "a module");
    return SUCCESS;
}

int hipModuleUnload(Module* module) {
    ENTER;
    device.check(module, "a module");
    require(module->queued_launches == 0, "a module was unloaded while its kernels were queued");
    trace("unload");
    for (const auto& function : module->functions) device.handles.erase(&function.second);
    device.handles.erase(module);
    delete module;
    return SUCCESS;
}

int hipModuleGetFunction(Function** function, Module* module, const char* name) {
    ENTER;
    device.check(module, "a module");
    if (!module->functions.count(name)) {
        const auto signature = module->code.kernel(name);
        const kernel_on_cpu* on_cpu = compiled_for_cpu(name);
        if (!signature || !on_cpu) return NOT_FOUND;
        module->functions[name] = {name, on_cpu, *signature, module};
    }
    *function = device.add(&module->functions[name], "a function");
    return SUCCESS;
}

int hipModuleLaunchKernel(Function* function, unsigned gx, unsigned gy, unsigned gz, unsigned tx,
                          unsigned ty, unsigned tz, unsigned dynamic_lds, void* stream,
                          void** parameters, void** extra) {
    ENTER;
    device.check(function, "a function");
    device.check(stream, "a stream");
    const char* most_groups = std::getenv("STAND_IN_GROUPS");
    if (most_groups && function->name.starts_with("conv_")) gx = std::min<unsigned>(gx, atoi(most_groups));
    const std::array groups{gx, gy, gz}, threads{tx, ty, tz};
    std::ostringstream line;
    line << "launch " << function->name << " " << tx << " threads " << gx << "x" << gy << "x" << gz
         << (stream ? " on a stream" : "");
    const std::string launch = line.str();
    const auto demand = [&](bool holds, const char* fault) { require(holds, launch + ": " + fault); };

    demand(function->module->device == current_device, "its module is on another device");
    demand(gx && gy && gz && tx && ty && tz, "an empty grid");
    demand(uint64_t{gx} * tx <= INT32_MAX && gy <= 65535 && gz <= 65535, "too large a grid");
    demand(size_t{tx} * ty * tz <= function->signature.most_threads.value_or(1024), "too many threads");
    demand(dynamic_lds == 0, "no kernel has dynamic LDS");
    const auto tag = [&](int at) { return reinterpret_cast<uintptr_t>(extra[at]); };
    demand(!parameters && extra && tag(0) == 1 && tag(2) == 2 && tag(4) == 3, "no argument buffer");
    const size_t bytes = *static_cast<size_t*>(extra[3]);
    demand(bytes == function->on_cpu->argument_bytes, "the source's parameter has another size");
    demand(bytes == function->signature.parameter_bytes.value_or(bytes),
           "the code object's parameter has another size");
    if (auto code = scripted("STAND_IN_FAIL", launch)) return int(*code);

    trace(launch);
    ++function->module->queued_launches;
    device.queue.push_back([=, arguments = std::string(static_cast<char*>(extra[1]), bytes)] {
        --function->module->queued_launches;
        if (!hip_runtime_is_emulated()) {
            device.milliseconds += scripted("STAND_IN_CLOCK", launch, device.launches_so_far[launch]++).value_or(1);
            return;
        }
        const auto start = std::chrono::steady_clock::now();
        const char* fault = function->on_cpu->launch(groups.data(), threads.data(), arguments.data());
        require(!fault, launch + ": " + (fault ? fault : ""));
        const auto taken = std::chrono::steady_clock::now() - start;
        device.milliseconds += std::chrono::duration<double, std::milli>(taken).count();
    });
    return SUCCESS;
}

}  // extern "C"
