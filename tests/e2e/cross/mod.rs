//! `--platform windows` on Linux: real DLLs and programs, built with MinGW.

mod builds;
mod checks;

use crate::harness::{Project, repository};

pub const DIST: [&str; 2] = ["dist", "--platform=windows"];

impl Project {
    /// The files of a zip, as CMake's reader lists them.
    pub fn files_in_zip(&self, zip: &str) -> Vec<String> {
        let listing = self.in_shell(&[], &format!("cmake -E tar tf dist/zip/{zip}"));
        listing.lines().map(String::from).collect()
    }

    /// Unpacks every zip into one folder with a space in its name, builds the CMake project
    /// `client` against it, and runs `then` there. Wine has a stand-in for the driver's DLL.
    pub fn use_zips(&self, then: &str) -> String {
        let runtime = repository().join("tests/stand-ins/windows/runtime.c");
        self.write("runtime.c", fs_err::read(runtime).unwrap());
        let script = format!(
            r#"here=$PWD; mkdir '/tmp/My Libraries'; cd '/tmp/My Libraries'
            for zip in "$here"/dist/zip/*.zip; do cmake -E tar xf "$zip"; done
            x86_64-w64-mingw32-gcc -shared "$here/runtime.c" -o bin/amdhip64_6.dll
            cmake -S "$here/client" -B /tmp/b -G Ninja -DCMAKE_SYSTEM_NAME=Windows \
                -DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc "-DCMAKE_PREFIX_PATH=$PWD" >&2
            ninja -C /tmp/b >&2; cp /tmp/b/*.exe bin
            export WINEPREFIX=/tmp/wine WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml=
            {{ {then}; }} >/tmp/said; tr -d '\r' </tmp/said"#
        );
        self.in_shell(&["--with=g++-mingw-w64-x86-64-win32,wine,wine64"], &script)
    }

    /// Writes the project that [`Self::use_zips`] builds.
    pub fn write_client(&self, package: &str, target: &str, source: impl AsRef<[u8]>) {
        self.write("client/client.c", source);
        self.write(
            "client/CMakeLists.txt",
            format!(
                "cmake_minimum_required(VERSION 3.21)\nproject(client C)\n\
                 find_package({package} REQUIRED)\nadd_executable(client client.c)\n\
                 target_link_libraries(client {target})\n"
            ),
        );
    }
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn cmake_finds_a_tools_package_and_none_of_its_libraries() {
    let project = Project::new();
    let install = "[install]\n'{libdir}/cmake/tool/tool-config.cmake' = 'config'\n\
                   '{libdir}/libtool.a' = 'config'\n'{includedir}/tool.h' = 'config'";
    project.add_notes("tool", install);
    project.write("src/tool/config", "set(TOOL_SAYS hello)\n");
    project.add_notes("user", "");
    project.edit("components/user.toml", "license", "build-depends = ['tool']\nlicense");
    project.append(
        "src/user/CMakeLists.txt",
        "find_package(tool REQUIRED)\nfind_file(HEADER tool.h)\nfind_library(LIBRARY libtool.a)\n\
         file(WRITE ${CMAKE_BINARY_DIR}/seen \"${TOOL_SAYS} ${HEADER} ${LIBRARY}\")\n\
         install(FILES ${CMAKE_BINARY_DIR}/seen DESTINATION share)\n",
    );
    project.run(&["build", "user", "--platform=windows"]).succeeds();
    assert_eq!(
        project.read("dist/stage/user/usr/share/seen"),
        "hello HEADER-NOTFOUND LIBRARY-NOTFOUND"
    );
}
