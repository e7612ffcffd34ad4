//! `--compare-code`, with the real compiler.

use super::{Answer, recipe};
use crate::harness::Project;

const HEADERS: &str = "cmake_minimum_required(VERSION 3.21)
project(prim LANGUAGES NONE)
install(FILES prim.h DESTINATION include)
";

/// Without HIP's headers, it compiles in a moment.
const KERNEL: &str = "#include <prim.h>

int host_answer() { return HOST_ANSWER + 1; }
__attribute__((device)) int total;
__attribute__((device, used)) void scaled(int x) { total += x * FACTOR; }
";

const SCRIPT: &str = r#"system = "script"
commands = [["sh", "-c", "$CXX $HIPFLAGS -x hip -nogpuinc -nogpulib --offload-arch={gpus} -c k.hip -o k.o && ar rcD libk.a k.o"]]

[install]
"{libdir}/libk.a" = "libk.a"
"#;

/// `blas` has GPU code, which it makes from a header of `prim`.
fn checkout() -> Project {
    let project = Project::new();
    project.write("components/prim.toml", recipe("prim", ""));
    project.write("src/prim/CMakeLists.txt", HEADERS);
    project.write("src/prim/prim.h", "#define HOST_ANSWER 1\n#define FACTOR 3\n");
    let blas = recipe("blas", "depends = [\"prim\"]\nhost-only = [\"wrong.h\"]");
    project.write(
        "components/blas.toml",
        blas.replace("gpu-code = \"none\"\n", "").replace("system = \"cmake\"\n", SCRIPT),
    );
    project.write("src/blas/k.hip", format!("#include \"wrong.h\"\n{KERNEL}"));
    project.write("src/blas/wrong.h", "");
    // This fits the lock to the stack.
    project.run(&["plan"]).succeeds();
    project.commit(".");
    project
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn only_the_same_gpu_code_clears_a_component() {
    let project = &checkout();
    let compare = |file: &str, old: &str, new: &str| {
        project.edit(file, old, new);
        let run = project.run(&["affected", "--since=HEAD", "--compare-code", "--json"]).succeeds();
        project.with_git(".", "git reset -q --hard");
        (Answer(run.json()), run)
    };
    let same = "its own GPU code and data are the same for gfx1100, gfx90a";
    compare("src/blas/k.hip", "+ 1; }", "+\n\n2; }").0.is("", "blas").because("blas", same);
    compare("src/prim/prim.h", "ANSWER 1", "ANSWER 2")
        .0
        .is("prim", "blas")
        .because("prim", "the header `usr/include/prim.h` differs");

    // Only the last GPU's code differs.
    let for_one = "#ifdef __gfx90a__\n#undef FACTOR\n#define FACTOR 5\n#endif\n";
    compare("src/prim/prim.h", "FACTOR 3\n", &format!("FACTOR 3\n{for_one}"))
        .0
        .is("prim blas", "")
        .because("blas", "the code for gfx90a in `usr/lib/");

    let (answer, run) = compare("src/blas/wrong.h", "", "#define scaled other\n");
    answer.is("blas", "");
    run.says(&["`host-only` names a path that GPU code is made from"]).never_says("for gfx90a");

    // Nothing equals nothing, which is no evidence.
    project.write("src/blas/k.hip", "#include \"wrong.h\"\nint answer = 1;\n");
    project.commit(".");
    compare("src/blas/k.hip", "1", "2").0.is("blas", "").because("blas", "no GPU code was found");

    let (answer, run) = compare("src/blas/wrong.h", "", "#error broken\n");
    answer.is("blas", "").because("blas", "the present revision does not build");
    run.says(&["blas is not compared"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn the_gpu_code_of_its_tests_counts_too() {
    let project = &checkout();
    let suite = "[tests.k]\ncommand = [\"cat\", \"{artifacts}/libk.a\"]\n";
    project.append("components/blas.toml", suite);
    project.edit("components/blas.toml", "depends", "gpu-code = \"none\"\ndepends");
    project.edit("components/blas.toml", "libk.a\" = \"libk.a", "wrong.h\" = \"wrong.h");
    project.commit(".");
    let compare = |old, new| {
        project.edit("src/blas/k.hip", old, new);
        Answer::of(project, &["--since=HEAD", "--compare-code", "--gpu=gfx90a"])
    };
    compare("+ 1", "+ 2").is("", "blas");
    compare("x *", "x +").is("blas", "").because("blas", "among its tests, the code for gfx90a");
}
