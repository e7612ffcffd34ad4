// Everything that this file names comes with the one header.
#include <cudnn_frontend.h>

namespace fe = cudnn_frontend;

fe::error_t describe(fe::graph::Tensor_attributes &tensor) {
    RETURN_CUDNN_FRONTEND_ERROR_IF(tensor.has_uid(), fe::error_code_t::INVALID_VALUE, "in use");
    tensor.set_dim({2, 3}).set_stride({3, 1}).set_data_type(fe::DataType_t::HALF).set_uid(1);
    CHECK_CUDNN_FRONTEND_ERROR(tensor.set_name("x").set_is_virtual(true).set_output(true).validate());
    CUDNN_FE_LOG_LABEL_ENDL(tensor.get_name() << " has " << tensor.get_volume() << " elements");
    return {fe::error_code_t::OK, ""};
}
