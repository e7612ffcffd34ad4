#!/bin/bash
# base.sh RPM...: writes base.rpm, which is empty and provides all that these need of Fedora.
set -euo pipefail

name() { cut -d' ' -f1 | sort -u; }
needed=$(rpm -qp --nosignature --requires "$@" | name)
provided=$(rpm -qp --nosignature --provides "$@" | name)
{
    printf '%s\n' 'Name: base' 'Version: 1' 'Release: 1' 'Summary: Stand-in' 'License: MIT'
    comm -23 <(echo "$needed") <(echo "$provided") | sed '/^rpmlib/d; s/^/Provides: /'
    printf '%s\n' %description %files
} >/tmp/base.spec
rpmbuild --quiet -bb --define "_rpmdir /tmp" --define '_rpmfilename base.rpm' /tmp/base.spec
mv /tmp/base.rpm .
