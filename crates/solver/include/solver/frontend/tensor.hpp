// What a tensor is like. Its memory is named only when an operation runs, by the tensor's UID.
#ifndef SOLVER_FRONTEND_TENSOR_HPP
#define SOLVER_FRONTEND_TENSOR_HPP

#include <solver/frontend/enums.hpp>
#include <solver/frontend/error.hpp>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace solver {

class TensorAttributes {
  public:
    using uid_t = int64_t;

    TensorAttributes &set_dim(std::vector<int64_t> dim) { return set(dim_, std::move(dim)); }
    // In elements, one for each dimension.
    TensorAttributes &set_stride(std::vector<int64_t> stride) { return set(stride_, std::move(stride)); }
    TensorAttributes &set_data_type(DataType type) { return set(data_type_, type); }
    TensorAttributes &set_uid(uid_t uid) { return set(uid_, uid); }
    TensorAttributes &clear_uid() { return set(uid_, std::nullopt); }
    // A virtual tensor has no memory, and so cannot be an operand.
    TensorAttributes &set_is_virtual(bool is_virtual) { return set(is_virtual_, is_virtual); }
    TensorAttributes &set_output(bool is_output) { return set_is_virtual(!is_output); }
    // For messages.
    TensorAttributes &set_name(std::string name) { return set(name_, std::move(name)); }

    const std::vector<int64_t> &get_dim() const { return dim_; }
    const std::vector<int64_t> &get_stride() const { return stride_; }
    DataType get_data_type() const { return data_type_; }
    bool has_uid() const { return uid_.has_value(); }
    uid_t get_uid() const { return uid_.value_or(0); }
    bool get_is_virtual() const { return is_virtual_; }
    const std::string &get_name() const { return name_; }

    // The number of elements, or -1 if a dimension is negative or the number is too large.
    int64_t get_volume() const {
        if (std::any_of(dim_.begin(), dim_.end(), [](int64_t length) { return length < 0; })) return -1;
        if (std::count(dim_.begin(), dim_.end(), 0) > 0) return 0;
        int64_t volume = 1;
        for (int64_t length : dim_) {
            if (volume > INT64_MAX / length) return -1;
            volume *= length;
        }
        return volume;
    }

    // Whether it describes a tensor at all. What an operation takes is for the library to say.
    Error validate() const {
        if (dim_.empty()) return refuse(ErrorCode::ATTRIBUTE_NOT_SET, "has no dimensions");
        if (stride_.size() != dim_.size())
            return refuse(ErrorCode::ATTRIBUTE_NOT_SET, "needs one stride for each dimension");
        if (get_volume() < 0)
            return refuse(ErrorCode::INVALID_ARGUMENT, "has a negative dimension, or is too large");
        return {};
    }

    // For the C API.
    Error describe(solver_tensor &tensor) const {
        SOLVER_TRY(validate());
        if (data_type_ == DataType::NOT_SET) return refuse(ErrorCode::ATTRIBUTE_NOT_SET, "has no data type");
        if (data_type_ < DataType::NOT_SET)
            return refuse(ErrorCode::NOT_APPLICABLE, "is not FLOAT, HALF or BFLOAT16");
        if (dim_.size() > SOLVER_MAX_RANK) return refuse(ErrorCode::NOT_APPLICABLE, "has too many dimensions");
        if (is_virtual_) return refuse(ErrorCode::NOT_APPLICABLE, "is virtual; call set_output(true)");
        tensor = {};
        tensor.data_type = static_cast<solver_data_type>(data_type_);
        tensor.rank = static_cast<int32_t>(dim_.size());
        std::copy(dim_.begin(), dim_.end(), tensor.dims);
        std::copy(stride_.begin(), stride_.end(), tensor.strides);
        return {};
    }

    // An error that names this tensor.
    Error refuse(ErrorCode code, const std::string &fault) const {
        if (!name_.empty()) return {code, "the tensor `" + name_ + "` " + fault};
        return {code, (uid_ ? "the tensor with UID " + std::to_string(*uid_) : "a tensor") + " " + fault};
    }

  private:
    template <typename Field, typename Value> TensorAttributes &set(Field &field, Value &&value) {
        field = std::forward<Value>(value);
        return *this;
    }

    std::vector<int64_t> dim_, stride_;
    DataType data_type_ = DataType::NOT_SET;
    std::optional<uid_t> uid_;
    bool is_virtual_ = false;
    std::string name_;
};

} // namespace solver

#endif
