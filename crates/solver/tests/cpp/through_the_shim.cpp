// Tensors that are made under cuDNN's names drive solver's calls, and the results are checked.
#undef NDEBUG
#include <cassert>
#include <cstring>
#include <cudnn_frontend.h>

#include "../clients/device.hpp"

namespace fe = cudnn_frontend;
using Floats = std::vector<float>;
using Tensor = fe::graph::Tensor_attributes;
using Code = fe::error_code_t;

static Tensor tensor(const char *name, std::vector<int64_t> dim, std::vector<int64_t> stride) {
    static Tensor::uid_t next = 100;
    return Tensor().set_name(name).set_dim(dim).set_stride(stride).set_uid(next++).set_data_type(fe::DataType_t::FLOAT);
}

static Bytes bytes(const Floats &values) {
    Bytes bytes(values.size() * sizeof(float));
    std::memcpy(bytes.data(), values.data(), bytes.size());
    return bytes;
}

// An image of 2 x 3 with one channel, and two filters of 2 x 2.
static const Tensor x = tensor("x", {1, 1, 2, 3}, {6, 6, 3, 1}), w = tensor("w", {2, 1, 2, 2}, {4, 4, 2, 1});
static const Tensor y = tensor("y", {1, 2, 1, 2}, {4, 2, 2, 1}).set_is_virtual(true).set_output(true);
static const Tensor bias = tensor("bias", {1, 2, 1, 1}, {2, 1, 1, 1});

static fe::error_t convolve(const solver::Context &context) {
    const Buffer image(bytes({1, 2, 3, 4, 5, 6})), filters(bytes({1, 1, 1, 1, 1, 0, 0, -2}));
    const Buffer biases(bytes({0.5, 1})), result(4 * sizeof(float));
    const solver::VariantPack memory{{x.get_uid(), image.pointer}, {w.get_uid(), filters.pointer},
                                     {y.get_uid(), result.pointer}, {bias.get_uid(), biases.pointer}};
    solver::Operation operation;
    CHECK_CUDNN_FRONTEND_ERROR(operation.define_convolution(solver::Direction::FORWARD, x, w, y));
    size_t size = 0;
    CHECK_CUDNN_FRONTEND_ERROR(operation.get_workspace_size(context, size));
    const Buffer workspace(size);
    const solver::Resources resources{workspace.pointer, size};
    std::vector<solver_choice> estimated, timed;
    CHECK_CUDNN_FRONTEND_ERROR(operation.choose(context, estimated));
    CHECK_CUDNN_FRONTEND_ERROR(operation.find(context, memory, resources, timed, SOLVER_FIND_SIMPLE));
    assert(!estimated.empty() && timed.size() > 1);
    for (const solver_choice &choice : timed) {
        hip("hipMemcpyHtoD", result.pointer, Floats(4).data(), result.size);
        CHECK_CUDNN_FRONTEND_ERROR(operation.execute(context, memory, resources, choice.id));
        assert(result.read() == bytes({12, 16, -9, -10}));
    }

    CHECK_CUDNN_FRONTEND_ERROR(operation.define_fused(x, w, bias, y, {}, fe::PointwiseMode_t::LEAKY_RELU_FWD, 0.25));
    CHECK_CUDNN_FRONTEND_ERROR(operation.execute(context, memory));
    assert(result.read() == bytes({12.5, 16.5, -2, -2.25}));

    // With these, the filters' taps meet only the middle column of the image.
    solver::ConvolutionAttributes sparse;
    sparse.padding = {0, 1}, sparse.stride = {1, 2}, sparse.dilation = {1, 2};
    CHECK_CUDNN_FRONTEND_ERROR(operation.define_convolution(solver::Direction::BACKWARD_WEIGHTS, x, w, y, sparse));
    CHECK_CUDNN_FRONTEND_ERROR(operation.execute(context, memory));
    assert(filters.read() == bytes({33, 25, 82.5, 62.5, -4.5, -4, -11.25, -10}));
    return {};
}

static fe::error_t square(const solver::Context &context) {
    const Tensor a = tensor("a", {2, 2}, {2, 1}), c = tensor("c", {2, 2}, {1, 2});
    const Buffer factor(bytes({1, 2, 3, 4})), product(bytes({1, 1, 1, 1}));
    solver::Operation operation;
    CHECK_CUDNN_FRONTEND_ERROR(operation.define_gemm(a, a, c, 2, -1));
    CHECK_CUDNN_FRONTEND_ERROR(operation.execute(context, {{a.get_uid(), factor.pointer}, {c.get_uid(), product.pointer}}));
    assert(product.read() == bytes({13, 29, 19, 43}));
    return {};
}

static void expect(const fe::error_t &error, Code code, const char *text) {
    if (error != code || error.get_message().find(text) == std::string::npos)
        fail("`" + error.get_message() + "` is not the error with `" + text + "`");
}

static void refuse(const solver::Context &context) {
    solver::Operation operation;
    const auto define = [&](const Tensor &input, solver::ConvolutionAttributes attributes = {}) {
        return operation.define_convolution(solver::Direction::FORWARD, input, w, y, attributes);
    };
    expect(operation.execute(context, {}), Code::INVALID_VALUE, "problem");
    expect(define(x), Code::OK, "");
    expect(define(Tensor()), Code::ATTRIBUTE_NOT_SET, "a tensor has no dimensions");
    expect(define(Tensor(x).set_stride({1})), Code::ATTRIBUTE_NOT_SET, "`x` needs one stride");
    expect(define(Tensor(x).clear_uid()), Code::ATTRIBUTE_NOT_SET, "has no UID");
    expect(define(Tensor(x).set_uid(y.get_uid())), Code::INVALID_VALUE, "`y` is written");
    expect(define(Tensor(x).set_data_type(fe::DataType_t::NOT_SET)), Code::ATTRIBUTE_NOT_SET, "no data type");
    expect(define(Tensor(x).set_data_type(fe::DataType_t::DOUBLE)), Code::GRAPH_NOT_SUPPORTED, "is not FLOAT");
    expect(define(Tensor(x).set_output(false)), Code::GRAPH_NOT_SUPPORTED, "is virtual");
    expect(define(Tensor(x).set_dim({1, INT64_MAX, 2, 3})), Code::INVALID_VALUE, "too large");
    const std::vector<int64_t> nine(9, 1);
    expect(define(tensor("", nine, nine).set_uid(7)), Code::GRAPH_NOT_SUPPORTED, "UID 7 has too many");
    solver::ConvolutionAttributes mirrored, still;
    mirrored.mode = fe::ConvolutionMode_t::CONVOLUTION;
    still.stride = {1, 0};
    expect(define(x, mirrored), Code::GRAPH_NOT_SUPPORTED, "CROSS_CORRELATION");
    expect(define(x, still), Code::INVALID_VALUE, "the stride must be");
    expect(operation.define_fused(x, w, x, y, {}, fe::PointwiseMode_t::RELU_FWD), Code::SHAPE_DEDUCTION_FAILED, "1, 2, 1, 1");
    // The last definition that succeeded still holds.
    expect(operation.execute(context, {{x.get_uid(), nullptr}}), Code::INVALID_VARIANT_PACK, "`w` is not in");

    solver::Context named;
    expect(named.open_target("gfx942", 304), Code::OK, "");
    expect(named.open_target("gfx924"), Code::INVALID_VALUE, "gfx924");
    assert(named.target() == "gfx942");
}

int main() {
    solver::Context context;
    expect(context.open_device(), Code::OK, "");
    expect(convolve(context), Code::OK, "");
    expect(square(context), Code::OK, "");
    refuse(context);
    std::cout << "computed on " << context.target() << '\n';
}
