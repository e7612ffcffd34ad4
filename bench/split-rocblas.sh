#!/bin/bash
# split-rocblas.sh DEB: packages the files of Debian's librocblas4 with --split-gpu, and prints the
# size of each package and the peak memory of any process. It needs 30 GB of disk, and GNU time.
set -euo pipefail

repository=$(realpath "$(dirname "$0")/..")
rocsmith=${ROCSMITH:-$repository/target/release/rocsmith}
stack=$repository/target/bench/split
rm -rf "$stack"
mkdir -p "$stack/components"
dpkg-deb --extract "$1" "$stack/source"
gpus=$(dpkg-deb --field "$1" X-ROCm-GPU-Architecture)
cd "$stack"

cp "$repository"/packaging/stack.lock .
printf '%s\n' 'name = "split"' 'maintainer = "Packagers <packagers@example.org>"' >stack.toml
cat >components/rocblas.toml <<'END'
version = "6.4.4"
summary = "The files of Debian's librocblas4"
license = "MIT"
license-files = ["usr/share/doc/librocblas4/copyright"]

[source]
path = "../source"
include-ignored = true

[build]
system = "cmake"
packages = ["libroctx64-4"]

[install]
"{libdir}" = "usr/lib/x86_64-linux-gnu"
END
printf '%s\n' 'cmake_minimum_required(VERSION 3.21)' 'project(files NONE)' 'install(CODE "")' >source/CMakeLists.txt

# Making a root is no part of the split.
"$rocsmith" shell --with rocblas,rpm -- true
command time --format 'peak %M KiB, %e s' "$rocsmith" dist --split-gpu --format deb,rpm --gpu "$gpus" --out dist >&2
"$rocsmith" verify dist/deb
for deb in dist/deb/*; do
    echo "$(dpkg-deb --showformat "\${Package} \${Installed-Size}" --show "$deb") KiB installed, $(stat -c %s "$deb") bytes"
done
stat -c '%n %s bytes' dist/rpm/*
