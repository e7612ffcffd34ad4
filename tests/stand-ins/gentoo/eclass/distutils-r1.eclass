# shellcheck shell=bash disable=SC2034,SC2154 # Portage and the ebuild share these variables.
# A stand-in for Gentoo's eclass of this name.

[[ ${DISTUTILS_USE_PEP517} && ${PYTHON_COMPAT[*]} ]] || die "set these before inherit"
IUSE="+python_targets_python3_14"
PYTHON_USEDEP="python_targets_python3_14(-)?"

distutils-r1_src_prepare() { default; }

distutils-r1_src_configure() { :; }

distutils-r1_src_compile() { /usr/bin/python3 -P -m build --wheel --no-isolation --outdir "${T}" || die; }

distutils-r1_src_install() {
	DEB_PYTHON_INSTALL_LAYOUT=deb /usr/bin/python3 -m installer --no-compile-bytecode --destdir "${D}" \
		--prefix "${EPREFIX}/usr" "${T}"/*.whl || die
}

EXPORT_FUNCTIONS src_prepare src_configure src_compile src_install
