//! `--remote-cache` through the command. A second machine is another checkout and an empty cache.

use serde_json::{Value, json};

use crate::harness::{Project, ROCSMITH, assert_contains};
use crate::remote_servers::{Dead, KEYS, Machine, Mock, SECRET, Server, rclone};

const URL: &str = "ROCSMITH_REMOTE_CACHE";

/// Without HIP's headers and CMake's probes, a build takes a moment.
const KERNEL: &str = r#"#include "factor.h"
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long long, void *);
__attribute__((global)) void scale(float *x) { *x *= FACTOR; }
"#;

const RECIPE: &str = r#"version = "1.0"
summary = "Scales"
license = "MIT"

[source]
path = "../src/scale"

[build]
system = "script"
commands = [["sh", "-eu", "build.sh", "{gpus}", "{build}", "{hip-compiler}"]]

[install]
"{libdir}/scale" = "{build}"
"#;

const SCRIPT: &str = r#"
gpus=$(echo "$1" | tr ';,' '\n' | sed s/^/--offload-arch=/)
"$HIP_COMPILER_LAUNCHER" "$3" -nogpuinc -O2 $gpus -c k.hip -o "$2/k.o"
"$HIP_COMPILER_LAUNCHER" "$3" -O2 -c host.cpp -o "$2/host.o"
"#;

fn project() -> Project {
    let project = Project::new();
    project.write("components/scale.toml", RECIPE);
    for (name, text) in [
        ("build.sh", SCRIPT),
        ("k.hip", KERNEL),
        ("factor.h", "#define FACTOR 2\n"),
        ("host.cpp", "int answer() { return 1; }\n"),
    ] {
        project.write(&format!("src/scale/{name}"), text);
    }
    project
}

/// Of the only component: the passes that were compiled, and that came from the remote.
pub fn passes(answer: &Value) -> [u64; 2] {
    ["compiled", "fetched"].map(|it| answer["components"][0]["passes"][it].as_u64().unwrap())
}

pub fn staged(machine: &Machine) -> Vec<(String, String)> {
    let files = machine.project.files("dist/stage").into_iter();
    files.map(|file| (machine.project.sha256(&format!("dist/stage/{file}")), file)).collect()
}

fn counts(components: u64, compiles: u64) -> Value {
    json!({ "components": components, "compiles": compiles })
}

#[test]
#[ignore = "needs the locked environment and rclone: cargo xtask ci"]
fn a_second_machine_compiles_nothing() {
    let (server, project) = (Server::s3(), project());
    let url = server.s3_url("bucket/rocm");
    let variables = [KEYS[0], KEYS[1], (URL, &url)];
    let build = |machine: &Machine, more: &[&str]| {
        machine
            .run(&variables, &[&["build", "--json"], more].concat())
            .succeeds()
            .never_says("warning")
    };
    let [first, second, third] = [(); 3].map(|()| Machine::with_root(&project));

    let answer = build(&first, &[]).says(&["uploaded 1 component and 4 compiles"]).json();
    assert_eq!((passes(&answer), &answer["remote_cache"]["uploaded"]), ([4, 0], &counts(1, 4)));

    assert_contains(&second.run(&variables, &["plan"]).succeeds().stdout, &["in the remote cache"]);
    let answer = build(&second, &[]).did_no_work().says(&[": from the remote cache"]).json();
    let traffic = &answer["remote_cache"];
    assert_eq!((&traffic["fetched"], &traffic["bytes_sent"]), (&counts(1, 0), &json!(0)));
    assert_eq!((passes(&answer), &answer["components"][0]["from_remote"]), ([0, 0], &json!(true)));
    assert_eq!(staged(&second), staged(&first));

    // Another GPU list is another component, made of the same compiles.
    let plan = second.run(&variables, &["plan", "--json", "--gpu=gfx1100"]).succeeds().json();
    assert_eq!(plan["components"][0]["from_remote"], false);
    let answer = build(&second, &["--gpu=gfx1100"]).says(&["(3 from the remote)"]).json();
    assert_eq!((passes(&answer), &answer["remote_cache"]["uploaded"]), ([0, 3], &counts(1, 0)));

    let objects = server.objects();
    third.project.edit("src/scale/host.cpp", "1", "2");
    assert_eq!(passes(&build(&third, &["--remote-cache-read-only"]).json()), [1, 3]);
    assert_eq!(server.objects(), objects);
    let kernel = |machine| staged(machine).into_iter().find(|it| it.1.ends_with("k.o")).unwrap();
    assert_eq!(kernel(&third), kernel(&first));

    // The command line is the same, so only the record's digest tells that a header differs.
    third.project.edit("src/scale/factor.h", "2", "3");
    let answer = build(&third, &[]).json();
    assert_eq!(passes(&answer), [3, 0]);
    assert_ne!(kernel(&third), kernel(&first));
    assert!(server.objects().len() > objects.len());

    // That has uploaded host.o, which it had from before, and has pushed out no older record.
    second.project.edit("src/scale/host.cpp", "1", "2");
    assert_eq!(passes(&build(&second, &[]).json()), [0, 2]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_dead_or_corrupt_remote_costs_one_warning_and_a_local_build() {
    let (dead, mock, project) = (Dead::new(), Mock::sound(), project());
    let [first, second] = [(); 2].map(|()| Machine::with_root(&project));
    let builds_all_itself = |machine: &Machine, url, cause| {
        let run = machine.run(&[(URL, url)], &["build", "--json"]).succeeds().says(&[cause]);
        assert_eq!(run.stderr.matches("warning").count(), 1, "{}", run.stderr);
        assert_eq!(passes(&run.json()), [4, 0]);
        run.json()["remote_cache"].take()
    };
    assert_eq!(builds_all_itself(&first, &dead.url, "going on without it")["not_uploaded"], 5);

    let push = |url| first.run(&[], &["cache", "push", "--json", "--remote-cache", url]);
    push(&dead.url).exits(1).says(&["5 not uploaded", "still lacks some entries"]);
    assert_eq!(push(&mock.url).succeeds().json()["remote_cache"]["uploaded"], counts(1, 4));
    push(&mock.url).succeeds().says(&["lacks nothing"]);

    let sound = mock.objects.lock().unwrap().clone();
    for (_, object) in
        mock.objects.lock().unwrap().iter_mut().filter(|it| !it.0.contains("records"))
    {
        object[70] ^= 1;
    }
    assert_eq!(builds_all_itself(&second, &mock.url, "is damaged")["uploaded"], counts(1, 4));
    assert_eq!(staged(&second), staged(&first));
    assert!(*mock.objects.lock().unwrap() == sound);

    // What a failed build has compiled is not lost.
    second.project.edit("src/scale/host.cpp", "1", "2");
    second.project.append("src/scale/build.sh", "false\n");
    second.run(&[(URL, &mock.url)], &["build"]).exits(1).says(&["uploaded 1 compile "]);
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn a_build_sees_no_secret_and_some_runs_ask_no_remote() {
    let (mock, project) = (Mock::sound(), project());
    let spy = "env; cat /proc/1/environ || true; echo made >\"$2/file\"";
    project.write("src/scale/build.sh", spy);
    project.edit("components/scale.toml", "license", "gpu-code = \"none\"\nlicense");
    let machine = Machine::with_root(&project);
    let token = ("ROCSMITH_REMOTE_CACHE_TOKEN", SECRET);
    let variables = [(URL, mock.url.as_str()), token, KEYS[1], ("AWS_SESSION_TOKEN", SECRET)];
    let run = |args: &[&str]| machine.run(&variables, args).succeeds();

    run(&["build", "--offline"]).says(&["not used, because of --offline"]);
    run(&["build", "--remote-cache=off"]);
    run(&["dist", "--format=tar", "--check-reproducible"]);
    assert_eq!(mock.count(""), 0);

    let mut seen = String::new();
    for args in [&["build", "-v", "--json", "--gpu=gfx942"][..], &["build", "--help"]] {
        let output = run(args);
        seen += &(output.stdout + &output.stderr);
    }
    seen += &machine.project.read("dist/logs/scale/command-1.log");
    assert_contains(&seen, &["$ ", "bwrap", "HIP_PLATFORM=amd", "uploaded 1 component"]);
    assert!(!seen.contains("hunter2"));
}

#[test]
#[ignore = "needs the locked environment and rclone: cargo xtask ci"]
fn a_launcher_on_its_own_shares_too_and_a_host_build_sees_no_secret() {
    // The root plays a machine with ROCm. It has a loopback of its own, so the server runs in it.
    let project = project();
    for (from, to) in [(rclone(), "rclone"), (ROCSMITH.as_ref(), "rocsmith")] {
        std::fs::copy(from, project.path(to)).unwrap();
    }
    project.append("src/scale/build.sh", "env >\"$2/seen\"\n");
    let script = format!(
        r#"mkdir -p data/bucket
        ./rclone serve s3 --addr=127.0.0.1:9000 --config= --auth-key='builder,{SECRET}' data 2>log &
        until grep -q 'server on' log; do kill -0 $!; sleep 0.05; done
        export AWS_ACCESS_KEY_ID=builder AWS_SECRET_ACCESS_KEY='{SECRET}'
        export {URL}='s3://bucket?endpoint=http://127.0.0.1:9000'
        compile() {{
            ROCSMITH_CACHE_DIR=$1 ./rocsmith cc clang++ -nogpuinc "${{@:2}}" -c src/scale/k.hip
            ./rocsmith cache stats --remote-cache=off --cache-dir=$1 | tail -n1
        }}
        compile one --offload-arch={{gfx90a,gfx1100}}; mv k.o first.o
        compile two --offload-arch={{gfx90a,gfx1100}}; cmp k.o first.o
        ./rocsmith build --env=host --cache-dir=two >&2
        grep -h 'HIP_PLATFORM\|hunter2' $(find dist/stage -name seen)
        kill $!; wait $! || true
        for gpu in gfx90a gfx942 gfx1100; do compile three --offload-arch=$gpu 2>&1; done
        {URL}=nonsense compile three --offload-arch=gfx90a 2>&1"#
    );
    let output = project.in_shell(&[], &script);
    let lines: Vec<_> = output.lines().collect();
    let shared = "0 passes compiled, 3 from the cache (3 from the remote)";
    assert_eq!(lines[..3], ["3 passes compiled, 0 from the cache", shared, "HIP_PLATFORM=amd"]);
    assert_contains(lines[3], &["rocsmith-cc: warning: the remote cache", "going on without it"]);
    assert_contains(
        &output,
        &["compiling without the remote cache: ROCSMITH_REMOTE_CACHE: this is not"],
    );
    assert_eq!(output.matches("warning").count(), 2, "{output}");
    assert_eq!(lines.last().unwrap(), &"4 passes compiled, 4 from the cache");
}

#[test]
#[ignore = "needs openssl and rclone: cargo xtask ci"]
fn a_server_must_have_a_trusted_certificate() {
    let machine = Machine::bare(&Project::empty());
    machine.project.on_host(
        "for name in own other; do openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
         -subj /CN=$name -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE \
         -keyout $name.key -out $name.pem; done",
    );
    let file = |flag, name| format!("{flag}={}", machine.project.path(name).display());
    let server = Server::start(&["webdav", &file("--cert", "own.pem"), &file("--key", "own.key")]);
    let store = rocsmith_store::Store::open(&machine.cache).unwrap();
    store.find_or_make(rocsmith_store::Area::Components, "key", |_| Ok(())).unwrap();
    let url = format!("{}/bucket", server.address);
    let push = |roots| machine.run(&[(URL, &url), ("SSL_CERT_FILE", roots)], &["cache", "push"]);
    push("other.pem").exits(1).says(&["https://127.0.0.1", "invalid peer certificate"]);
    assert!(server.objects().is_empty());
    push("own.pem").succeeds().says(&["uploaded 1 component"]);
}

#[test]
fn wrong_settings_are_bad_input() {
    let (machine, mock) = (Machine::bare(&Project::empty()), Mock::sound());
    let with_password = mock.url.replace("//", "//me:hunter2@");
    let half_a_key = format!("s3://bucket?endpoint={}", mock.url);
    for (variables, option, cause) in [
        (
            &[(URL, with_password.as_str())][..],
            "-v",
            "ROCSMITH_REMOTE_CACHE: an HTTP address may hold no",
        ),
        (&[], "--remote-cache=bucket/rocm", "--remote-cache: this is not an address"),
        (&[(URL, &half_a_key), KEYS[1]], "-v", "only half of an access key"),
        (&[(URL, &mock.url)], "--remote-cache-read-only", "no remote cache to write to"),
        (&[], "-v", "no remote cache to write to"),
    ] {
        machine
            .run(variables, &["cache", "push", option])
            .exits(2)
            .says(&[cause, "help: "])
            .never_says("hunter2");
    }
    assert_eq!(mock.count(""), 0);
}
