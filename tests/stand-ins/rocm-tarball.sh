#!/bin/bash
# rocm-tarball.sh FILE: a stand-in for one of AMD's tarballs, made of the ROCm that Debian has
# installed. It holds the compiler, HIP, and the libraries that those need, in AMD's layout.
set -euo pipefail

rocm=/tmp/rocm
llvm=$(realpath "$(hipconfig --hipclangpath)/..")
libraries=/usr/lib/$(gcc -dumpmachine)
mkdir -p $rocm/{amdgcn,bin,include,share,lib/cmake,lib/llvm/{bin,lib}}

cp -L "$llvm"/bin/{clang,clang-offload-bundler,lld,llvm-objcopy} $rocm/lib/llvm/bin
ln -s clang $rocm/lib/llvm/bin/clang++
ln -s lld $rocm/lib/llvm/bin/ld.lld
cp -rL "$llvm/lib/clang" $rocm/lib/llvm/lib
cp -rL "$(dirname "$(find -L /usr/lib -name ocml.bc -print -quit 2>/dev/null)")" $rocm/amdgcn/bitcode
cp -rL /usr/include/{hip,hsa} $rocm/include
cp -rL /usr/share/hip $rocm/share
cp -a "$libraries"/lib{amdhip64,amd_comgr,hsa-runtime64}.so* $rocm/lib

# Debian's programs have no RUNPATH, so their libraries go where the loader looks.
needed() { ldd "$@" | awk '/=> \// { print $3 }' | grep -Ev '/lib(c|m|gcc_s|stdc\+\+)\.so' | sort -u; }
needed "$llvm"/bin/{clang,lld} "$libraries/libamdhip64.so" | xargs cp -nL -t $rocm/lib

# The packages for CMake count folders to find the prefix, and AMD's layout has one fewer.
for package in hip hip-lang amd_comgr hsa-runtime64 AMDDeviceLibs; do
    cp -rL "$(find /usr/lib /usr/share -type d -path "*/cmake/$package" -print -quit)" $rocm/lib/cmake
done
find $rocm/lib/cmake -type f -exec sed -i -E \
    -e "s|/usr/lib/llvm-[0-9]+/lib/clang/[0-9]+/amdgcn|/opt/rocm/amdgcn|g; s|lib/$(gcc -dumpmachine)|lib|g" \
    -e 's|\.\./\.\./\.\./\.\./|../../../|' \
    -e '/^if\(_IMPORT_PREFIX STREQUAL "\/"\)/i set(_IMPORT_PREFIX /opt/rocm)' {} +

tar --sort=name --mtime=2000-01-01 -C /tmp -cf "$1" rocm
