// The log macros. They are silent unless CUDNN_FRONTEND_LOG_INFO is 1, and then write to
// CUDNN_FRONTEND_LOG_FILE: `stdout`, `stderr` (the default) or a file to append to.
// Defining NV_CUDNN_FRONTEND_DISABLE_LOGGING leaves them out of the program.
#ifndef SOLVER_CUDNN_FRONTEND_LOGGING_H
#define SOLVER_CUDNN_FRONTEND_LOGGING_H

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <mutex>
#include <sstream>
#include <string>

namespace cudnn_frontend {
namespace detail {

inline std::string variable(const char *name) {
#ifdef _MSC_VER
#pragma warning(suppress : 4996) // The value is copied at once.
#endif
    const char *value = std::getenv(name);
    return value ? value : "";
}

class Log {
  public:
    // Never destroyed, so that the destructors of other statics may log.
    static Log &instance() {
        static Log *log = new Log(variable("CUDNN_FRONTEND_LOG_FILE"));
        return *log;
    }

    // In one piece, whatever other threads write.
    void write(const std::string &text) {
        std::lock_guard<std::mutex> turn(mutex_);
        *out_ << text << std::flush;
    }

  private:
    explicit Log(const std::string &place) {
        if (place == "stdout") {
            out_ = &std::cout;
        } else if (!place.empty() && place != "stderr") {
            file_.open(place, std::ios::app);
            if (file_) out_ = &file_;
            else std::cerr << "[cudnn_frontend] cannot write " << place << "; logging here\n";
        }
    }

    std::mutex mutex_;
    std::ofstream file_;
    std::ostream *out_ = &std::cerr;
};

} // namespace detail

// May be assigned to, before other threads log.
inline bool &isLoggingEnabled() {
    static bool is_enabled = std::atoi(detail::variable("CUDNN_FRONTEND_LOG_INFO").c_str()) > 0;
    return is_enabled;
}

} // namespace cudnn_frontend

#ifdef NV_CUDNN_FRONTEND_DISABLE_LOGGING
#define SOLVER_CUDNN_IS_LOGGING false
#else
#define SOLVER_CUDNN_IS_LOGGING ::cudnn_frontend::isLoggingEnabled()
#endif

// Each takes operands joined by `<<`, and evaluates them only if logging is on.
#define CUDNN_FE_LOG(...)                                                                          \
    do {                                                                                           \
        if (SOLVER_CUDNN_IS_LOGGING) {                                                             \
            ::std::ostringstream cudnn_fe_text_;                                                   \
            cudnn_fe_text_ << __VA_ARGS__;                                                         \
            ::cudnn_frontend::detail::Log::instance().write(cudnn_fe_text_.str());                 \
        }                                                                                          \
    } while (false)

#define CUDNN_FE_LOG_LABEL(...) CUDNN_FE_LOG("[cudnn_frontend] " << __VA_ARGS__)
#define CUDNN_FE_LOG_LABEL_ENDL(...) CUDNN_FE_LOG_LABEL(__VA_ARGS__ << '\n')
#define CUDNN_FE_LOG_BANNER(...) CUDNN_FE_LOG_LABEL_ENDL("---- " << __VA_ARGS__ << " ----")

#endif
