#!/bin/bash
# split-rocblas.sh DEB: packages the files of Debian's librocblas4 with --split-gpu, and prints the
# size of each package and the peak memory of all its processes together. It needs 30 GB of disk.
set -euo pipefail

# In KiB. The kernel's own count of a child's peak leaves out what ran in a sandbox.
memory_below() {
    ps -e -o pid=,ppid=,rss= | awk -v top="$1" '
        { parent[$1] = $2; resident[$1] = $3 }
        END {
            for (process in resident) {
                for (above = process; above != top && above in parent;) above = parent[above]
                if (above == top) sum += resident[process]
            }
            print sum + 0
        }'
}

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
"$rocsmith" dist --split-gpu --format deb,rpm --gpu "$gpus" --out dist >&2 &
dist=$! peak=0
while [[ -d /proc/$dist ]]; do
    now=$(memory_below "$dist")
    peak=$((now > peak ? now : peak))
    sleep 0.1
done
wait "$dist"
echo "peak $peak KiB"
"$rocsmith" verify dist/deb
for deb in dist/deb/*; do
    echo "$(dpkg-deb --showformat "\${Package} \${Installed-Size}" --show "$deb") KiB installed, $(stat -c %s "$deb") bytes"
done
stat -c '%n %s bytes' dist/rpm/*
