#!/bin/bash
# sdk.sh ZIG FOLDER: a stand-in for AMD's HIP SDK for Windows, in its layout, but without a driver.
# It is made of Debian's HIP headers and device libraries, and the clang and lld in zig.exe.
# The drivers go to FOLDER/drivers, for a test to put one of them into `bin`.
set -euo pipefail

zig=$1 sdk=$2
here=$(dirname "$0")
triple=x86_64-w64-mingw32
resources=$("$(hipconfig --hipclangpath)/clang" -print-resource-dir)
mkdir -p "$sdk"/{amdgcn,bin,drivers,include,lib/clang/21,mingw/lib/gcc}

cp "$zig" "$sdk/bin"
cp -rL "$resources/include" "$sdk/lib/clang/21"
cp -rL "$resources/amdgcn/bitcode" "$sdk/amdgcn"
cp -rL /usr/include/hip "$sdk/include"
cp -r "$here/cmake" "$sdk/lib"
sed 's/$/\r/' /usr/share/hip/version >"$sdk/bin/.hipVersion"

# MinGW takes the place of Microsoft's headers and libraries. HIP tells Windows by `_MSC_VER`.
ln -s /usr/$triple "$sdk/mingw"
ln -s /usr/lib/gcc/$triple "$sdk/mingw/lib/gcc"
sed -i s/_MSC_VER/_WIN32/ "$sdk/include/hip/amd_detail/amd_warp_functions.h"
cat >"$sdk/bin/x86_64-unknown-windows-gnu.cfg" <<END
--sysroot=<CFGDIR>/../mingw -fuse-ld=lld
-Xarch_device -fno-short-wchar
END

tool() { $triple-gcc -municode -s -DTOOL="\"$2\"" "$here/tool.c" -o "$sdk/$1.exe"; }
tool drivers/amdclang++ 'clang --driver-mode=g++'
tool bin/lld ld.lld
tool bin/lld-link lld-link
tool bin/llvm-ar ar
tool bin/llvm-ranlib ranlib
tool bin/llvm-rc rc
program() { $triple-g++ -std=c++20 -municode -static -s "$here/$2" -o "$sdk/bin/$1.exe"; }
program clang-offload-bundler bundler.cpp
program ld.lld linker.cpp
$triple-gcc -shared "$here/runtime.c" -o "$sdk/bin/amdhip64_6.dll" -Wl,--out-implib,"$sdk/lib/amdhip64.lib"

$triple-gcc -municode -s "$here/hipcc.c" -o "$sdk/drivers/hipcc.exe"
sed 's/$/\r/' "$here/hipcc.bat" >"$sdk/drivers/hipcc.bat"
printf '#!/usr/bin/perl\ndie "hipcc.bat is the one to start";\n' >"$sdk/drivers/hipcc"
