// The error and log macros. It exits with 0 if they behave, and its log is the test's to check.
#undef NDEBUG
#include <cassert>
#include <cudnn_frontend.h>

// No namespace is opened: the macros must need none.
using Code = cudnn_frontend::error_code_t;

static int evaluations = 0;

static const char *counted(const char *text) {
    evaluations++;
    return text;
}

static cudnn_frontend::error_t halve(int number) {
    RETURN_CUDNN_FRONTEND_ERROR_IF(number % 2 != 0, Code::INVALID_VALUE, counted("it is odd"));
    return {Code::OK, ""};
}

static cudnn_frontend::error_t quarter(int number) {
    if (number != 0) CHECK_CUDNN_FRONTEND_ERROR(halve(number));
    else CUDNN_FE_LOG("one statement, even before an else");
    return halve(number / 2);
}

int main() {
    assert(quarter(8).is_good() && evaluations == 0);
    const cudnn_frontend::error_t error = quarter(5);
    assert(error == Code::INVALID_VALUE && error != Code::OK && error.get_message() == "it is odd");
    assert(evaluations == 1);

    CUDNN_FE_LOG(counted("plain ") << 1 << std::endl);
    CUDNN_FE_LOG_LABEL("labelled " << 2);
    CUDNN_FE_LOG_LABEL_ENDL("ended " << 3);
    CUDNN_FE_LOG_BANNER("banner " << 4);
    std::cout << "operands evaluated: " << evaluations - 1 << '\n';
}
