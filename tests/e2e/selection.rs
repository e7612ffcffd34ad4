//! Which components a run takes, and how: groups, dependants, variants and compilers.

use serde_json::{Value, json};

use crate::harness::{Project, assert_contains};

/// `base` <- `middle` <- `top`, and `apart`. Each installs a folder of its own.
fn chain() -> Project {
    let project = Project::new();
    for (name, depends) in [("base", ""), ("middle", "'base'"), ("top", "'middle'"), ("apart", "")]
    {
        project.add_notes(name, "");
        project.edit(
            &format!("src/{name}/CMakeLists.txt"),
            "share/notes",
            &format!("share/{name}"),
        );
        project.edit(
            &format!("components/{name}.toml"),
            "license",
            &format!("depends = [{depends}]\nlicense"),
        );
    }
    project.append("stack.toml", "[groups]\nmath = ['middle', 'apart']\n");
    project
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn groups_and_dependants_select_along_the_graph() {
    let project = chain();
    let planned = |args: &[&str]| -> Value {
        let plan = project.run(&[&["plan", "--json"], args].concat()).succeeds().json();
        plan["components"].as_array().unwrap().iter().map(|it| it["name"].clone()).collect()
    };
    assert_eq!(planned(&["math"]), json!(["base", "middle", "apart"]));
    assert_eq!(planned(&["middle", "--with-dependents"]), json!(["base", "middle", "top"]));
    project.run(&["plan", "maht"]).exits(2).says(&["did you mean `math`"]);

    project.run(&["dist", "middle", "--only", "--with-dependents", "--format=tar"]).succeeds();
    let written = project.files("dist/tar").join(" ") + &project.files("dist/stage").join(" ");
    assert!(
        written.contains("middle") && written.contains("top") && !written.contains("base"),
        "{written}"
    );
}

#[test]
fn debians_copy_of_a_dependency_is_refused() {
    let project = Project::without_lock();
    project.add_notes("rocprim", "");
    project.add_notes("user", "packages = ['librocprim-dev']");
    project.edit("components/user.toml", "license", "depends = ['rocprim']\nlicense");
    project
        .run(&["plan"])
        .exits(2)
        .says(&["both the stack's `rocprim` and Debian's", "user.toml:12:13"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn variants_differ_in_their_flags_and_their_folder() {
    let project = Project::new();
    project.add_notes("notes", "variant.tuned.options.MODE = 'own'\ngpu.gfx942.options.MODE = 'a'\ngpu.gfx950.options.MODE = 'b'");
    project.append(
        "stack.toml",
        "[variants.tuned]\nbase = 'debug'\noptions = { MODE = 'stack', MORE = 'more' }\n",
    );
    project.edit("src/notes/CMakeLists.txt", "NONE", "CXX");
    project.append(
        "src/notes/CMakeLists.txt",
        "add_executable(overrun overrun.cpp)\ninstall(TARGETS overrun)\n\
         file(WRITE note.txt \"${CMAKE_BUILD_TYPE} ${CMAKE_CXX_COMPILER_ID} ${MODE} ${MORE}\")",
    );
    project.write(
        "src/notes/overrun.cpp",
        "int main(int n, char**) { volatile int* volatile p = new int[1]; p[n] = 0; }",
    );
    let note = |variant: &str, out: &str| {
        project.run(&["build", "--variant", variant]).succeeds();
        project.read(&format!("{out}/stage/notes/usr/share/notes/note.txt"))
    };
    assert_eq!(note("tuned", "dist-tuned"), "Debug Clang own more");
    assert_eq!(note("asan", "dist-asan"), "Release Clang  ");
    let report = project.in_shell(&[], "! dist-asan/stage/notes/usr/bin/overrun 2>&1");
    assert_contains(&report, &["AddressSanitizer: heap-buffer-overflow"]);
    project.append("components/notes.toml", "compiler = 'gcc'\n");
    assert_eq!(note("release", "dist"), "Release GNU  ");

    project.run(&["build", "--variant=debgu"]).exits(2).says(&["did you mean `debug`"]);
    project.run(&["build", "--gpu=gfx942,gfx950"]).exits(2).says(&["two values of `MODE`"]);
}
