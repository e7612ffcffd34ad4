// solver's C++17 front end: headers only, over the C API of solver.h.
#ifndef SOLVER_SOLVER_HPP
#define SOLVER_SOLVER_HPP

#include <solver/frontend/context.hpp>
#include <solver/frontend/enums.hpp>
#include <solver/frontend/error.hpp>
#include <solver/frontend/operation.hpp>
#include <solver/frontend/tensor.hpp>

#endif
