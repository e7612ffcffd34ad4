#!/bin/bash
# fedora.sh SRPM_FOLDER RESULTS NAME...: builds and installs each source RPM, in this order.
# RPMBUILD_OPTIONS go to rpmbuild. It runs in `rocsmith shell --writable`.
set -euo pipefail

cp "$(dirname "$0")/../stand-ins/fedora/macros" ~/.rpmmacros
# Where this file is, CMake looks for no package in lib64.
rm -f /etc/debian_version
read -ra options <<<"${RPMBUILD_OPTIONS-}"
sources=$1 results=$2
shift 2
mkdir -p "$results"
for name; do
    # Debian's packages take the place of the BuildRequires, and rpm does not know of them.
    rpmbuild --rebuild --nodeps --define "_rpmdir /tmp/$name" "${options[@]}" "$sources/$name"-[0-9]*.src.rpm
    rpm --install --nodeps "/tmp/$name"/*/*.rpm
    mv "/tmp/$name"/*/*.rpm "$results"
done
