#!/usr/bin/env bash
# Completes this folder into a HIP SDK for MinGW, from the Linux ROCm at hand.
# Usage: make-hip.sh CLANG++ CLANG ROCM HIP-VERSION
set -euo pipefail
cxx=$1 cc=$2 rocm=$3 version=$4
triple=x86_64-w64-mingw32
cd "$(dirname "$0")"
mkdir -p amdgcn bin include lib share/hip

for driver in "clang++:$cxx" "clang:$cc"; do
    # shellcheck disable=SC2016 # These are the driver's own variables.
    printf '#!/bin/bash\nexec %q --config="${0%%/bin/*}/clang.cfg" "$@"\n' "${driver#*:}" >"bin/${driver%%:*}"
    chmod 755 "bin/${driver%%:*}"
done

IFS=. read -r major minor patch <<<"$version"
printf 'HIP_VERSION_%s=%s\n' MAJOR "$major" MINOR "$minor" PATCH "$patch" >share/hip/version
echo "set(hip_VERSION $version)" >lib/cmake/hip/version.cmake

cp -rL "$rocm/include/hip" include
# That header takes every compiler but Microsoft's to have a `long` of 64 bits.
sed -i s/_MSC_VER/_WIN32/ include/hip/amd_detail/amd_warp_functions.h
# Sources spell these as Microsoft does, and Linux tells the cases apart.
for header in Windows WinSock2 WS2tcpip Shlwapi ShlObj Psapi DbgHelp BaseTsd; do
    echo "#include <${header,,}.h>" >"include/$header.h"
done

jobs=$("$cxx" -### -x hip --offload-arch=gfx1030 -c /dev/null 2>&1)
ln -s "$(grep -om1 '[^"]*/ocml\.bc' <<<"$jobs" | xargs -d '\n' dirname)" amdgcn/bitcode
for modules in "$rocm"/share/rocm{,cmakebuildtools}; do
    [[ ! -d $modules ]] || ln -s "$modules" share
done

# The driver's DLL has the C functions of the Linux library. C++ names are spelled otherwise there.
runtime=$rocm/lib/libamdhip64.so
[[ -e $runtime ]] || runtime=$("$cxx" -print-file-name=libamdhip64.so)
dll=amdhip64_$major.dll
((major > 5)) || dll=amdhip64.dll
{
    echo EXPORTS
    nm --dynamic --defined-only "$runtime" | sed -nE 's/.* T ((__)?hip[A-Za-z0-9_]*).*/\1/p' | sort -u
} >amdhip64.def
$triple-dlltool --input-def amdhip64.def --dllname "$dll" --temp-prefix hip --output-lib lib/libamdhip64.dll.a
