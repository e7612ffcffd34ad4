//! A CMake project with HIP's real headers, for a machine whose cache is truly empty.

use crate::harness::Project;
use crate::remote::{passes, staged};
use crate::remote_servers::{KEYS, Machine, Server};

#[test]
#[ignore = "long: cargo xtask ci remote"]
fn a_machine_that_has_to_make_its_root_compiles_nothing() {
    let (server, project) = (Server::s3(), Project::saxpy("hip-language"));
    project.edit("src/saxpy/CMakeLists.txt", "LANGUAGES HIP", "LANGUAGES HIP CXX");
    project.edit("src/saxpy/CMakeLists.txt", "saxpy.hip", "saxpy.hip a.hip b.hip host.cpp");
    // Three files with the same start get a precompiled header, which is not uploaded.
    for name in ["a", "b"] {
        let kernel = format!("#include <hip/hip_runtime.h>\n__global__ void {name}() {{}}\n");
        project.write(&format!("src/saxpy/{name}.hip"), kernel);
    }
    project.write("src/saxpy/host.cpp", "int saxpy_revision() { return 1; }\n");
    let remote = format!("--remote-cache={}", server.s3_url("bucket"));
    let run = |machine: &Machine, args: &[&str]| {
        machine.run(&KEYS, &[args, &["--json", &remote]].concat()).succeeds()
    };
    let (first, second) = (Machine::with_root(&project), Machine::bare(&project));
    let packages = |machine| run(machine, &["dist", "--format=deb"]);

    let built = packages(&first)
        .says(&["headers precompiled", "uploaded 1 component and 10 compiles"])
        .json();
    let fetched =
        packages(&second).says(&["fetched 1 component"]).never_says("saxpy: compile").json();
    assert_eq!(staged(&second), staged(&first));
    assert!(built["artifacts"].as_array().is_some_and(|all| !all.is_empty()));
    assert_eq!(fetched["artifacts"], built["artifacts"]);

    assert_eq!(passes(&run(&second, &["build", "--gpu=gfx1100"]).json()), [0, 7]);
    second.project.edit("src/saxpy/host.cpp", "1", "2");
    assert_eq!(passes(&run(&second, &["build"]).json()), [1, 3]);
}
