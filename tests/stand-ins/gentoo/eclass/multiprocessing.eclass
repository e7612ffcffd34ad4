# shellcheck shell=bash disable=SC2034,SC2154 # Portage and the ebuild share these variables.
# A stand-in for Gentoo's eclass of this name.

makeopts_jobs() { nproc; }
