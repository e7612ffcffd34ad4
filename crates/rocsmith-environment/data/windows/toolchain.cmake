# Builds for Windows with the SDK around this file.

set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_VERSION 10.0)
set(CMAKE_SYSTEM_PROCESSOR AMD64)

set(CMAKE_C_COMPILER "${CMAKE_CURRENT_LIST_DIR}/bin/clang" CACHE FILEPATH "")
set(CMAKE_CXX_COMPILER "${CMAKE_CURRENT_LIST_DIR}/bin/clang++" CACHE FILEPATH "")
set(CMAKE_HIP_COMPILER "${CMAKE_CURRENT_LIST_DIR}/bin/clang++" CACHE FILEPATH "")
set(CMAKE_RC_COMPILER x86_64-w64-mingw32-windres)
foreach(tool AR RANLIB NM OBJCOPY OBJDUMP STRIP DLLTOOL)
  string(TOLOWER ${tool} program)
  find_program(CMAKE_${tool} x86_64-w64-mingw32-${program} NO_CMAKE_FIND_ROOT_PATH)
endforeach()

# Nothing of Linux is found but its programs. WINDOWS_ROOTS has the source and the dependencies.
string(REPLACE ":" ";" CMAKE_FIND_ROOT_PATH "$ENV{WINDOWS_ROOTS}")
list(APPEND CMAKE_FIND_ROOT_PATH "${CMAKE_CURRENT_LIST_DIR}" /usr/x86_64-w64-mingw32)
set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
foreach(kind LIBRARY INCLUDE PACKAGE)
  set(CMAKE_FIND_ROOT_PATH_MODE_${kind} ONLY)
endforeach()

list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}/modules")
