# shellcheck shell=bash disable=SC2034,SC2154 # Portage and the ebuild share these variables.
# A stand-in for Gentoo's eclass of this name.

cmake_src_prepare() { default; }

cmake_src_configure() {
	BUILD_DIR=${WORKDIR}/${P}_build
	cmake -G Ninja -S "${CMAKE_USE_DIR:-${S}}" -B "${BUILD_DIR}" -DCMAKE_BUILD_TYPE=RelWithDebInfo \
		-DCMAKE_{C,CXX,HIP}_FLAGS_RELWITHDEBINFO= -DBUILD_SHARED_LIBS=ON \
		-DCMAKE_INSTALL_PREFIX="${EPREFIX}/usr" -DCMAKE_INSTALL_LIBDIR:PATH="$(get_libdir)" \
		"${mycmakeargs[@]}" || die
}

cmake_src_compile() { ninja -C "${BUILD_DIR}" "$@" || die; }

cmake_src_test() { ctest --test-dir "${BUILD_DIR}" || die; }

cmake_src_install() { DESTDIR=${D} cmake --install "${BUILD_DIR}" || die; }

EXPORT_FUNCTIONS src_prepare src_configure src_compile src_test src_install
