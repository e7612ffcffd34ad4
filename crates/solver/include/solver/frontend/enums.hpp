// Where the C API has the same thing, the value is the same. A negative one is not computed.
#ifndef SOLVER_FRONTEND_ENUMS_HPP
#define SOLVER_FRONTEND_ENUMS_HPP

#include <solver/solver.h>

namespace solver {

enum class DataType : solver_data_type {
    NOT_SET = 0,
    FLOAT = SOLVER_F32,
    HALF = SOLVER_F16,
    BFLOAT16 = SOLVER_BF16,
    DOUBLE = -1,
    INT8 = -2,
    UINT8 = -3,
    INT32 = -4,
    INT64 = -5,
    BOOLEAN = -6,
};

enum class Direction : solver_direction {
    FORWARD = SOLVER_FORWARD,
    BACKWARD_DATA = SOLVER_BACKWARD_DATA,
    BACKWARD_WEIGHTS = SOLVER_BACKWARD_WEIGHTS,
};

enum class ConvolutionMode : int32_t {
    CROSS_CORRELATION = 0, // what neural networks call a convolution
    TRANSPOSED = 1,
    CONVOLUTION = -1, // with the filter mirrored
};

enum class PointwiseMode : solver_activation {
    IDENTITY = SOLVER_IDENTITY,
    RELU_FWD = SOLVER_RELU,
    LEAKY_RELU_FWD = SOLVER_LEAKY_RELU,
    CLIPPED_RELU_FWD = SOLVER_CLIPPED_RELU,
};

} // namespace solver

#endif
