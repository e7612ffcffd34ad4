#!/bin/bash
# debian.sh DSC_FOLDER RESULTS NAME...: builds and installs each source package, in this order.
# It runs in `rocsmith shell --writable`, where there is neither a network nor rocsmith.
set -euo pipefail

sources=$(realpath "$1")
mkdir -p "$2"
results=$(realpath "$2")
shift 2
for name; do
    mkdir "/tmp/$name"
    dpkg-source --extract "$sources/${name}_"*.dsc "/tmp/$name/source"
    (cd "/tmp/$name/source" && dpkg-buildpackage --no-sign --build=binary --post-clean)
    # What was built and cleaned must still make a source package.
    (cd "/tmp/$name" && dpkg-source --build source)
    dpkg --install "/tmp/$name"/*.deb
    mv "/tmp/$name"/*.deb "$results"
done
