cmake_minimum_required(VERSION 3.21)
project(solver-cudnn VERSION 0.1.0 LANGUAGES CXX)

# It takes the names of another library, so it is never there unasked.
option(SOLVER_CUDNN_SHIM "Provide cudnn_frontend.h, with aliases of solver's C++ types" OFF)
if(NOT SOLVER_CUDNN_SHIM)
  message(STATUS "Leaving out the cuDNN shim: SOLVER_CUDNN_SHIM is off")
  return()
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
find_package(solver ${PROJECT_VERSION} REQUIRED)

# In a folder of its own, so that it neither hides NVIDIA's header nor is taken for it.
set(header_folder ${CMAKE_INSTALL_INCLUDEDIR}/solver-cudnn)

add_library(cudnn INTERFACE)
add_library(solver::cudnn ALIAS cudnn)
target_compile_features(cudnn INTERFACE cxx_std_17)
target_link_libraries(cudnn INTERFACE solver::solver)
target_include_directories(cudnn INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${header_folder}>)

# The build fails if an alias does not hold for the solver that is installed.
add_library(solver-cudnn-checks OBJECT checks/aliases.cpp checks/only_the_shim.cpp)
target_link_libraries(solver-cudnn-checks PRIVATE solver::cudnn)

configure_file(solver-cudnn.pc.in solver-cudnn.pc @ONLY)
write_basic_package_version_file(solver-cudnn-config-version.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)

set(cmake_folder ${CMAKE_INSTALL_DATADIR}/cmake/solver-cudnn)
install(DIRECTORY include/ DESTINATION ${header_folder})
install(TARGETS cudnn EXPORT solver-cudnn-targets)
install(EXPORT solver-cudnn-targets NAMESPACE solver:: DESTINATION ${cmake_folder})
install(FILES solver-cudnn-config.cmake ${PROJECT_BINARY_DIR}/solver-cudnn-config-version.cmake
  DESTINATION ${cmake_folder})
install(FILES ${PROJECT_BINARY_DIR}/solver-cudnn.pc DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)
