#!/usr/bin/env bash
# Runs `cargo VERB ARGUMENT...` for Windows, with Wine to start what it builds. It belongs in
# `rocsmith shell` with MinGW, Rust's source and Wine, after `cargo vendor target/wine/crates`.
set -euo pipefail
work=$PWD/target/wine

# There is no network, and the standard library is built too, with crates of its own.
rm -rf "$work/all-crates"
mkdir -p "$work/all-crates" "$work/cargo"
for crate in "$work"/crates/* /usr/lib/rustlib/src/rust/library/vendor/*; do
    link=$work/all-crates/$(basename "$crate")
    [ -e "$link" ] || ln -s "$crate" "$link"
done
cat >"$work/cargo/config.toml" <<END
source.crates-io.replace-with = "here"
source.here.directory = "all-crates"
build.target = "x86_64-pc-windows-gnu"
build.target-dir = "target"
target.x86_64-pc-windows-gnu.runner = "wine"
unstable.build-std = ["std"]
END

export CARGO_HOME=$work/cargo RUSTC_BOOTSTRAP=1
export WINEPREFIX=$work/prefix WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml=
# The server saves the prefix as it ends, and the sandbox would kill it first.
trap '/usr/lib/*/wine/wineserver --kill || true' EXIT
cargo "$@"
