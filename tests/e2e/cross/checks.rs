//! What keeps a zip from being written.

use super::DIST;
use crate::harness::{Project, plain_recipe};

/// A component without GPU code, which is built by `build` in the shell.
fn add_script(project: &Project, name: &str, top: &str, build: &str) {
    let commands = "install-commands = [['bash', '-e', 'build.sh', '{destdir}{prefix}']]";
    let recipe = plain_recipe(&format!("path = '../src/{name}'"), commands);
    project.write(
        &format!("components/{name}.toml"),
        format!("{top}\n{}", recipe.replace("\"cmake\"", "'script'")),
    );
    project.write(&format!("src/{name}/LICENSE"), "Free\n");
    project.write(
        &format!("src/{name}/build.sh"),
        format!("mkdir -p \"$1\"/{{bin,lib}}; cd \"$1\"\n{build}\n"),
    );
}

const HIPBLAS: &str = "echo 'int gemm(void) { return 1; }' |
    $CC $CFLAGS $LDFLAGS -shared -xc - -o bin/HipBLAS.dll -Wl,--out-implib,lib/libhipblas.dll.a";

fn user_of_hipblas(flags: &str) -> String {
    format!(
        "echo 'int gemm(void); int solve(void) {{ return gemm(); }}' |
         $CC $CFLAGS $LDFLAGS -shared -xc - -lhipblas {flags} -o bin/user.dll"
    )
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn every_imported_dll_must_have_a_supplier() {
    let project = Project::new();
    let refused = || {
        project.run(&DIST).exits(1).says(&["bin/user.dll imports HipBLAS.dll", "external-dlls"]);
    };
    for flags in ["", "-Wl,--delayload=HipBLAS.dll"] {
        let user = user_of_hipblas(&format!("-Llib {flags}"));
        add_script(&project, "user", "", &format!("{HIPBLAS}\n{user}\nrm bin/HipBLAS.dll"));
        refused();
        assert_eq!(project.files("dist/zip"), [""; 0]);
    }
    project.append("components/user.toml", "[windows]\nexternal-dlls = ['hipblas.dll']\n");
    project.run(&DIST).succeeds();
    project.edit("components/user.toml", "'hipblas.dll'", "'hipblas'");
    project.run(&DIST).exits(2).says(&["`hipblas` is not the file name of a DLL", "user.toml:"]);

    add_script(&project, "user", "", &format!("{HIPBLAS}\n{}", user_of_hipblas("-Llib")));
    project.run(&DIST).succeeds();

    let misplaced = format!("{HIPBLAS}\n{}\nmv bin/HipBLAS.dll lib", user_of_hipblas("-Llib"));
    add_script(&project, "user", "", &misplaced);
    project.run(&DIST).exits(1).says(&["which Windows does not look for at lib/hipblas.dll"]);
    add_script(&project, "user", "", &format!("{misplaced}\nmv bin/user.dll lib"));
    project.run(&DIST).succeeds();

    // In a dependency of a dependency.
    add_script(&project, "hipblas", "", HIPBLAS);
    add_script(&project, "middle", "depends = ['hipblas']", "touch lib/middle");
    add_script(&project, "user", "depends = ['middle']", &user_of_hipblas(""));
    project.run(&DIST).succeeds();
    project.append("components/hipblas.toml", "[files]\nleft-out = ['{bindir}/*.dll']\n");
    refused();
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn what_windows_cannot_unpack_or_run_is_named() {
    let project = Project::new();
    for (build, cause) in [
        ("touch lib/table:1.dat", "named `lib/table:1.dat`: it holds `:`"),
        ("touch lib/Blas.h lib/blas.h", "`lib/Blas.h` and `lib/blas.h` differ only by letter case"),
        ("ln -s /etc/hosts lib/hosts", "/usr/lib/hosts is a link to `/etc/hosts`"),
        ("ln -s .. lib/up", "/usr/lib/up is a link to `..`"),
        ("cp /bin/true bin", "bin/true: it is a program or library for Linux"),
        (
            "cc -c -xc /dev/null -o x.o; ar rc lib/libx.a x.o; rm x.o",
            "lib/libx.a: it is a program or library for Linux",
        ),
    ] {
        add_script(&project, "odd", "", build);
        project.run(&DIST).exits(1).says(&[cause]);
    }
    add_script(&project, "odd", "", "touch lib/blas.h");
    add_script(&project, "other", "", "touch lib/Blas.h");
    project.append("components/other.toml", "[debian]\nadd.Conflicts = 'odd'\n");
    project.run(&DIST).exits(1).says(&["both `other` and `odd` install /usr/lib/Blas.h"]);
    assert_eq!(project.files("dist/zip"), [""; 0]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_dll_with_code_for_another_gpu_is_not_packaged() {
    let project = Project::saxpy("hip-language");
    let wrong = "set_property(TARGET saxpy PROPERTY HIP_ARCHITECTURES gfx906)\n";
    project.append("src/saxpy/CMakeLists.txt", wrong);
    let failed = project.run(&[&DIST[..], &["--gpu=gfx1100"]].concat()).exits(1);
    failed.says(&["libsaxpy.dll", "gfx1100", "gfx906"]);
    assert_eq!(project.files("dist/zip"), [""; 0]);
}
