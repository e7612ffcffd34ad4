//! One budget of jobs and memory for a whole run.

use std::time::Duration;

use serde_json::Value;

use crate::harness::{Project, ROCSMITH, assert_contains};

/// `files` HIP files without HIP's headers, each slow enough for its passes to be seen.
fn add_kernels(project: &Project, name: &str, files: usize) {
    project.add_notes(name, "");
    project.edit(&format!("components/{name}.toml"), "gpu-code = \"none\"", "");
    project.write(
        &format!("src/{name}/CMakeLists.txt"),
        format!(
            "cmake_minimum_required(VERSION 3.21)\nproject(k CXX)\nfile(GLOB sources *.cpp)\nadd_library({name} SHARED ${{sources}})
             list(TRANSFORM GPU_TARGETS PREPEND --offload-arch=)
             target_compile_options({name} PRIVATE -xhip -nogpuinc -fconstexpr-steps=100000000 ${{GPU_TARGETS}})\ninstall(TARGETS {name})"
        ),
    );
    for file in 0..files {
        project.write(
            &format!("src/{name}/{file}.cpp"),
            kernel(&format!("{name}{file}_{}", project.unique()), 100_000),
        );
    }
}

fn kernel(name: &str, effort: u32) -> String {
    format!(
        "struct dim3 {{ unsigned x, y, z; }};
         extern \"C\" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long long, void *);
         constexpr int effort = [] {{ int sum = 0; for (int i = 0; i < {effort}; ++i) sum ^= i; return sum; }}();
         __attribute__((global)) void {name}(int *x) {{ *x = effort; }}\n"
    )
}

/// The compilers among a process's descendants, as the kernel lists them.
fn compilers_below(id: u32) -> Vec<u32> {
    let threads = std::fs::read_dir(format!("/proc/{id}/task")).into_iter().flatten().flatten();
    let children: String = threads
        .filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok())
        .collect();
    let below = |child: u32| {
        let command = std::fs::read(format!("/proc/{child}/cmdline")).unwrap_or_default();
        if command.windows(6).any(|word| word == b"\0-cc1\0") {
            vec![child]
        } else {
            compilers_below(child)
        }
    };
    children.split_whitespace().flat_map(|child| below(child.parse().unwrap())).collect()
}

/// Builds, and shows `watch` the live compilers again and again. Returns the exit code and stderr.
fn build_watching(
    project: &Project,
    args: &[&str],
    mut watch: impl FnMut(Vec<u32>),
) -> (Option<i32>, String) {
    let log = std::fs::File::create(project.path("stderr")).unwrap();
    let mut child = project
        .command(ROCSMITH)
        .arg("build")
        .args(args)
        .stdout(log.try_clone().unwrap())
        .stderr(log)
        .spawn()
        .unwrap();
    while child.try_wait().unwrap().is_none() {
        // Those seen twice were alive at the same moment.
        let (first, second) = (compilers_below(child.id()), compilers_below(child.id()));
        watch(first.into_iter().filter(|id| second.contains(id)).collect());
        std::thread::sleep(Duration::from_millis(5));
    }
    (child.wait().unwrap().code(), project.read("stderr"))
}

fn most_at_once(project: &Project, args: &[&str]) -> usize {
    let mut most = 0;
    let (code, stderr) = build_watching(project, args, |live| most = most.max(live.len()));
    assert_eq!(code, Some(0), "{stderr}");
    most
}

/// The names of the passes in the trace, in the order in which they started.
fn traced_passes(project: &Project) -> Vec<String> {
    let trace: Value = serde_json::from_str(&project.read("timings.json")).unwrap();
    let passes = trace["traceEvents"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|event| event["ph"] == "X" && event["pid"] == 2);
    passes.map(|event| event["name"].as_str().unwrap().into()).collect()
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn components_and_nested_builds_together_never_pass_the_job_count() {
    let project = Project::new();
    add_kernels(&project, "first", 3);
    add_kernels(&project, "second", 3);
    // A nested build that goes around the launcher, and a generator that counts the cores.
    let rule = "rule cc\n  command = $$CLANG -fno-integrated-cc1 -xhip -nogpuinc --offload-host-only \
        -fconstexpr-steps=100000000 -c ../0.cpp -o $out\n";
    let objects: String = (0..6).map(|index| format!("build {index}.o: cc\n")).collect();
    project.write("src/second/nested/build.ninja", format!("{rule}{objects}"));
    project.edit("components/second.toml", "system", "commands = [[\"env\", \"CLANG={hip-compiler}\", \"ninja\", \"-C\", \"nested\"], [\"nproc\"]]\nsystem");
    assert_eq!(most_at_once(&project, &["-j", "3"]), 3);
    assert!(project.read("dist/logs/second/command-2.log").ends_with("\n3\n"));
    assert_eq!(most_at_once(&project, &["-j", "1", "--gpu", "gfx908,gfx942"]), 1);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn the_passes_of_one_file_run_together_unless_memory_is_short() {
    let project = Project::new();
    add_kernels(&project, "one", 0);
    project.write("src/one/0.cpp", kernel(&format!("k_{}", project.unique()), 1_000_000));
    assert_eq!(most_at_once(&project, &["-j", "2", "--gpu", "gfx110X"]), 2);
    assert_eq!(most_at_once(&project, &["-j", "2", "--gpu", "gfx120X", "--memory", "10M"]), 1);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn the_last_file_gets_every_job_whichever_of_ninjas_it_started_on() {
    for slow in 0..2 {
        let project = Project::new();
        add_kernels(&project, "pair", 0);
        for index in 0..2 {
            let steps = if index == slow { 3_000_000 } else { 1 };
            let name = format!("k{index}_{}", project.unique());
            project.write(&format!("src/pair/{index}.cpp"), kernel(&name, steps));
        }
        project.run(&["build", "-j2", "--timings", "--gpu", "gfx120X"]).succeeds();
        let trace: Value = serde_json::from_str(&project.read("timings.json")).unwrap();
        let is_slow_pass = |event: &&Value| {
            event["name"].as_str().is_some_and(|name| name.contains(&format!("/{slow}.cpp (")))
        };
        let events = trace["traceEvents"].as_array().unwrap().iter().filter(is_slow_pass);
        let spans: Vec<_> =
            events.map(|it| ["ts", "dur"].map(|field| it[field].as_f64().unwrap())).collect();
        assert!(spans.windows(2).any(|pair| pair[1][0] < pair[0][0] + pair[0][1]), "{spans:?}");
    }
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn the_file_that_took_longest_starts_first_next_time() {
    let project = Project::new();
    add_kernels(&project, "kernels", 3);
    project.write("src/kernels/2.cpp", kernel(&format!("slow_{}", project.unique()), 3_000_000));
    project.run(&["build", "-j1", "--timings", "--gpu", "gfx90a"]).succeeds();
    assert_contains(&traced_passes(&project)[0], &["kernels: ", "0.cpp (host)"]);
    project.run(&["build", "-j1", "--timings", "--gpu", "gfx942"]).succeeds();
    assert_contains(&traced_passes(&project)[0], &["2.cpp (gfx942)"]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_killed_compiler_is_tried_once_more_and_then_called_out_of_memory() {
    let project = Project::new();
    add_kernels(&project, "kernels", 1);
    // Configures first, so that the only compilers to be killed are passes.
    project.run(&["build", "--gpu", "gfx908"]).succeeds();
    let build_killing = |most: usize| {
        project.write(
            "src/kernels/0.cpp",
            kernel(&format!("k{most}_{}", project.unique()), 1_000_000),
        );
        let mut killed = Vec::new();
        let outcome = build_watching(&project, &["-j1", "--gpu", "gfx90a"], |live| {
            for id in live {
                if killed.len() < most && !killed.contains(&id) {
                    project.on_host(&format!("kill -KILL {id}"));
                    killed.push(id);
                }
            }
        });
        (killed.len(), outcome)
    };
    let (killed, (code, stderr)) = build_killing(1);
    assert_eq!((killed, code), (1, Some(0)), "{stderr}");
    let (killed, (code, stderr)) = build_killing(9);
    assert_eq!((killed, code), (2, Some(1)), "{stderr}");
    assert_contains(
        &stderr,
        &["host pass of /build/source/0.cpp was killed twice", "probably out of memory"],
    );
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_link_past_two_gibibytes_names_the_ways_out() {
    let project = Project::new();
    project.add_notes("large", r#"commands = [["cc", "-shared", "-o", "large.so", "large.s"]]"#);
    // Takes address space as GPU code would, without taking disk space.
    project.write(
        "src/large/large.s",
        ".text\nlea behind(%rip), %rax\n.bss\n.zero 0x90000000\nbehind: .zero 1\n",
    );
    let expected = ["R_X86_64_PC32", "past 2 GiB", "fewer GPUs", "--offload-compress", "split"];
    project.run(&["build"]).exits(1).says(&expected);
}
