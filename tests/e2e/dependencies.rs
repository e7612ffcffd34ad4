//! A component sees the staged trees of its dependencies, and its packages depend on theirs.

use crate::harness::{Project, assert_contains, plain_recipe};

const TOOL: &str = "cmake_minimum_required(VERSION 3.21)
project(tool C)
find_package(saxpy REQUIRED)
add_executable(tool tool.c)
target_link_libraries(tool saxpy::saxpy)
install(TARGETS tool)
";

fn depend(project: &Project, component: &str, on: &str) {
    project.edit(
        &format!("components/{component}.toml"),
        "license",
        &format!("depends = [\"{on}\"]\nlicense"),
    );
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_program_links_against_a_library_of_the_stack() {
    let project = Project::saxpy("hip-language");
    project.write("components/a-tool.toml", plain_recipe("path = \"../src/tool\"", ""));
    project.write("src/tool/CMakeLists.txt", TOOL);
    project.write(
        "src/tool/tool.c",
        "#include <saxpy.h>\nint main(int n, char **v) { return n > 1 && saxpy(0, 0, 0, 0); }\n",
    );
    project.run(&["build", "a-tool"]).exits(1).says(&["CMake Error", "saxpy"]);

    depend(&project, "a-tool", "saxpy >= 1.2");
    project.run(&["dist", "a-tool", "--format", "deb"]).succeeds();
    let output = project.in_shell(
        &["--install", "dist/deb"],
        "tool; dpkg -s a-tool | grep ^Depends; readelf -d /usr/bin/tool",
    );
    assert_contains(&output, &["libsaxpy1 (>= 1.2.0"]);
    assert!(!output.contains("/build/"), "{output}");
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn indirect_dependencies_are_seen_and_rebuild_what_follows() {
    let project = Project::new();
    project.add_notes("low", "[install]\n\"{bindir}/greet\" = \"greet\"\n\"{libdir}/pkgconfig/low.pc\" = { template = \"low.pc\" }");
    project.write("src/low/greet", "#!/bin/sh\necho hello\n");
    project.write(
        "src/low/low.pc",
        "data=@datadir@/notes\nName: low\nDescription: x\nVersion: @version@\n",
    );
    project.on_host("chmod +x src/low/greet");
    project.add_notes("middle", "");
    project.add_notes("top", r#"commands = [["sh", "-c", "greet > out; cat $(pkg-config --variable=data low)/note.txt >> out"]]
[install]
"{datadir}/out" = "out""#);
    depend(&project, "middle", "low");
    depend(&project, "top", "middle");
    project.run(&["build", "top"]).succeeds();
    assert_eq!(project.read("dist/stage/top/usr/share/out"), "hello\none\n");

    project.on_host("sed -i s/hello/goodbye/ src/low/greet");
    project.run(&["build", "top"]).succeeds().says(&["the dependency low"]);
    assert_eq!(project.read("dist/stage/top/usr/share/out"), "goodbye\none\n");
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn installed_files_name_places_of_the_installed_system() {
    let project = Project::new();
    project.add_notes("low", "[install]\n\"{libdir}/liblow.a\" = \"note.txt\"");
    project.add_notes("middle", "");
    project.write(
        "src/middle/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.21)\nproject(middle C)\ninclude(GNUInstallDirs)\nfind_library(LOW low REQUIRED)
         file(WRITE middle-config.cmake \"set(LOW \\\"${LOW}\\\")\")
         install(FILES middle-config.cmake DESTINATION share/middle)\ninstall(FILES note.txt TYPE SYSCONF)",
    );
    project.add_notes("top", "");
    project.edit(
        "src/top/CMakeLists.txt",
        "install",
        "find_package(middle REQUIRED)\nfile(READ ${LOW} text)\ninstall",
    );
    depend(&project, "middle", "low");
    depend(&project, "top", "middle");
    project.run(&["build", "top"]).succeeds();
    project.run(&["dist", "middle", "--format", "rpm"]).succeeds();
    assert_eq!(project.read("dist/stage/middle/etc/note.txt"), "one\n");
    let config = project.in_shell(&["--with", "rpm"], "rpm2archive -n - < dist/rpm/middle-devel-* | tar -xO --wildcards '*.cmake'; rpm -qp dist/rpm/middle-1* 2>&1");
    assert!(config.starts_with("set(LOW \"/usr/lib64/liblow.a\")middle-1.0"), "{config}");
}
