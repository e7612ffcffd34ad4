#!/bin/bash
# gentoo.sh OVERLAY RESULTS NAME...: has Portage build and merge each ebuild, in this order, and
# copies what it installed to RESULTS/NAME. Downloads must be in the overlay's `distfiles`.
# The one that PREFIXED names is then built again for Gentoo Prefix, into RESULTS/prefixed.
# It runs in `rocsmith shell --writable --with portage`.
set -euo pipefail

# Portage cannot take spaces in its paths.
cp -r "$1" /tmp/overlay
cp -r "$(dirname "$0")/../stand-ins/gentoo" /tmp/gentoo
results=$2
shift 2

# Where this file is, CMake looks for no package in lib64.
rm -f /etc/debian_version

# As pip installs it, Portage expects this layout and these names.
ln -s "$(dirname "$(command -v ebuild)")/../share" /share
ln -s tar /usr/bin/gtar
export PORTAGE_OVERRIDE_EPREFIX='' PORTAGE_USERNAME=root PORTAGE_GRPNAME=root

mkdir -p /etc/portage "$results"
ln -s /tmp/gentoo/profiles/base /etc/portage/make.profile
printf '[%s]\nlocation = %s\n' gentoo /tmp/gentoo "$(</tmp/overlay/profiles/repo_name)" /tmp/overlay \
    >/etc/portage/repos.conf
cat >/etc/portage/make.conf <<END
DISTDIR=/tmp/overlay/distfiles
PORTAGE_TMPDIR=/tmp
GENTOO_MIRRORS=""
CFLAGS=-O2
CXXFLAGS=-O2
HIPFLAGS=-O2
FEATURES="-sandbox -usersandbox -ipc-sandbox -network-sandbox -pid-sandbox -userpriv -userfetch -xattr"
END
for name; do
    ebuild /tmp/overlay/*/"$name"/*.ebuild install
    cp -a /tmp/portage/*/"$name"-*/image "$results/$name"
    ebuild /tmp/overlay/*/"$name"/*.ebuild qmerge
done
if [[ ${PREFIXED-} ]]; then
    PORTAGE_CONFIGROOT=/ EPREFIX=/opt/gentoo ebuild /tmp/overlay/*/"$PREFIXED"/*.ebuild clean install
    cp -a /tmp/portage/*/"$PREFIXED"-*/image "$results/prefixed"
fi
