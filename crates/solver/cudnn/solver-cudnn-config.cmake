# Defines the target solver::cudnn.

include(CMakeFindDependencyMacro)
find_dependency(solver)
include("${CMAKE_CURRENT_LIST_DIR}/solver-cudnn-targets.cmake")
