cmake_minimum_required(VERSION 3.21)
project(saxpy VERSION 0.1.0 LANGUAGES HIP)
include(GNUInstallDirs)

add_library(saxpy SHARED saxpy.hip)
set_target_properties(saxpy PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 PUBLIC_HEADER saxpy.h)
target_include_directories(saxpy INTERFACE $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

install(TARGETS saxpy EXPORT saxpy-config)
install(EXPORT saxpy-config NAMESPACE saxpy:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/saxpy)
