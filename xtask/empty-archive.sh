#!/bin/sh
# The archiver of `cargo xtask ci msvc`. clippy links nothing, but the build scripts of ring, zstd,
# liblzma and blake3 insist on a library of their C code, which only MSVC could compile.
set -eu
for argument; do
    case $argument in
    -out:*) : >"${argument#-out:}" ;;
    *.a) : >"$argument" ;;
    esac
done
