// A convolution or a matrix product of described tensors. solver.h has the rules for their shapes.
#ifndef SOLVER_FRONTEND_OPERATION_HPP
#define SOLVER_FRONTEND_OPERATION_HPP

#include <solver/frontend/context.hpp>
#include <solver/frontend/tensor.hpp>

#include <algorithm>
#include <array>
#include <memory>
#include <unordered_map>
#include <vector>

namespace solver {

// The pairs are height, then width.
struct ConvolutionAttributes {
    std::array<int64_t, 2> padding{0, 0}, stride{1, 1}, dilation{1, 1};
    int64_t groups = 1;
    ConvolutionMode mode = ConvolutionMode::CROSS_CORRELATION;
};

// Device memory, by the UID of its tensor.
using VariantPack = std::unordered_map<TensorAttributes::uid_t, void *>;

struct Resources {
    void *workspace = nullptr;
    size_t workspace_size = 0;
    void *stream = nullptr; // a hipStream_t
};

// Empty until it is defined. A failure to define leaves it as it was. It copies the attributes.
class Operation {
  public:
    // In every direction the tensors are named as in the forward pass.
    Error define_convolution(Direction direction, const TensorAttributes &x, const TensorAttributes &w,
                             const TensorAttributes &y, const ConvolutionAttributes &attributes = {}) {
        solver_convolution shape{};
        SOLVER_TRY(describe(direction, x, w, y, attributes, shape));
        const size_t written = direction == Direction::BACKWARD_DATA ? 0 : direction == Direction::FORWARD ? 2 : 1;
        return define({x, w, y}, written, 1, 0, [&](auto made) { return solver_problem_create_convolution(&shape, made); });
    }

    // y = activation(convolution + bias). `alpha` is the activation's slope or upper limit.
    Error define_fused(const TensorAttributes &x, const TensorAttributes &w, const TensorAttributes &bias,
                       const TensorAttributes &y, const ConvolutionAttributes &attributes,
                       PointwiseMode activation, float alpha = 0) {
        solver_convolution shape{};
        SOLVER_TRY(describe(Direction::FORWARD, x, w, y, attributes, shape));
        SOLVER_TRY(check_bias(bias, shape.y));
        return define({x, w, y, bias}, 2, alpha, 0, [&](auto made) {
            return solver_problem_create_fused(&shape, static_cast<solver_activation>(activation), made);
        });
    }

    // c = alpha * a * b + beta * c
    Error define_gemm(const TensorAttributes &a, const TensorAttributes &b, const TensorAttributes &c,
                      float alpha = 1, float beta = 0) {
        solver_gemm shape{};
        shape.size = sizeof shape;
        SOLVER_TRY(a.describe(shape.a));
        SOLVER_TRY(b.describe(shape.b));
        SOLVER_TRY(c.describe(shape.c));
        return define({a, b, c}, 2, alpha, beta, [&](auto made) { return solver_problem_create_gemm(&shape, made); });
    }

    // Enough for every solver that applies.
    Error get_workspace_size(const Context &context, size_t &bytes) const {
        return Error::of(solver_find_workspace_size(context.get(), get(), &bytes));
    }

    // Immediate mode: the solvers, fastest first. It runs nothing.
    Error choose(const Context &context, std::vector<solver_choice> &choices) const {
        return rank(choices, [&](auto... results) { return solver_choose(context.get(), get(), results...); });
    }

    // Find mode: times the solvers, which overwrites the result. `flags` are those of solver_find.
    Error find(const Context &context, const VariantPack &memory, const Resources &resources,
               std::vector<solver_choice> &choices, uint32_t flags = 0) const {
        solver_operands operands{};
        SOLVER_TRY(bind(memory, resources, operands));
        return rank(choices, [&](auto... results) {
            return solver_find(context.get(), get(), &operands, flags, results...);
        });
    }

    // Queues the work. The ID 0 stands for the best solver that the workspace is enough for.
    Error execute(const Context &context, const VariantPack &memory, const Resources &resources = {},
                  solver_id id = 0) const {
        solver_operands operands{};
        SOLVER_TRY(bind(memory, resources, operands));
        return Error::of(solver_run(context.get(), get(), id, nullptr, &operands));
    }

    // For the C API.
    const solver_problem *get() const { return handle_.get(); }

  private:
    static Error describe(Direction direction, const TensorAttributes &x, const TensorAttributes &w,
                          const TensorAttributes &y, const ConvolutionAttributes &attributes,
                          solver_convolution &shape) {
        if (attributes.mode == ConvolutionMode::CONVOLUTION)
            return {ErrorCode::NOT_APPLICABLE, "no solver mirrors the filter; use CROSS_CORRELATION"};
        shape.size = sizeof shape;
        shape.direction = static_cast<solver_direction>(direction);
        shape.transposed = attributes.mode == ConvolutionMode::TRANSPOSED;
        shape.groups = attributes.groups;
        std::copy_n(attributes.padding.begin(), 2, shape.pad);
        std::copy_n(attributes.stride.begin(), 2, shape.stride);
        std::copy_n(attributes.dilation.begin(), 2, shape.dilation);
        SOLVER_TRY(x.describe(shape.x));
        SOLVER_TRY(w.describe(shape.w));
        return y.describe(shape.y);
    }

    // The C API takes only its address, and so cannot check it.
    static Error check_bias(const TensorAttributes &bias, const solver_tensor &y) {
        solver_tensor described{};
        SOLVER_TRY(bias.describe(described));
        const int64_t channels = y.dims[1];
        if (bias.get_dim() != std::vector<int64_t>{1, channels, 1, 1} || (channels > 1 && described.strides[1] != 1))
            return bias.refuse(ErrorCode::SHAPE_DEDUCTION_FAILED,
                               "must be packed, with the dimensions 1, " + std::to_string(channels) + ", 1, 1");
        if (described.data_type != y.data_type)
            return bias.refuse(ErrorCode::INVALID_ARGUMENT, "must have the data type of the result");
        return {};
    }

    template <typename Create>
    Error define(std::vector<TensorAttributes> tensors, size_t written, float alpha, float beta, Create create) {
        for (const TensorAttributes &tensor : tensors)
            if (!tensor.has_uid()) return tensor.refuse(ErrorCode::ATTRIBUTE_NOT_SET, "has no UID");
        // Inputs may be one tensor, as in a * a.
        const TensorAttributes &result = tensors[written];
        const auto is_result = [&](const TensorAttributes &it) { return it.get_uid() == result.get_uid(); };
        if (std::count_if(tensors.begin(), tensors.end(), is_result) > 1)
            return result.refuse(ErrorCode::INVALID_ARGUMENT, "is written, and shares its UID with an input");
        solver_problem *made = nullptr;
        SOLVER_TRY(Error::of(create(&made)));
        handle_.reset(made);
        tensors_ = std::move(tensors);
        alpha_ = alpha;
        beta_ = beta;
        return {};
    }

    Error bind(const VariantPack &memory, const Resources &resources, solver_operands &operands) const {
        void **const places[] = {&operands.x, &operands.w, &operands.y, &operands.bias};
        for (size_t i = 0; i < tensors_.size(); i++) {
            const auto found = memory.find(tensors_[i].get_uid());
            if (found == memory.end())
                return tensors_[i].refuse(ErrorCode::INVALID_VARIANT_PACK, "is not in the variant pack");
            *places[i] = found->second;
        }
        operands.size = sizeof operands;
        operands.alpha = alpha_;
        operands.beta = beta_;
        operands.workspace = resources.workspace;
        operands.workspace_size = resources.workspace_size;
        operands.stream = resources.stream;
        return {};
    }

    template <typename Ask> static Error rank(std::vector<solver_choice> &choices, Ask ask) {
        size_t count = 0;
        while (solver_id_at(count) != 0) count++;
        std::vector<solver_choice> ranked(count);
        SOLVER_TRY(Error::of(ask(ranked.data(), ranked.size(), &count)));
        ranked.resize(count);
        choices = std::move(ranked);
        return {};
    }

    struct Destroy {
        void operator()(solver_problem *problem) const { solver_problem_destroy(problem); }
    };
    std::unique_ptr<solver_problem, Destroy> handle_;
    std::vector<TensorAttributes> tensors_; // in the order of solver_operands
    float alpha_ = 1, beta_ = 0;
};

} // namespace solver

#endif
