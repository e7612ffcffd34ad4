#!/usr/bin/env bash
# Puts Rust's standard library for Windows into this folder, unless rustc has one. Made once, it
# spares each component cargo's unstable way of building it.
set -euo pipefail
target=x86_64-pc-windows-gnu
cd "$(dirname "$0")"
own=$(rustc --print sysroot)
libraries=lib/rustlib/$target/lib
mkdir -p "lib/rustlib/$target"
if [[ -d $own/$libraries ]]; then
    ln -s "$own/$libraries" "$libraries"
    exit
fi

source=$own/lib/rustlib/src/rust/library
if [[ ! -d $source ]]; then
    echo "error: rustc has neither the target $target nor its source: run \`rustup target add $target\`"
    exit 1
fi
mkdir -p "$libraries" seed/src
echo '#![no_main]' >seed/src/lib.rs
printf '%s\n' '[package]' 'name = "seed"' 'edition = "2021"' '[workspace]' >seed/Cargo.toml
vendored=()
[[ ! -d $source/vendor ]] || vendored=(--offline --config "source.crates-io.replace-with='std'"
    --config "source.std.directory='$source/vendor'")

export RUSTC_BOOTSTRAP=1 CARGO_HOME=$PWD/seed/home
# Or a crate would find the library's own dependencies beside those that it names.
RUSTFLAGS='-Zforce-unstable-if-unmarked -Cembed-bitcode=yes' cargo build --release --color=never \
    --manifest-path seed/Cargo.toml --target-dir seed/target --target $target "${vendored[@]}" \
    -Zbuild-std=std,panic_abort,panic_unwind,proc_macro,test -Zbuild-std-features=backtrace,panic-unwind
find seed/target/$target -name 'lib*-*.rlib' ! -name 'libseed*' -exec cp -t "$libraries" {} +
find seed/target/$target -name 'lib*-*.rmeta' ! -name 'libseed*' -exec cp -t "$libraries" {} +
for part in rsbegin rsend; do
    rustc --target $target --emit=obj -o "$libraries/$part.o" "$source/rtstartup/$part.rs"
done
rm -r seed
