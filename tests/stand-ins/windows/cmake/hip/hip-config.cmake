# Stands in for HIP's package, with its three main targets.
if(NOT TARGET hip::host)
  get_filename_component(_sdk "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  add_library(hip::amdhip64 SHARED IMPORTED)
  set_target_properties(hip::amdhip64 PROPERTIES
    IMPORTED_LOCATION "${_sdk}/bin/amdhip64_6.dll" IMPORTED_IMPLIB "${_sdk}/lib/amdhip64.lib")
  target_include_directories(hip::amdhip64 INTERFACE "${_sdk}/include")

  add_library(hip::host INTERFACE IMPORTED)
  target_link_libraries(hip::host INTERFACE hip::amdhip64)
  target_compile_definitions(hip::host INTERFACE __HIP_PLATFORM_AMD__)

  add_library(hip::device INTERFACE IMPORTED)
  target_link_libraries(hip::device INTERFACE hip::host)
  list(TRANSFORM GPU_TARGETS PREPEND --offload-arch= OUTPUT_VARIABLE _gpus)
  target_compile_options(hip::device INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-x hip;${_gpus}>")
endif()
