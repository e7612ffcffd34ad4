# shellcheck shell=bash disable=SC2034,SC2154 # Portage and the ebuild share these variables.
# A stand-in for Gentoo's eclass of this name.

[[ ${CRATES} ]] || die "CRATES is not set"
IUSE="debug"
CARGO_CRATE_URIS=
for _crate in ${CRATES}; do
	CARGO_CRATE_URIS+="https://crates.example/${_crate/@//} -> ${_crate/@/-}.crate "
done
unset _crate

cargo_target_dir() { echo target/release; }

cargo_src_unpack() {
	local file
	export CARGO_HOME=${WORKDIR}/cargo_home
	mkdir -p "${CARGO_HOME}/crates" || die
	for file in ${A}; do
		if [[ ${file} == *.crate ]]; then
			tar -xf "${DISTDIR}/${file}" -C "${CARGO_HOME}/crates" || die
			printf '{"package": "%s", "files": {}}' "$(sha256sum <"${DISTDIR}/${file}" | cut -c-64)" \
				>"${CARGO_HOME}/crates/${file%.crate}/.cargo-checksum.json" || die
		else
			unpack "${file}"
		fi
	done
	printf '%s\n' 'source.crates-io.replace-with = "gentoo"' \
		"source.gentoo.directory = '${CARGO_HOME}/crates'" >"${CARGO_HOME}/config.toml" || die
}

cargo_src_configure() { ECARGO_ARGS=("${myfeatures[@]/#/--features=}" "$@"); }

cargo_src_compile() { cargo build --offline --release "${ECARGO_ARGS[@]}" || die; }

cargo_src_test() { cargo test --offline --release "${ECARGO_ARGS[@]}" || die; }

EXPORT_FUNCTIONS src_unpack src_configure src_compile src_test
