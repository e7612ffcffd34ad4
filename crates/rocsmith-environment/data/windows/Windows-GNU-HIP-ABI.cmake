# CMake includes this for HIP with MinGW, and has no such file.
