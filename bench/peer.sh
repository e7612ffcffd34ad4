#!/bin/bash
# One timed build by a peer, inside the locked root: peer.sh PEER JOBS CMAKE_FLAG...
#
# The current folder holds source/ and dependencies/. The build keeps objects/ and cache/ there,
# and leaves outcome.json and its cache's statistics. The clock runs in here, so that entering the
# root is not charged to the peer.
set -euo pipefail

peer=$1 jobs=$2
shift 2

clang=$(hipconfig --hipclangpath)/clang
rocm=$(hipconfig --path)
flags=(
    -DCMAKE_C_COMPILER="$clang"
    -DCMAKE_CXX_COMPILER="$clang++"
    -DCMAKE_HIP_COMPILER="$clang++"
    -DROCM_PATH="$rocm"
    -Dhip_ROOT="$rocm"
    # HIP's CMake package caches the first GPU list here, and would ignore every later one.
    -UGPU_BUILD_TARGETS
)
if [[ $peer != ninja ]]; then
    flags+=(-DCMAKE_{C,CXX,HIP}_COMPILER_LAUNCHER="$peer")
fi
export CMAKE_PREFIX_PATH=$PWD/dependencies/usr
export {C,CPLUS}_INCLUDE_PATH="$PWD/dependencies/usr/include"

case $peer in
ccache)
    export CCACHE_DIR=$PWD/cache
    ccache --zero-stats
    ;;
sccache)
    # sccache hashes the device libraries, but does not look where Debian keeps them.
    HIP_DEVICE_LIB_PATH=$("$clang" -print-resource-dir)/amdgcn/bitcode
    export HIP_DEVICE_LIB_PATH SCCACHE_DIR=$PWD/cache SCCACHE_IDLE_TIMEOUT=0
    # The server shares the sandbox's private network, and ends with the sandbox at the latest.
    sccache --start-server
    ;;
esac

microseconds() { echo "${EPOCHREALTIME/./}"; }

started=$(microseconds)
cmake -G Ninja --no-warn-unused-cli -S source -B objects "${flags[@]}" "$@"
configured=$(microseconds)
cmake --build objects --parallel "$jobs" | tee compile.log
compiled=$(microseconds)

case $peer in
ccache)
    ccache --print-stats --format=json >statistics.json
    ;;
sccache)
    sccache --show-stats --stats-format=json >statistics.json
    sccache --stop-server
    ;;
esac

cat >outcome.json <<END
{
  "configure_microseconds": $((configured - started)),
  "compile_microseconds": $((compiled - configured)),
  "objects": $(ninja -C objects -t inputs all | grep -c '\.o$'),
  "rebuilt": $(grep -c '^\[[0-9/]*\] Building .* object ' compile.log)
}
END
