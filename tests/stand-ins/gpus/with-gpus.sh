#!/bin/bash
# Runs a command on a machine that seems to have AMD GPUs: with-gpus.sh FOLDER COMMAND...
# Each file FOLDER/renderD* is a GPU's node, and has that GPU's target ID as its first line.
set -euo pipefail
nodes=$(realpath "$1")
shift
driver=$nodes.driver
mkdir -p "$driver/kfd/topology/nodes/0"
touch "$driver/device"
echo 'gfx_target_version 0' >"$driver/kfd/topology/nodes/0/properties"
for node in "$nodes"/renderD*; do
    [[ $(head -n 1 "$node") =~ ^gfx([0-9]+)([0-9a-f])([0-9a-f]) ]]
    minor=${node##*renderD}
    mkdir -p "$driver/kfd/topology/nodes/$minor"
    printf 'gfx_target_version %d%02d%02d\ndrm_render_minor %d\n' \
        "${BASH_REMATCH[1]}" "0x${BASH_REMATCH[2]}" "0x${BASH_REMATCH[3]}" "$minor" \
        >"$driver/kfd/topology/nodes/$minor/properties"
done
exec bwrap --dev-bind / / --dev /dev --bind "$nodes" /dev/dri --bind "$driver/device" /dev/kfd \
    --tmpfs /sys/class --ro-bind "$driver" /sys/class/kfd --die-with-parent -- "$@"
