//! This repository's own stack: built once, installed, and used.

use serde_json::{Value, json};

use crate::harness::{Project, assert_contains, repository};

const JOBS: &str = r#"[{"steps": ["get_solvers"]},
 {"steps": ["applicability", "miopen_find_compile"], "arch": "gfx942", "num_cu": 304, "config_tuna_id": 1, "direction": 1,
  "config": {"cmd": "conv", "direction": "F", "mode": "conv", "pad_mode": "default", "spatial_dim": 2,
   "in_layout": "NCHW", "wei_layout": "NCHW", "out_layout": "NCHW", "group_count": 1,
   "batchsize": 8, "in_channels": 16, "out_channels": 32, "in_h": 14, "in_w": 14, "fil_h": 1, "fil_w": 1,
   "pad_h": 0, "pad_w": 0, "conv_stride_h": 1, "conv_stride_w": 1, "dilation_h": 1, "dilation_w": 1}}]"#;

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn is_packaged_installed_and_used() {
    let project = Project::empty();
    let manifest = project.in_repository(&["dist", "--json"]).succeeds().json();
    project.in_repository(&["dist"]).succeeds().did_no_work();
    for artifact in manifest["artifacts"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|artifact| artifact["format"] == "deb")
    {
        let path = artifact["path"].as_str().unwrap();
        let holds_code = path.starts_with("deb/gemmgen_") || path.starts_with("deb/libsolver0_");
        assert_eq!(
            artifact["gpus"],
            if holds_code { json!(["gfx1100", "gfx90a"]) } else { json!([]) },
            "{path}"
        );
    }
    for folder in ["dist/deb", "dist/rpm"] {
        project.run(&["verify", folder]).succeeds();
    }

    project.write("jobs.json", JOBS);
    std::fs::copy(
        repository().join("crates/solver/tests/clients/queries.c"),
        project.path("client.c"),
    )
    .unwrap();
    let output = project.in_shell(
        &["--install", "dist/deb"],
        "fin -i jobs.json -o answers.json
         cc client.c -o client $(pkg-config --cflags --libs solver); ./client; ldd client
         gemmgen --gpu gfx942 --out '100% kernels'
         echo symbols; nm -D --defined-only /usr/lib/*/libsolver.so.0",
    );
    assert_contains(&output, &["x86_64-linux-gnu/libsolver.so.0", "chose ConvGemmFwd1x1"]);
    let exported = output.split_once("symbols\n").unwrap().1;
    assert!(exported.lines().all(|line| line.contains(" T solver_")), "{exported}");
    let answers: Value = serde_json::from_str(&project.read("answers.json")).unwrap();
    assert_eq!(answers[1]["all_solvers"].as_array().unwrap().len(), 11);
    assert_eq!(
        answers[2]["applicable_solvers"],
        json!(["ConvDirectFwd", "ConvGemmFwd1x1", "ConvGemmFwdIm2col"])
    );
    assert_eq!(
        project.run(&["inspect", "100% kernels", "--json"]).succeeds().json()["targets"],
        json!(["gfx942"])
    );

    the_blobs_are_code_for_the_jobs_gpu(&project, &answers[2]["miopen_find_compile_result"]);
    the_rpms_hold_the_same_software(&project);
}

/// They are decoded as Tuna does it, by programs that are not fin's.
fn the_blobs_are_code_for_the_jobs_gpu(project: &Project, results: &Value) {
    let compiled = results.as_array().unwrap().iter().filter(|it| it["find_compiled"] == true);
    let objects = Vec::from_iter(compiled.flat_map(|it| it["kernel_objects"].as_array().unwrap()));
    // One each for the direct and the 1×1 solver, and two for im2col.
    assert_eq!(objects.len(), 4, "{results:#}");
    for object in objects {
        project.write("blob", object["blob"].as_str().unwrap());
        let said =
            project.in_shell(&[], "base64 -d blob | bzip2 -d >code; md5sum <code; wc -c <code");
        let (md5, size) = (object["md5_sum"].as_str().unwrap(), &object["uncompressed_size"]);
        assert_eq!(said, format!("{md5}  -\n{size}\n"));
        project.run(&["verify", "code", "--gpu=gfx942"]).succeeds();
    }
}

#[test]
#[ignore = "needs the locked environment: cargo xtask ci"]
fn its_installed_kernels_are_tested_for_each_gpu() {
    let report = Project::empty().in_repository(&["test", "--json"]).succeeds().json();
    for name in ["kernels", "results"] {
        let tests = report["tests"].as_array().unwrap().iter().filter(|test| test["name"] == name);
        let states = Vec::from_iter(tests.filter_map(|test| test["state"].as_str()));
        // It passes only where the machine has such a GPU.
        assert!(matches!(states[..], ["emulated" | "passed", "emulated" | "passed"]), "{report:#}");
    }
}

fn the_rpms_hold_the_same_software(project: &Project) {
    let query = |script: &str| project.in_shell(&["--with", "rpm"], script);
    let software = |listing: String| {
        let is_paperwork =
            |path: &&str| path.starts_with("/usr/share/") || path.contains(".build-id");
        let paths = listing
            .lines()
            .filter(|line| !line.starts_with('d'))
            .filter_map(|line| line.split_whitespace().find(|word| word.contains("/usr/")));
        let mut paths: Vec<String> = (paths.map(|path| path.trim_start_matches('.')))
            .filter(|path| !is_paperwork(path))
            .map(|path| path.replace("lib/x86_64-linux-gnu", "lib64"))
            .collect();
        paths.sort();
        paths
    };
    let in_rpms = software(query("rpm -qlvp dist/rpm/*.rpm"));
    assert_eq!(in_rpms, software(query("for deb in dist/deb/*.deb; do dpkg-deb -c $deb; done")));
    assert!(in_rpms.contains(&"/usr/lib64/libsolver.so.0".into()), "{in_rpms:?}");
    let names =
        [": fin\n", ": gemmgen\n", ": solver\n", ": solver-devel\n", ": MIT AND (", ": 0.1.0\n"];
    assert_contains(&query("rpm -qip dist/rpm/*.rpm"), &names);
}
