# shellcheck shell=bash disable=SC2034,SC2154 # Portage and the ebuild share these variables.
# A stand-in for Gentoo's eclass of this name.

if [[ ! ${ROCM_SKIP_GLOBALS} ]]; then
	[[ ${ROCM_VERSION} == 6.*.* ]] || die "unknown ROCm release ${ROCM_VERSION}"
	IUSE="amdgpu_targets_gfx90a amdgpu_targets_gfx942 +amdgpu_targets_gfx1100"
	ROCM_REQUIRED_USE="|| ( ${IUSE//+/} )"
	ROCM_USEDEP="amdgpu_targets_gfx90a(-)?,amdgpu_targets_gfx942(-)?,amdgpu_targets_gfx1100(-)?"
fi

get_amdgpu_flags() { echo "${AMDGPU_TARGETS// /;};"; }

check_amdgpu() { [[ -w /dev/kfd ]] || die "/dev/kfd is missing"; }

rocm_use_clang() {
	CC=$(hipconfig --hipclangpath)/clang
	export CC CXX=${CC}++
}

rocm_use_hipcc() { export CC=hipcc CXX=hipcc; }
