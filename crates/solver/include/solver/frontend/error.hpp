// How the C++ front end reports a failure. It throws nothing but std::bad_alloc.
#ifndef SOLVER_FRONTEND_ERROR_HPP
#define SOLVER_FRONTEND_ERROR_HPP

#include <solver/solver.h>

#include <ostream>
#include <string>
#include <utility>

namespace solver {

enum class ErrorCode : solver_status {
    OK = SOLVER_SUCCESS,
    INVALID_ARGUMENT = SOLVER_INVALID_ARGUMENT,
    NOT_APPLICABLE = SOLVER_NOT_APPLICABLE,
    NO_RUNTIME = SOLVER_NO_RUNTIME,
    NO_DEVICE = SOLVER_NO_DEVICE,
    NO_KERNELS = SOLVER_NO_KERNELS,
    RUNTIME_ERROR = SOLVER_RUNTIME_ERROR,
    INTERNAL_ERROR = SOLVER_INTERNAL_ERROR,

    // Found by the front end itself, and so never a status of the C API.
    ATTRIBUTE_NOT_SET = -1,
    SHAPE_DEDUCTION_FAILED = -2,
    INVALID_VARIANT_PACK = -3,

    // Other names for the same, as graph libraries spell them. An alias of an enum cannot add any.
    INVALID_VALUE = INVALID_ARGUMENT,
    GRAPH_NOT_SUPPORTED = NOT_APPLICABLE,
    HANDLE_ERROR = NO_RUNTIME,
    INVALID_CUDA_DEVICE = NO_DEVICE,
    GRAPH_EXECUTION_PLAN_CREATION_FAILED = NO_KERNELS,
    GRAPH_EXECUTION_FAILED = RUNTIME_ERROR,
    CUDNN_BACKEND_API_FAILED = INTERNAL_ERROR,
};

inline std::ostream &operator<<(std::ostream &out, ErrorCode code) {
    switch (code) {
    case ErrorCode::OK: return out << "OK";
    case ErrorCode::INVALID_ARGUMENT: return out << "INVALID_ARGUMENT";
    case ErrorCode::NOT_APPLICABLE: return out << "NOT_APPLICABLE";
    case ErrorCode::NO_RUNTIME: return out << "NO_RUNTIME";
    case ErrorCode::NO_DEVICE: return out << "NO_DEVICE";
    case ErrorCode::NO_KERNELS: return out << "NO_KERNELS";
    case ErrorCode::RUNTIME_ERROR: return out << "RUNTIME_ERROR";
    case ErrorCode::INTERNAL_ERROR: return out << "INTERNAL_ERROR";
    case ErrorCode::ATTRIBUTE_NOT_SET: return out << "ATTRIBUTE_NOT_SET";
    case ErrorCode::SHAPE_DEDUCTION_FAILED: return out << "SHAPE_DEDUCTION_FAILED";
    case ErrorCode::INVALID_VARIANT_PACK: return out << "INVALID_VARIANT_PACK";
    }
    // The library may be newer than this header.
    return out << "status " << static_cast<solver_status>(code);
}

struct [[nodiscard]] Error {
    ErrorCode code = ErrorCode::OK;
    std::string err_msg;

    Error() = default;
    Error(ErrorCode kind, std::string message) : code(kind), err_msg(std::move(message)) {}

    // For the result of the C call that this thread has just made.
    static Error of(solver_status status) {
        if (status == SOLVER_SUCCESS) return {};
        return {static_cast<ErrorCode>(status), solver_last_error()};
    }

    ErrorCode get_code() const { return code; }
    const std::string &get_message() const { return err_msg; }
    bool is_good() const { return code == ErrorCode::OK; }
    bool is_bad() const { return !is_good(); }

    friend bool operator==(const Error &error, ErrorCode kind) { return error.code == kind; }
    friend bool operator!=(const Error &error, ErrorCode kind) { return error.code != kind; }

    friend std::ostream &operator<<(std::ostream &out, const Error &error) {
        return out << error.code << (error.err_msg.empty() ? "" : ": ") << error.err_msg;
    }
};

} // namespace solver

// Returns the Error of an expression from the calling function, if it is a failure.
#define SOLVER_TRY(...)                                                                            \
    do {                                                                                           \
        if (::solver::Error solver_tried_ = (__VA_ARGS__); solver_tried_.is_bad())                 \
            return solver_tried_;                                                                  \
    } while (false)

#endif
