// Owns a solver_context.
#ifndef SOLVER_FRONTEND_CONTEXT_HPP
#define SOLVER_FRONTEND_CONTEXT_HPP

#include <solver/frontend/error.hpp>

#include <memory>
#include <string>

namespace solver {

// Empty until it is opened. A failure to open leaves it as it was.
class Context {
  public:
    // For the calling thread's current HIP device.
    Error open_device() {
        solver_context *made = nullptr;
        SOLVER_TRY(Error::of(solver_context_create_for_device(&made)));
        handle_.reset(made);
        return {};
    }

    // For questions about a GPU that need not be there, such as "gfx90a" with 104 compute units.
    Error open_target(const std::string &target, uint32_t compute_units = 0) {
        solver_context *made = nullptr;
        SOLVER_TRY(Error::of(solver_context_create_for_target(target.c_str(), compute_units, &made)));
        handle_.reset(made);
        return {};
    }

    std::string target() const { return handle_ ? solver_context_target(get()) : ""; }

    // For the C API.
    const solver_context *get() const { return handle_.get(); }

  private:
    struct Destroy {
        void operator()(solver_context *context) const { solver_context_destroy(context); }
    };
    std::unique_ptr<solver_context, Destroy> handle_;
};

} // namespace solver

#endif
