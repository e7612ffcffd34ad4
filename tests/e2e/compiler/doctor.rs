//! What `doctor` says of SDKs whose drivers are scripts that only answer questions.

use crate::harness::{Project, ROCSMITH, Run, STACK, assert_contains};

const BANNER: &str = "Debian clang version 21.1.8 (14)";

/// It names its GPUs only if `HIP_PATH` is unset or its own.
fn driver(project: &Project, path: &str, version: &str) {
    let script = format!(
        "#!/bin/sh\ncase $1 in --version) printf '{version}\\r\\n'; exit;; esac\n\
         case $0 in \"$HIP_PATH\"/*) echo gfx1100 >&2;; esac\n"
    );
    project.write(path, script);
    project.on_host(&format!("chmod +x '{path}'"));
}

fn sdk(project: &Project, folder: &str, minor: u32) {
    driver(project, &format!("{folder}/bin/amdclang++"), BANNER);
    let parts = [("MAJOR", 6), ("MINOR", minor), ("PATCH", 7)];
    let header = parts.map(|(part, value)| format!("#define HIP_VERSION_{part} {value}\r\n"));
    project.write(&format!("{folder}/include/hip/hip_version.h"), header.concat());
}

/// The lines about the compiler.
fn doctor(project: &Project, args: &[&str], hip_path: &str) -> String {
    let mut command = project.command(ROCSMITH);
    command.args(["doctor", "--env=host"]).args(args).env("HIP_PATH", project.path(hip_path));
    let all = Run::of(&mut command).stdout;
    let lines = all.lines().filter(|it| it.contains("host's ROCm") || it.contains("passed over"));
    lines.collect::<Vec<_>>().join("\n")
}

#[test]
fn the_option_beats_the_stack_and_the_stack_a_stale_hip_path() {
    let project = Project::empty();
    for (folder, minor) in [("old", 1), ("of the stack", 2), ("my rocm", 3)] {
        sdk(&project, folder, minor);
    }
    let stale = "old: HIP_PATH names it";
    assert_contains(&doctor(&project, &[], "old"), &["HIP 6.1.7", "because HIP_PATH names it"]);
    project.write("stack.toml", format!("{STACK}[environment]\ncompiler = 'of the stack'\n"));
    assert_contains(
        &doctor(&project, &[], "old"),
        &["HIP 6.2.7", "because the stack names", stale],
    );
    assert_contains(
        &doctor(&project, &["--compiler", "my rocm"], "old"),
        &[&format!("my rocm/bin/amdclang++ (HIP 6.3.7, {BANNER}), because `--compiler`"), stale],
    );
}

#[test]
fn the_version_is_hips_in_every_form_when_hipcc_is_all_there_is() {
    let labelled = format!("HIP version: 7.2.53211-9999\\n{BANNER}");
    for (hipcc, hipconfig) in
        [(&*labelled, None), (BANNER, Some("7.2.53211-9999")), (BANNER, Some(&*labelled))]
    {
        let project = Project::empty();
        driver(&project, "sdk/bin/hipcc", hipcc);
        hipconfig.inspect(|version| driver(&project, "sdk/bin/hipconfig", version));
        let wanted = format!("sdk/bin/hipcc (HIP 7.2.53211, {BANNER})");
        assert_contains(&doctor(&project, &[], "sdk"), &[&wanted]);
    }
}

#[test]
fn a_wrong_choice_is_named_with_its_place() {
    let project = Project::empty();
    project.add_notes("notes", "");
    let build = |compiler: &str| {
        project.write("stack.toml", format!("{STACK}[environment]\ncompiler = {compiler}\n"));
        project.run(&["build", "--env=host"])
    };
    build("'/opt/gone'").exits(2).says(&["names /opt/gone, which does not", "stack.toml:5:12"]);
    build(r#""D:\rocm""#).exits(2).says(&["backslashes need single quotes", "stack.toml:5:12"]);
    build("'true'").exits(1).says(&["true was chosen, because the stack", "knows no AMD GPU"]);
}
