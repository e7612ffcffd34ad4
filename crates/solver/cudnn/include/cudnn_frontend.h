// The names of cuDNN's front end, for the types of solver's own.
//
// Every type here is an alias, so a value made under one name is passed on under the other with
// no conversion. There is no Graph: hand the tensors to a solver::Operation.
#ifndef SOLVER_CUDNN_FRONTEND_H
#define SOLVER_CUDNN_FRONTEND_H

#include <solver/solver.hpp>

#include "cudnn_frontend/logging.h"

namespace cudnn_frontend {

using ConvolutionMode_t = ::solver::ConvolutionMode;
using DataType_t = ::solver::DataType;
using PointwiseMode_t = ::solver::PointwiseMode;

using error_code_t = ::solver::ErrorCode;
using error_object = ::solver::Error;
using error_t = ::solver::Error;

namespace graph {
using Tensor_attributes = ::solver::TensorAttributes;
} // namespace graph

} // namespace cudnn_frontend

// Logs a failure, and returns it from the calling function. The expression is evaluated once.
#define CHECK_CUDNN_FRONTEND_ERROR(...)                                                            \
    do {                                                                                           \
        if (::solver::Error cudnn_fe_error_ = (__VA_ARGS__); cudnn_fe_error_.is_bad()) {           \
            SOLVER_CUDNN_LOG_RETURN(cudnn_fe_error_, "from " #__VA_ARGS__);                        \
            return cudnn_fe_error_;                                                                \
        }                                                                                          \
    } while (false)

// The code and the message are evaluated once, and only if the condition holds.
#define RETURN_CUDNN_FRONTEND_ERROR_IF(condition, error_code, message)                             \
    do {                                                                                           \
        if (condition) {                                                                           \
            ::solver::Error cudnn_fe_error_((error_code), (message));                              \
            SOLVER_CUDNN_LOG_RETURN(cudnn_fe_error_, "as " #condition);                            \
            return cudnn_fe_error_;                                                                \
        }                                                                                          \
    } while (false)

#define SOLVER_CUDNN_LOG_RETURN(error, cause)                                                      \
    CUDNN_FE_LOG_LABEL_ENDL(__FILE__ ":" << __LINE__ << ": returning " << error << ", " cause)

#endif
