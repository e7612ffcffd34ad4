#!/bin/bash
# measure.sh THREADS ROUNDS: times `./rocsmith inspect` and its peers on ./package.deb and on the
# largest file in it. The contenders take turns. Each run prints one line:
#   package|library CONTENDER WALL-SECONDS CPU-SECONDS PEAK-KIB
set -euo pipefail
threads=$1 rounds=$2

# GNU time counts in hundredths of a second, which is too coarse for the library.
measure() {
    local input=$1 contender=$2 TIMEFORMAT='%3R %3U %3S' times
    shift 2
    times=$({ time /usr/bin/time -o peak -f %M "$@" >/dev/null 2>&3; } 3>&2 2>&1)
    echo "$input $contender $(awk '{ print $1, $2 + $3 }' <<<"$times") $(<peak)"
}

ar x package.deb data.tar.xz
largest=$(tar -tvf data.tar.xz | sort -k3,3n | awk 'END { print $6 }')
tar -xOf data.tar.xz "$largest" >library
sync library

for ((round = 0; round < rounds; round++)); do
    measure package rocsmith ./rocsmith inspect package.deb --jobs "$threads"
    measure package xz xz --decompress --stdout --threads "$threads" data.tar.xz
    measure package dpkg-deb dpkg-deb --threads-max="$threads" --fsys-tarfile package.deb
    measure library rocsmith ./rocsmith inspect library
    measure library llvm-objdump llvm-objdump --offloading library
    # What it extracted. This fails if it found no code.
    rm library.*amdgcn*
done
