# What CMake's HIP language links with.

if(NOT TARGET hip-lang::device)
  add_library(hip-lang::device INTERFACE IMPORTED)
  get_filename_component(_hip_runtime "${CMAKE_CURRENT_LIST_DIR}/../../libamdhip64.dll.a" ABSOLUTE)
  set_target_properties(hip-lang::device PROPERTIES INTERFACE_LINK_LIBRARIES "${_hip_runtime}")
endif()
set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET hip-lang::device)
