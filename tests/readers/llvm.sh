#!/bin/bash
# llvm.sh FOLDER: what LLVM's own tools find in the files below FOLDER, one fact a line:
#   code FILE TARGET VERSION SIZE
#   kernel FILE TARGET NAME VGPRS AGPRS SGPRS LDS SCRATCH VGPR-SPILLS SGPR-SPILLS
#   symbol FILE NAME
set -euo pipefail
shopt -s nullglob

describe_code() {
    llvm-readelf --file-header --notes "$2" | awk -v file="$1" -v size="$(stat -c %s "$2")" '
        function finish() {
            if (".name" in field)
                print "kernel", file, target, field[".name"], field[".vgpr_count"] + 0,
                    field[".agpr_count"] + 0, field[".sgpr_count"] + 0,
                    field[".group_segment_fixed_size"] + 0, field[".private_segment_fixed_size"] + 0,
                    field[".vgpr_spill_count"] + 0, field[".sgpr_spill_count"] + 0
            split("", field)
        }
        /^      / { next }
        /^  ABI Version:/ { version = $3 + 2 }
        /^  Flags:/ {
            gsub(/,/, "")
            target = $3
            for (word = NF; word > 3; word--) if ($word ~ /[+-]$/) target = target ":" $word
            print "code", file, target, version, size
        }
        /^  - \./ { finish(); sub(/-/, " ") }
        /^    \./ { field[substr($1, 1, length($1) - 1)] = $2 }
        END { finish() }'
}

describe_bundle() {
    clang-offload-bundler --type=o --list --input="$1" | while read -r entry; do
        [[ $entry == *amdgcn* ]] || continue
        clang-offload-bundler --type=o --unbundle --input="$1" --targets="$entry" --output="$work/code"
        describe_code "$1" "$work/code"
    done
}

describe_host() {
    llvm-nm --dynamic --defined-only --extern-only --quiet --format=just-symbols "$1" |
        sed "s|@@|@|; s|^|symbol $1 |"
    # It extracts beside its input.
    ln -s "$PWD/$1" "$work/host"
    llvm-objdump --offloading "$work/host" >/dev/null
    for code in "$work"/host.*amdgcn*; do
        describe_code "$1" "$code"
    done
    rm "$work"/host*
}

work=$(mktemp -d "$(realpath "$1").XXXXXX")
trap 'rm -r "$work"' EXIT
cd "$1"
find . -type f -printf '%P\n' | while read -r file; do
    case $(od -An -tx1 -N8 "$file" | tr -d ' ') in
    7f454c4602010140) describe_code "$file" "$file" ;;
    7f454c46*) describe_host "$file" ;;
    5f5f434c414e475f | 43434f42*) describe_bundle "$file" ;;
    esac
done
