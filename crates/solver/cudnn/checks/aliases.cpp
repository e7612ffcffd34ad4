// The shim's types are solver's own. A copy, a wrapper or a derived class does not compile here.
#include <cudnn_frontend.h>

#include <type_traits>
#include <utility>

namespace fe = cudnn_frontend;

static_assert(std::is_same_v<fe::ConvolutionMode_t, solver::ConvolutionMode>);
static_assert(std::is_same_v<fe::DataType_t, solver::DataType>);
static_assert(std::is_same_v<fe::PointwiseMode_t, solver::PointwiseMode>);
static_assert(std::is_same_v<fe::error_code_t, solver::ErrorCode>);
static_assert(std::is_same_v<fe::error_object, solver::Error>);
static_assert(std::is_same_v<fe::error_t, solver::Error>);
static_assert(std::is_same_v<fe::graph::Tensor_attributes, solver::TensorAttributes>);

#define ASSERT_CHAINS(...)                                                                         \
    static_assert(std::is_same_v<decltype(std::declval<fe::graph::Tensor_attributes &>().__VA_ARGS__), \
                                 solver::TensorAttributes &>)

ASSERT_CHAINS(set_dim({1, 2}));
ASSERT_CHAINS(set_stride({2, 1}));
ASSERT_CHAINS(set_data_type(fe::DataType_t::BFLOAT16));
ASSERT_CHAINS(set_uid(1));
ASSERT_CHAINS(set_is_virtual(true));
ASSERT_CHAINS(set_output(true));
ASSERT_CHAINS(set_name("x"));
