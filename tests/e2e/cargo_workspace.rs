//! A crate's inputs are its path dependencies and their part of the lock.

use crate::harness::Project;

const RECIPE: &str = r#"version = "1.0"
summary = "A tool"
license = "MIT"
gpu-code = "none"

[source]
path = "../src"

[build]
system = "cargo"
features = ["loud"]

[install]
"{bindir}/tool" = "{artifacts}/tool"
"#;

fn add_crate(project: &Project, name: &str, more: &str, file: &str, code: &str) {
    let manifest =
        format!("[package]\nname = \"{name}\"\nversion = \"1.0.0\"\nedition = \"2021\"\n{more}");
    project.write(&format!("src/{name}/Cargo.toml"), manifest);
    project.write(&format!("src/{name}/src/{file}"), code);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn only_what_a_crate_uses_rebuilds_it() {
    let project = Project::new();
    project.write("components/tool.toml", RECIPE);
    project.write("src/Cargo.toml", "[workspace]\nmembers = [\"tool\", \"words\", \"other\"]\n[workspace.dependencies]\nwords.path = \"words\"\n");
    let uses = "[features]\nloud = []\n[dependencies]\nwords.workspace = true\n[dev-dependencies]\nother.path = \"../other\"\n";
    add_crate(
        &project,
        "tool",
        uses,
        "main.rs",
        "#[cfg(feature = \"loud\")] fn main() { print!(\"{}\", words::WORD) }",
    );
    add_crate(
        &project,
        "words",
        "",
        "lib.rs",
        &format!("pub const WORD: &str = \"one\"; // {}", project.unique()),
    );
    add_crate(&project, "other", "", "lib.rs", "");
    project.on_host("cd src; cargo generate-lockfile --offline");
    let output = || project.in_shell(&[], "dist/stage/tool/usr/bin/tool");
    project.run(&["build"]).succeeds();
    assert_eq!(output(), "one");

    project.write("src/README.md", "new");
    project.write("src/other/src/lib.rs", "pub fn new() {}");
    project.edit("src/other/Cargo.toml", "1.0.0", "2.0.0");
    project.on_host("cd src; cargo generate-lockfile --offline");
    project.run(&["build"]).succeeds().did_no_work();

    // Cargo goes by modification times, and this edit looks older than its last build.
    project.edit("src/words/src/lib.rs", "one", "two");
    project.on_host("touch -d 2001-01-01 src/words/src/lib.rs");
    project.run(&["build"]).succeeds().says(&["`words/src/lib.rs` changed"]);
    assert_eq!(output(), "two");

    project.edit("components/tool.toml", "{artifacts}/tool", "{artifacts}/tol");
    project
        .run(&["build"])
        .exits(1)
        .says(&["there is no `{artifacts}/tol` to install", "tool.toml:14:"]);
    project.edit("components/tool.toml", "features", "crate = \"tol\"\nfeatures");
    project.run(&["build"]).exits(2).says(&["no crate `tol`", "did you mean `tool`?"]);
}
